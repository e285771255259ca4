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
	norms, floors = norms[:len(v)], floors[:len(v)]
	for j, product := range v {
		if value := norm + norms[j] - 2*product; within(value, floor+floors[j]) {
			v[j] = rootIf(root, value)
		} else {
			v[j], failed = T(math.NaN()), true
		}
	}
	return failed
}

func within[T Float](v, floor T) bool { return v > floor && float64(v) <= math.MaxFloat64 }

func rootIf[T Float](root bool, v T) T {
	if root {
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
		if value := scale*v[j] + shift; within(value, floor) {
			v[j] = rootIf(root, value)
		} else {
			v[j], failed = T(math.NaN()), true
		}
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
	for j, other := range scales[:len(v)] {
		if v[j] *= scale * other; v[j] > 1 {
			v[j] = 1
		} else if v[j] < -1 {
			v[j] = -1
		}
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
