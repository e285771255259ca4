package simd

import "math"

// Expand sets v[j] to norm + norms[j] - 2·v[j], or with root to its square root.
// A value that is not finite or not above floor + floors[j] becomes NaN instead.
// It reports whether any did.
func Expand[T Float](v, norms, floors []T, norm, floor T, root bool) bool {
	if h := split(len(v), 1); h > 0 {
		first := Expand(v[:h], norms, floors, norm, floor, root)
		return Expand(v[h:], norms[h:], floors[h:], norm, floor, root) || first
	}
	norms, floors = norms[:len(v)], floors[:len(v)]
	if !Accelerated {
		return expandGo(v, norms, floors, norm, floor, root)
	}
	return expandAsm(v, norms, floors, asInt(root), norm, floor) != 0
}

func expandGo[T Float](v, norms, floors []T, norm, floor T, root bool) (failed bool) {
	for j := range v {
		v[j] = checked(norm+norms[j]-2*v[j], floor+floors[j], root)
		failed = failed || math.IsNaN(float64(v[j]))
	}
	return failed
}

func checked[T Float](v, floor T, root bool) T {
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
	if !Accelerated {
		return guardGo(v, scale, shift, floor, root)
	}
	return guardAsm(v, asInt(root), scale, shift, floor) != 0
}

func guardGo[T Float](v []T, scale, shift, floor T, root bool) (failed bool) {
	for j := range v {
		v[j] = checked(scale*v[j]+shift, floor, root)
		failed = failed || math.IsNaN(float64(v[j]))
	}
	return failed
}

// Cosines sets v[j] to v[j]·(scale·scales[j]), clipped to [-1, 1]. NaN stays NaN.
func Cosines[T Float](v, scales []T, scale T) {
	if h := split(len(v), 1); h > 0 {
		Cosines(v[:h], scales, scale)
		Cosines(v[h:], scales[h:], scale)
		return
	}
	scales = scales[:len(v)]
	if Accelerated {
		cosinesAsm(v, scales, scale)
	} else {
		cosinesGo(v, scales, scale)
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
	if !Accelerated {
		return firstWithinGo(v, bound)
	}
	return min(len(v), firstWithinAsm(v, bound))
}

func firstWithinGo[T Float](v []T, bound T) int {
	for j, value := range v {
		if !(value > bound) {
			return j
		}
	}
	return len(v)
}
