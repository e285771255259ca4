package logistic

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
)

// maxExact is the most unknowns for which the whole Hessian is worth factoring.
const maxExact = 2048

// rebase makes the point of the last evaluation the origin, and the Hessian there
// the identity. When some classes are all but separable, their curvature is far
// below the others', and whitening the columns alone leaves the search crawling.
// It reports false, and changes nothing, if the Hessian cannot be factored.
func (p *problem) rebase(ctx context.Context) (bool, error) {
	hessian, err := p.hessian(ctx)
	if err != nil || matrix.FirstNotFinite(hessian.Raw().Data) >= 0 {
		return false, err
	}
	definite, err := linalg.Cholesky(ctx, hessian)
	if definite {
		p.exact, p.origin = hessian, slices.Concat(p.weights.Raw().Data, p.bias)
	}
	return definite, err
}

// hessian returns the mean of x·xᵀ ⊗ (diag(q) - q·qᵀ), where x is a centred row
// with a 1 appended and q its probabilities, plus the penalty's share.
func (p *problem) hessian(ctx context.Context) (*matrix.Dense[float64], error) {
	const tileRows = 512
	rows, width := p.scores.Dims()
	cols, size := len(p.mean), p.size()
	hessian, own := matrix.New[float64](size, size), matrix.New[float64](cols+1, size)
	xs, products := matrix.New[float64](tileRows, cols+1), matrix.New[float64](tileRows, size)
	q := make([]float64, width)
	for lo := 0; lo < rows; lo += tileRows {
		n := min(tileRows, rows-lo)
		for i := range n {
			simd.Scale(q, float64(rows), p.scores.Row(lo+i))
			if code := p.codes[lo+i]; width == 1 {
				q[0] += float64(code)
			} else {
				q[code]++
			}
			x, product := xs.Row(i), products.Row(i)
			p.x.CopyRow(x[:cols], lo+i)
			simd.Axpy(x, -1, p.left)
			x[cols] = 1
			for j, v := range x {
				simd.Scale(product[j*width:], v, q)
			}
		}
		tile := products.Slice(0, n, 0, size)
		if err := native.Gram(ctx, true, tile.Raw(), 1, hessian.Raw()); err != nil {
			return nil, err
		}
		if err := linalg.Gemm(ctx, true, false, 1, xs.Slice(0, n, 0, cols+1), tile, 1, own); err != nil {
			return nil, err
		}
	}
	intercept := make([]float64, cols+1) // its derivatives, if it is penalised
	if p.config.PenalizeIntercept {
		simd.Scale(intercept, -1, p.mean)
		intercept[cols] = 1
	}
	for a := range size {
		row, j, class := hessian.Row(a), a/width, a%width
		simd.Scale(row, -1/float64(rows), row)
		for b := class; b < size; b += width {
			row[b] += own.At(j, b)/float64(rows) + p.penalty*intercept[j]*intercept[b/width]
		}
		row[a] += 1e-12 * own.At(j, a) / float64(rows) // above the rounding of the difference
		if j < cols {
			row[a] += p.penalty
		}
		// Adding the same to every class changes no probability. The search never
		// goes that way, so the flat direction may be given any curvature.
		for b := j * width; width > 1 && b < (j+1)*width; b++ {
			row[b] += own.At(j, j*width) / float64(rows)
		}
	}
	return hessian, nil
}
