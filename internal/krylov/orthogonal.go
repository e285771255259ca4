package krylov

import (
	"context"
	"fmt"
	"math"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// runBytes is how much of a block a pass holds in cache while the panels go by.
const runBytes = 1 << 15

// runsInOneSum is how many runs are summed in the working precision before the sum moves to float64.
const runsInOneSum = 64

// pass is one reading of a block w, a run of rows at a time. In this order, it
// subtracts V·remove, multiplies by scale, and measures Vᵀ·w from column from on.
type pass[T matrix.Float] struct {
	remove, scale *matrix.Dense[T] // either may be nil
	from          int
}

// run returns Vᵀ·w, with zeros before row from, and below it wᵀ·w.
func (p pass[T]) run(ctx context.Context, v *basis[T], w backend.Mat[T]) (*matrix.Dense[float64], error) {
	type term struct{ panel, weights backend.Mat[T] }
	var terms []term
	if p.remove != nil {
		for at, panel := range v.between(0, v.cols) {
			if weights := linalg.Raw(p.remove).Slice(at, at+panel.Cols, 0, w.Cols); vec.MaxAbs(weights.Data) != 0 {
				terms = append(terms, term{panel, weights})
			}
		}
	}
	runRows := max(64, runBytes/int(unsafe.Sizeof(T(0)))/w.Cols)
	sums := make([]backend.Mat[float64], parallel.Parts(ctx, w.Rows, w.Cols*(2+len(terms))+max(0, v.cols-p.from)))
	err := parallel.For(ctx, len(sums), func(_, part int) error {
		sum, tile := backend.NewMat[T](v.cols+w.Cols, w.Cols), backend.Mat[T]{}
		if sums[part] = backend.NewMat[float64](sum.Rows, sum.Cols); p.scale != nil {
			tile = backend.NewMat[T](min(runRows, w.Rows), w.Cols)
		}
		lo, end := parallel.Part(w.Rows, len(sums), part)
		for runs := 1; lo < end && ctx.Err() == nil; lo, runs = lo+runRows, runs+1 {
			hi := min(end, lo+runRows)
			own := w.Slice(lo, hi, 0, w.Cols)
			for _, t := range terms {
				backend.Gemm(false, false, -1, t.panel.Slice(lo, hi, 0, t.panel.Cols), t.weights, 1, own)
			}
			if p.scale != nil {
				scaled := tile.Slice(0, hi-lo, 0, w.Cols)
				backend.Gemm(false, false, 1, own, linalg.Raw(p.scale), 0, scaled)
				backend.Copy(own, scaled)
			}
			for at, panel := range v.between(p.from, v.cols) {
				backend.Gemm(true, false, 1, panel.Slice(lo, hi, 0, panel.Cols), own, 1, sum.Slice(at, at+panel.Cols, 0, w.Cols))
			}
			if p.from == 0 {
				backend.Gemm(true, false, 1, own, own, 1, sum.Slice(v.cols, sum.Rows, 0, w.Cols))
			}
			if runs%runsInOneSum == 0 || hi == end {
				if err := backend.Accumulate(ctx, sums[part], sum); err != nil {
					return err
				}
				clear(sum.Data)
			}
		}
		return ctx.Err()
	})
	if err == nil {
		err = backend.Add(ctx, sums[0], sums[1:]...)
	}
	if err != nil {
		return nil, err
	}
	if math.IsNaN(vec.MaxAbs(sums[0].Data[:v.cols*w.Cols])) {
		return nil, fmt.Errorf("a product of the operator is %w", matrix.ErrNotFinite)
	}
	return linalg.FromRaw(sums[0]), nil
}

// orthonormalize turns w - V·removed into an orthonormal block Q orthogonal to the basis
// V, and returns the R of w = V·H + Q·R, with H in removed.
//
// Where w has cancelled, Q's direction is rounding noise that overlaps V, so the
// step is repeated on Q. A direction that cancels again shows an invariant
// subspace: it carries no weight in R, and a random vector takes its place.
func (f *factorization[T]) orthonormalize(ctx context.Context, w backend.Mat[T], removed *matrix.Dense[float64]) (*matrix.Dense[float64], error) {
	size, total, known := f.basis.cols, linalg.Identity[float64](w.Cols), matrix.Convert[T](removed)
	for round := 0; ; round, known = round+1, nil {
		measured, err := pass[T]{remove: known}.run(ctx, f.basis, w)
		if err != nil {
			return nil, err
		}
		h, last := measured.Slice(0, size, 0, w.Cols), pass[T]{from: size + 1}
		var factor *linalg.GramFactor
		if round == 0 {
			if factor, err = f.factorRest(ctx, h, measured.Slice(size, size+w.Cols, 0, w.Cols)); err != nil {
				return nil, err
			}
		}
		if last.remove = linalg.As[T](h); factor != nil {
			last.scale = linalg.As[T](factor.Inverse)
		}
		if _, err := last.run(ctx, f.basis, w); err != nil {
			return nil, err
		}
		backend.Gemm(false, false, 1, linalg.Raw(h), linalg.Raw(total), 1, linalg.Raw(removed))
		if factor != nil {
			return factor.R, nil
		}

		q := linalg.FromRaw(w)
		_, values, right, err := linalg.TallSVD(ctx, q, w.Cols)
		if err != nil {
			return nil, err
		}
		r, least := right.Transpose(), values[len(values)-1]
		for j, value := range values {
			if round > 0 && value < 0.01 {
				value = 0
				f.randomize(linalg.Columns(q, j, j+1))
			}
			vec.Scale(r.Row(j), value, r.Row(j))
		}
		total = linalg.Small(r, total)
		if least > max(4*vec.MaxAbs(linalg.Raw(h).Data), values[0]/16) && (round == 0 || least >= 0.01) || size == 0 && round == 0 {
			return total, nil
		}
	}
}

// factorRest returns the Cholesky QR of w - V·h, given h = Vᵀ·w and gram = wᵀ·w,
// or nil if w has cancelled too far for that. It zeroes the panels of h that are
// too small to be worth subtracting.
func (f *factorization[T]) factorRest(ctx context.Context, h, gram *matrix.Dense[float64]) (*linalg.GramFactor, error) {
	backend.Gemm(true, false, -1, linalg.Raw(h), linalg.Raw(h), 1, linalg.Raw(gram))
	factor, err := linalg.FactorGram(ctx, linalg.As[T](gram))
	if !factor.Accurate() {
		return nil, err
	}
	overlap := linalg.Raw(linalg.Small(h, factor.Inverse))
	if vec.Dot(overlap.Data, overlap.Data) > 1.0/16 {
		return nil, nil
	}
	for at, panel := range f.basis.between(0, h.Rows()) {
		if vec.MaxAbs(overlap.Slice(at, at+panel.Cols, 0, h.Cols()).Data) < f.allowedLoss {
			clear(linalg.Raw(h).Slice(at, at+panel.Cols, 0, h.Cols()).Data)
		}
	}
	return factor, nil
}
