package simd

//go:generate go run -C gen . factor

// DescentWidth returns the number of problems that [Descend] works on at once.
func DescentWidth[T Float]() int { return 8 * Lanes[T]() }

// Descend makes one sweep of non-negative coordinate descent on the columns of
// w and b, which are k × [DescentWidth]. With terms[3t:] = (gain, shift, length),
// it sets, for each t in turn,
//
//	w[t] = max(0, gain·b[t] + shift + Σ coupling[t·k+s]·w[s])
//
// and returns the sum of the squares of length times each change.
func Descend[T Float](w, b, coupling, terms []T, k int) T {
	last := k*DescentWidth[T]() - 1
	_, _, _, _ = w[last], b[last], coupling[k*k-1], terms[3*k-1]
	switch {
	case !hasAVX2:
		return descendGo(w, b, coupling, terms, k)
	case Single[T]():
		return T(descendF32(As[float32](w), As[float32](b), As[float32](coupling), As[float32](terms), k))
	default:
		return T(descendF64(As[float64](w), As[float64](b), As[float64](coupling), As[float64](terms), k))
	}
}

func descendGo[T Float](w, b, coupling, terms []T, k int) (moved T) {
	width := DescentWidth[T]()
	for t := range k {
		gain, shift, length := terms[3*t], terms[3*t+1], terms[3*t+2]
		for i := 0; i < width; i += 4 {
			var s0, s1, s2, s3 T
			for s, weight := range coupling[t*k:][:k] {
				other := (*[4]T)(w[s*width+i:])
				s0, s1, s2, s3 = s0+weight*other[0], s1+weight*other[1], s2+weight*other[2], s3+weight*other[3]
			}
			for lane, sum := range [4]T{s0, s1, s2, s3} {
				at := t*width + i + lane
				next := max(0, gain*b[at]+shift+sum)
				step := length * (next - w[at])
				w[at], moved = next, moved+step*step
			}
		}
	}
	return moved
}

// Extrapolate records a step from ahead to next: it sets ahead to
// max(0, next + momentum·(next - last)) and last to next. It returns the product
// of the step with next - last, which is negative if the momentum overshot.
func Extrapolate[T Float](ahead, last, next []T, momentum T) (agreement T) {
	if h := splitSum[T](len(next)); h > 0 {
		return Extrapolate(ahead, last, next[:h], momentum) + Extrapolate(ahead[h:], last[h:], next[h:], momentum)
	}
	ahead, last = ahead[:len(next)], last[:len(next)]
	n := whole[T](len(next))
	switch {
	case n == 0:
	case Single[T]():
		agreement = T(extrapolateF32(As[float32](ahead), As[float32](last), As[float32](next), float32(momentum)))
	default:
		agreement = T(extrapolateF64(As[float64](ahead), As[float64](last), As[float64](next), float64(momentum)))
	}
	return agreement + extrapolateGo(ahead[n:], last[n:], next[n:], momentum)
}

func extrapolateGo[T Float](ahead, last, next []T, momentum T) (agreement T) {
	for i, v := range next {
		velocity := v - last[i]
		agreement += velocity * (v - ahead[i])
		ahead[i], last[i] = max(0, v+momentum*velocity), v
	}
	return agreement
}

// Quotient sets dst to x / max(y, floor). It may be the same slice as either.
func Quotient[T Float](dst, x, y []T, floor T) {
	if h := split(len(dst), 1); h > 0 {
		Quotient(dst[:h], x, y, floor)
		Quotient(dst[h:], x[h:], y[h:], floor)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	n := whole[T](len(dst))
	switch {
	case n == 0:
	case Single[T]():
		quotientF32(As[float32](dst), As[float32](x), As[float32](y), float32(floor))
	default:
		quotientF64(As[float64](dst), As[float64](x), As[float64](y), float64(floor))
	}
	quotientGo(dst[n:], x[n:], y[n:], floor)
}

func quotientGo[T Float](dst, x, y []T, floor T) {
	for i := range dst {
		dst[i] = x[i] / max(y[i], floor)
	}
}

// Sample sets dst to the entries of A·Bᵀ in the cells of a pattern, whose values
// it ignores. The rows of A and B are width long, which is whole vectors.
func Sample[T Float](dst []T, pattern Rows[T], a, b []T, width int) {
	first := pattern.Offsets[0]
	for i := range len(pattern.Offsets) - 1 {
		lo, hi := pattern.Offsets[i], pattern.Offsets[i+1]
		sampleRow(dst[lo-first:hi-first], a[i*width:][:width], b, pattern.Indices[lo:])
	}
}

func sampleRow[T Float](dst, own, table []T, indices []uint32) {
	switch h := split(len(dst), len(own)); {
	case h > 0:
		sampleRow(dst[:h], own, table, indices)
		sampleRow(dst[h:], own, table, indices[h:])
	case !hasAVX2:
		sampleGo(dst, own, table, indices)
	case Single[T]():
		sampleF32(As[float32](dst), As[float32](own), As[float32](table), indices)
	default:
		sampleF64(As[float64](dst), As[float64](own), As[float64](table), indices)
	}
}

func sampleGo[T Float](dst, own, table []T, indices []uint32) {
	for e := range dst {
		dst[e] = dotGo(own, table[int(indices[e])*len(own):][:len(own)])
	}
}
