package simd

import "math"

//go:generate go run -C gen . distance

// Expand sets v[j] to size + sizes[j] - 2·v[j], or with root to its square root.
// A value that is not finite or not above slack + slacks[j] becomes NaN instead.
// It reports whether any did.
func Expand[T Float](v, sizes, slacks []T, size, slack T, root bool) bool {
	if h := split(len(v), 1); h > 0 {
		first := Expand(v[:h], sizes, slacks, size, slack, root)
		return Expand(v[h:], sizes[h:], slacks[h:], size, slack, root) || first
	}
	sizes, slacks = sizes[:len(v)], slacks[:len(v)]
	switch {
	case !hasAVX2:
		return expandGo(v, sizes, slacks, size, slack, root)
	case Single[T]():
		return expandF32(As[float32](v), As[float32](sizes), As[float32](slacks), asInt(root), float32(size), float32(slack)) != 0
	}
	return expandF64(As[float64](v), As[float64](sizes), As[float64](slacks), asInt(root), float64(size), float64(slack)) != 0
}

func expandGo[T Float](v, sizes, slacks []T, size, slack T, root bool) (doubts bool) {
	for j := range v {
		v[j] = settle(size+sizes[j]-2*v[j], slack+slacks[j], root)
		doubts = doubts || math.IsNaN(float64(v[j]))
	}
	return doubts
}

func settle[T Float](v, floor T, root bool) T {
	switch {
	case !(v > floor && float64(v) <= math.MaxFloat64):
		return T(math.NaN())
	case root:
		return T(math.Sqrt(float64(v)))
	}
	return v
}

// Guard is [Expand] for the value scale·v[j] + shift and one floor for all.
func Guard[T Float](v []T, scale, shift, floor T, root bool) bool {
	if h := split(len(v), 1); h > 0 {
		first := Guard(v[:h], scale, shift, floor, root)
		return Guard(v[h:], scale, shift, floor, root) || first
	}
	switch {
	case !hasAVX2:
		return guardGo(v, scale, shift, floor, root)
	case Single[T]():
		return guardF32(As[float32](v), asInt(root), float32(scale), float32(shift), float32(floor)) != 0
	}
	return guardF64(As[float64](v), asInt(root), float64(scale), float64(shift), float64(floor)) != 0
}

func guardGo[T Float](v []T, scale, shift, floor T, root bool) (doubts bool) {
	for j := range v {
		v[j] = settle(scale*v[j]+shift, floor, root)
		doubts = doubts || math.IsNaN(float64(v[j]))
	}
	return doubts
}

// Cosines sets v[j] to v[j]·(scale·scales[j]), clipped to [-1, 1]. NaN stays NaN.
func Cosines[T Float](v, scales []T, scale T) {
	if h := split(len(v), 1); h > 0 {
		Cosines(v[:h], scales, scale)
		Cosines(v[h:], scales[h:], scale)
		return
	}
	scales = scales[:len(v)]
	switch {
	case !hasAVX2:
		cosinesGo(v, scales, scale)
	case Single[T]():
		cosinesF32(As[float32](v), As[float32](scales), float32(scale))
	default:
		cosinesF64(As[float64](v), As[float64](scales), float64(scale))
	}
}

func cosinesGo[T Float](v, scales []T, scale T) {
	for j := range v {
		v[j] = min(1, max(-1, v[j]*(scale*scales[j])))
	}
}

// FirstWithin returns the index of the first element that is NaN or not above
// bound, or len(v) if there is none.
func FirstWithin[T Float](v []T, bound T) int {
	if h := split(len(v), 1); h > 0 {
		if j := FirstWithin(v[:h], bound); j < h {
			return j
		}
		return h + FirstWithin(v[h:], bound)
	}
	switch {
	case !hasAVX2:
		return firstWithinGo(v, bound)
	case Single[T]():
		return min(len(v), firstWithinF32(As[float32](v), float32(bound)))
	}
	return min(len(v), firstWithinF64(As[float64](v), float64(bound)))
}

func firstWithinGo[T Float](v []T, bound T) int {
	for j, value := range v {
		if !(value > bound) {
			return j
		}
	}
	return len(v)
}

// AddAt adds alpha·x[e] to y[at[e]], rounding as [Axpy] does on whole vectors.
// at must ascend.
func AddAt(y []float64, alpha float64, at []uint16, x []float64) {
	if len(at) == 0 {
		return
	}
	_, _ = y[at[len(at)-1]], x[len(at)-1]
	if hasAVX2 {
		addAtF64(y, alpha, at, x)
	} else {
		addAtGo(y, alpha, at, x)
	}
}

func addAtGo(y []float64, alpha float64, at []uint16, x []float64) {
	for e, j := range at {
		y[j] += alpha * x[e]
	}
}
