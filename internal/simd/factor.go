package simd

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
	return descendRange(w, b, coupling, terms, k, 0, k)
}

func descendRange[T Float](w, b, coupling, terms []T, k, lo, hi int) T {
	width := DescentWidth[T]()
	switch h := split(hi-lo, k*width/8); {
	case h > 0:
		return descendRange(w, b, coupling, terms, k, lo, lo+h) + descendRange(w, b, coupling, terms, k, lo+h, hi)
	case !Accelerated:
		return descendGo(w, b, coupling, terms, k, lo, hi)
	}
	return descendAsm(w[lo*width:], w, b[lo*width:], coupling[lo*k:], terms[3*lo:], hi-lo, k)
}

func descendGo[T Float](w, b, coupling, terms []T, k, lo, hi int) (moved T) {
	width := DescentWidth[T]()
	for t := lo; t < hi; t++ {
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

// Quotient sets dst to x / max(y, floor). It may be the same slice as either.
func Quotient[T Float](dst, x, y []T, floor T) {
	if h := split(len(dst), 1); h > 0 {
		Quotient(dst[:h], x, y, floor)
		Quotient(dst[h:], x[h:], y[h:], floor)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	n := whole[T](len(dst))
	if n > 0 {
		quotientAsm(dst, x, y, floor)
	}
	for i := n; i < len(dst); i++ {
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
	case !Accelerated || len(own) > longestStride:
		sampleGo(dst, own, table, indices)
	default:
		sampleAsm(dst, own, table, indices)
	}
}

func sampleGo[T Float](dst, own, table []T, indices []uint32) {
	for e := range dst {
		dst[e] = dotGo(own, table[int(indices[e])*len(own):][:len(own)])
	}
}
