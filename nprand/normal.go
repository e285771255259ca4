package nprand

import (
	"context"
	"sync"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// Normal returns a standard normal number, as standard_normal does, by
// Marsaglia's polar method.
func (r *Rand) Normal() float64 {
	if r.hasSpare {
		r.hasSpare = false
		return r.spare
	}
	for {
		if x, y := 2*r.Float64()-1, 2*r.Float64()-1; simd.InDisk(x, y) {
			first, second := simd.PolarPair(x, y)
			r.spare, r.hasSpare = second, true
			return first
		}
	}
}

const (
	batchPoints  = 1 << 13 // the words and points of one batch stay in the L2 cache
	fewestPoints = 16      // fewer do not repay copying the state
	threadPoints = 1 << 16 // fewer do not repay waking a thread
)

type batch struct {
	words  [stateWords + 4*batchPoints]uint32
	points [2 * batchPoints]float64
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// FillNormal sets dst to the values of len(dst) calls to [Rand.Normal], to
// rounding, and leaves r where those calls would. It fails only when ctx ends.
func FillNormal[T float32 | float64](ctx context.Context, r *Rand, dst []T) error {
	if r.hasSpare && len(dst) > 0 {
		dst[0], dst = T(r.Normal()), dst[1:]
	}
	// A round tries as many points as pairs are missing, so it never draws too far.
	for len(dst)/2 >= fewestPoints {
		filled, err := tryPoints(ctx, r, dst)
		if err != nil {
			return err
		}
		dst = dst[filled:]
	}
	for i := range dst {
		dst[i] = T(r.Normal())
	}
	return ctx.Err()
}

// tryPoints draws len(dst)/2 points, writes the normals of those that fall in
// the disk to dst, and returns how many values that made. Only the recurrence
// runs on one thread at a time; batches claim their part of dst in order.
func tryPoints[T float32 | float64](ctx context.Context, r *Rand, dst []T) (int, error) {
	if len(dst)/2 < threadPoints {
		b := batches.Get().(*batch)
		defer batches.Put(b)
		points := simd.DiskPoints(b.points[:], r.take(b.words[:], 4*min(len(dst)/2, batchPoints)))
		simd.Polar(dst, points)
		return len(points), ctx.Err()
	}
	var stream sync.Mutex
	newest := make(chan int, 1) // gets the number of values that the batches drawn so far have made
	newest <- 0
	err := parallel.For(ctx, len(dst)/2/batchPoints, func(_, _ int) error {
		b, own := batches.Get().(*batch), make(chan int, 1)
		defer batches.Put(b)
		stream.Lock()
		words, before := r.take(b.words[:], 4*batchPoints), newest
		newest = own
		stream.Unlock()
		points, first := simd.DiskPoints(b.points[:], words), <-before
		own <- first + len(points)
		simd.Polar(dst[first:], points)
		return nil
	})
	return <-newest, err
}
