package nmf

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// beta returns the power with which the loss grows when data and prediction are scaled.
func (l Loss) beta() float64 { return 2 - float64(l) }

// of returns the loss of predicting p, raised to floor if it is divided by, for x.
func (l Loss) of(x, p, floor float64) float64 {
	switch {
	case l == Frobenius:
		return (x - p) * (x - p) / 2
	case l == KullbackLeibler && x <= floor:
		return p
	case l == KullbackLeibler:
		return x*excessOverLog(max(p, floor), x) - max(floor-p, 0)
	}
	return excessOverLog(x, max(p, floor))
}

// excessOverLog returns r - 1 - log(r) for r = a/b. Near r = 1 those terms cancel, and a series takes their place.
func excessOverLog(a, b float64) float64 {
	if u := (a - b) / b; math.Abs(u) < 1e-4 {
		return u * u * (1.0/2 - u*(1.0/3-u/4))
	}
	return a/b - 1 - math.Log(a/b)
}

// patchCells bounds the predictions of dense data, so that they stay in the L2 cache.
const patchCells = 1 << 14

// patch is some stored cells of a block of rows, with their predictions.
type patch[T matrix.Float] struct {
	x, p      backend.Mat[T] // a single row if the data is sparse
	other     backend.Mat[T] // the rows of the other factor that the cells' columns name
	pattern   spmm.Rows[T]   // if the data is sparse
	offsets   []int64
	predicted []T
}

// each visits the patches that cover rows lo to hi-1 of x, predicted by own·otherᵀ.
func (c *patch[T]) each(x matrix.Matrix[T], lo, hi int, own, other backend.Mat[T], visit func()) {
	csr, ok := x.(*sparse.CSR[T])
	if !ok {
		step := patchCells / (hi - lo) &^ 15
		for j := 0; j < other.Rows; j += step {
			end := min(other.Rows, j+step)
			c.other, c.x = rowsOf(other, j, end), linalg.Raw(x.(*matrix.Dense[T])).Slice(lo, hi, j, end)
			c.p = growMat(&c.predicted, hi-lo, end-j)
			backend.Gemm(false, true, 1, rowsOf(own, lo, hi), c.other, 0, c.p)
			visit()
		}
		return
	}
	all := sparseRows(csr, lo, hi)
	first, n := all.Offsets[0], int(all.Offsets[hi-lo]-all.Offsets[0])
	offsets := grow(&c.offsets, hi-lo+1)
	for i, offset := range all.Offsets {
		offsets[i] = offset - first
	}
	c.other, c.pattern = other, spmm.Rows[T]{Offsets: offsets, Indices: all.Indices[first:]}
	c.x, c.p = oneRow(all.Values[first:][:n]), growMat(&c.predicted, 1, n)
	c.pattern.Sample(c.p.Data, rowsOf(own, lo, hi), other)
	visit()
}

// addProduct adds to sum the product of the other factor with the patch, whose cells hold weights.
func (c *patch[T]) addProduct(sum *runningSum[T], weights backend.Mat[T]) {
	if c.pattern.Offsets == nil {
		backend.Gemm(false, false, 1, weights, c.other, 1, sum.recent)
		sum.added()
		return
	}
	c.pattern.Values = weights.Data
	c.pattern.Gather(sum.recent, c.other) // the block has no other patch
}

// lossParts returns the loss of W·H over the stored cells, and over the zeros that are not stored.
func (d *data[T]) lossParts(ctx context.Context, loss Loss, w, h backend.Mat[T]) (stored, unstored float64, err error) {
	patches := make([]patch[T], parallel.Workers(ctx))
	unstoredZeros := d.hasUnstoredZeros()
	sums, err := sumBlocks(ctx, d.x, w.Cols, func(worker, lo, hi int) (sum, asZeros float64) {
		c := &patches[worker]
		c.each(d.x, lo, hi, w, h, func() {
			for i := range c.x.Rows {
				x, p := c.x.Row(i), c.p.Row(i)
				if unstoredZeros {
					total, squares, _ := moments(p)
					if loss == Frobenius {
						total = squares / 2
					}
					asZeros += total
				}
				sum += sumLoss(loss, x, p, d.floor)
			}
		})
		return sum, asZeros
	})
	if err != nil || !unstoredZeros {
		return max(sums[0], 0), 0, err
	}
	// The loss of the other cells is that of an all-zero matrix, less the stored cells' share.
	if loss == KullbackLeibler {
		return max(sums[0], 0), max(vec.Dot(columnSums(w), columnSums(h))-sums[1], 0), nil
	}
	wGram, wErr := gramOf(ctx, w)
	hGram, hErr := gramOf(ctx, h)
	return sums[0], max(vec.Dot(wGram.Data, hGram.Data)/2-sums[1], 0), cmp.Or(wErr, hErr)
}

// sumLoss returns the loss of the predictions p, which it overwrites.
func sumLoss[T matrix.Float](loss Loss, x, p []T, floor float64) (sum float64) {
	if loss == Frobenius {
		vec.Axpy(p, -1, x)
		return float64(vec.Dot(p, p)) / 2
	}
	for j, v := range x {
		sum += loss.of(float64(v), float64(p[j]), floor)
	}
	return sum
}
