package nmf

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// finalLoss returns the loss over the observed cells, with enough digits to report, however close the fit is.
//
// The loss of the zeros that a sparse matrix leaves out is a difference of two large sums,
// and a prediction in float32 is no more exact than the data. So a close fit is measured
// again in float64, and if that cancels too, in twice that precision.
func (d *data[T]) finalLoss(ctx context.Context, loss Loss, w, h backend.Mat[T]) (float64, error) {
	// The loss of predicting zeros, or one of that order.
	size := d.squares / 2
	if loss != Frobenius {
		size = d.observed * math.Pow(d.mean, loss.beta())
	}
	stored, unstored, err := d.lossParts(ctx, loss, w, h)
	switch {
	case err != nil:
		return 0, err
	case vec.Single[T]() && stored+unstored < 1e-2*size:
		wide, err := convertData[float64](ctx, d)
		if err != nil {
			return 0, err
		}
		return wide.finalLoss(ctx, loss, padded[float64](w, w.Cols), padded[float64](h, h.Cols))
	case d.hasUnstoredZeros() && stored+unstored < 1e-8*size:
		unstored, err = exactUnstoredLoss(ctx, d.x, loss, w, h)
	}
	return stored + unstored, err
}

// exactUnstoredLoss returns the sum over all cells of p²/2, or for the Kullback-Leibler
// loss of p, less that over the stored cells. It takes O(ck + (n+d)k²) time for c of those.
func exactUnstoredLoss[T matrix.Float](ctx context.Context, x matrix.Matrix[T], loss Loss, w, h backend.Mat[T]) (float64, error) {
	var total twofold
	for a := 0; a < w.Cols && ctx.Err() == nil; a++ {
		if loss != Frobenius {
			total.add(columnProduct(w, a, -1).times(columnProduct(h, a, -1)))
			continue
		}
		for b := range w.Cols {
			total.add(columnProduct(w, a, b).times(columnProduct(h, a, b)))
		}
	}
	for i := 0; i < w.Rows && ctx.Err() == nil; i++ {
		indices, _ := cells(x, i)
		for _, j := range indices {
			var p twofold
			for t, v := range h.Row(int(j)) {
				p.add(exactProduct(float64(w.Row(i)[t]), float64(v)))
			}
			if loss == Frobenius {
				p = p.times(p)
			}
			total.add(twofold{-p.high, -p.low})
		}
	}
	if loss == Frobenius {
		total.high /= 2
	}
	return max(total.high, 0), ctx.Err()
}

// columnProduct returns the inner product of two columns of f. A b of -1 stands for a column of ones.
func columnProduct[T matrix.Float](f backend.Mat[T], a, b int) (sum twofold) {
	for i := range f.Rows {
		row, other := f.Row(i), 1.0
		if b >= 0 {
			other = float64(row[b])
		}
		if row[a] != 0 {
			sum.add(exactProduct(float64(row[a]), other))
		}
	}
	return sum
}

// twofold is the number high + low, with twice the digits of float64 (Dekker, Numerische Mathematik 18, 1971).
type twofold struct{ high, low float64 }

func exactSum(a, b float64) twofold {
	sum := a + b
	taken := sum - a
	return twofold{sum, (a - (sum - taken)) + (b - taken)}
}

func exactProduct(a, b float64) twofold {
	product := float64(a * b) // the conversion keeps it from being fused into a sum
	return twofold{product, math.FMA(a, b, -product)}
}

func (x *twofold) add(y twofold) {
	sum := exactSum(x.high, y.high)
	*x = exactSum(sum.high, sum.low+x.low+y.low)
}

func (x twofold) times(y twofold) twofold {
	product := exactProduct(x.high, y.high)
	return exactSum(product.high, product.low+x.high*y.low+x.low*y.high)
}
