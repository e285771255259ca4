package nprand

import (
	"context"
	"math"
)

// Normal returns a standard normal number, as standard_normal does, by
// Marsaglia's polar method.
func (r *Rand) Normal() float64 {
	if r.hasSpare {
		r.hasSpare = false
		return r.spare
	}
	for {
		x, y := 2*r.Float64()-1, 2*r.Float64()-1
		// The conversions forbid a fused multiply-add, which could accept other points.
		if s := float64(x*x) + float64(y*y); 0 < s && s < 1 {
			f := math.Sqrt(-2 * math.Log(s) / s)
			r.spare, r.hasSpare = f*x, true
			return f * y
		}
	}
}

// FillNormal sets dst to the values of len(dst) calls to [Rand.Normal], to
// rounding, and leaves r where those calls would. It fails only when ctx ends.
func FillNormal[T float32 | float64](ctx context.Context, r *Rand, dst []T) error {
	for i := range dst {
		if i%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		dst[i] = T(r.Normal())
	}
	return nil
}
