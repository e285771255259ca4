package nmf

import (
	"context"

	"github.com/lowrank-go/lowrank/matrix"
)

// tryOtherStarts returns the best of f and the fits from other starts. Small data has the
// poorest local minima. No factors of rank k can beat the truncated SVD, so the search
// ends at a fit that comes near that.
func tryOtherStarts[T matrix.Float](ctx context.Context, d *data[T], p settled, f *factors[T]) (*factors[T], error) {
	const (
		nearEnough = 1.2   // times the SVD's loss
		exact      = 1e-10 // of ‖X‖²
		clearGain  = 0.98  // a smaller one could be rounding, and would make the result depend on it
	)
	goal := nearEnough*f.leastLoss + exact*d.squares
	if f.loss <= goal {
		return f, nil
	}
	loss, err := d.finalLoss(ctx, Frobenius, f.w, f.h)
	if err != nil {
		return nil, err
	}
	starts := []Init{NNDSVD, Random}
	if p.Init == Random { // k exceeds a side, so there is no SVD
		starts, p.Seed = starts[1:], p.Seed+1
	}
	for _, p.Init = range starts {
		if loss <= goal {
			break
		}
		other, err := start(ctx, d, p)
		if err != nil {
			return nil, err
		}
		if _, err := descend(ctx, d, p, other); err != nil {
			return nil, err
		}
		otherLoss, err := d.finalLoss(ctx, Frobenius, other.w, other.h)
		if err != nil {
			return nil, err
		}
		if otherLoss < clearGain*loss {
			f, loss = other, otherLoss
		}
	}
	return f, nil
}
