package nmf

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// checkEvery is the number of iterations between looks at the error.
const checkEvery = 10

// hasSettled reports whether the error has stopped changing, or is only rounding.
func hasSettled[T matrix.Float](before, after, first, tolerance float64) bool {
	return math.Abs(before-after) <= tolerance*after || after <= 16*linalg.Epsilon[T]()*first
}

// multiply runs multiplicative updates.
func multiply[T matrix.Float](ctx context.Context, d *data[T], p settled, f *factors[T]) error {
	w, h, err := newSides(ctx, d, p, f)
	if err != nil {
		return err
	}
	m := multiplier[T]{d.units, p.Loss, make([]multiplierScratch[T], parallel.Workers(ctx))}
	// As in scikit-learn, entries that have all but vanished are dropped, in these cases only.
	var wLeast, hLeast T
	if p.Loss != Frobenius {
		hLeast = T(0x1p-52 * math.Sqrt(d.unit))
	}
	if p.Loss == ItakuraSaito {
		wLeast = hLeast
	}
	var first, before float64
	for {
		if p.Iterations == 0 && f.iterations%checkEvery == 0 {
			stored, unstored, err := d.lossParts(ctx, p.Loss, f.w, f.h)
			if err != nil {
				return err
			}
			after := math.Sqrt(2 * (stored + unstored))
			if f.iterations == 0 {
				first = after
			}
			f.converged, before = f.iterations > 0 && hasSettled[T](before, after, first, p.Tolerance), after
		}
		if f.converged || f.iterations == p.MaxIterations {
			return nil
		}
		if err := m.update(ctx, w, h.factor, wLeast); err != nil {
			return err
		}
		if err := m.update(ctx, h, w.factor, hLeast); err != nil {
			return err
		}
		f.iterations++
		work.Report(ctx, fitStage, f.iterations, p.MaxIterations)
	}
}

type multiplier[T matrix.Float] struct {
	units
	loss    Loss
	scratch []multiplierScratch[T]
}

type multiplierScratch[T matrix.Float] struct {
	patch[T]
	numerator, denominator runningSum[T]
	room                   struct{ numerator, denominator, weights []T }
}

// update multiplies each entry of the factor by the ratio of the two parts of its
// gradient, Σ x·p^(β-2)·h over Σ p^(β-1)·h, and drops those under least.
func (m multiplier[T]) update(ctx context.Context, s side[T], other backend.Mat[T], least T) error {
	width, k := other.Cols, len(s.penalty.ridge)
	// What the denominator adds to its sum over the cells: w·quadratic + constant.
	quadratic, constant := backend.NewMat[float64](width, width), make([]float64, width)
	sumsByCell := m.masked || m.loss == ItakuraSaito
	var err error
	switch {
	case sumsByCell:
	case m.loss == Frobenius:
		quadratic, err = gramOf(ctx, other)
	default:
		constant = columnSums(other)
	}
	if err != nil {
		return err
	}
	for t := range k {
		quadratic.Row(t)[t] += s.penalty.ridge[t]
		constant[t] += s.penalty.linear[t]
	}
	quadraticT, constantT := padded[T](quadratic, width), backend.NewMat[T](blockRows, width)
	for i := range min(blockRows, s.factor.Rows) {
		vec.Convert(constantT.Row(i), constant)
	}
	hasQuadratic := vec.MaxAbs(quadratic.Data) > 0
	return eachBlock(ctx, s.x, taskCount(s.x, k), func(worker, _, lo, hi int) {
		scratch, block := &m.scratch[worker], rowsOf(s.factor, lo, hi)
		numerator, denominator := growMat(&scratch.room.numerator, hi-lo, width), growMat(&scratch.room.denominator, hi-lo, width)
		clear(denominator.Data)
		if m.loss == Frobenius {
			product(numerator, s.x, lo, hi, other)
		} else {
			clear(numerator.Data)
		}
		if m.loss != Frobenius || sumsByCell {
			scratch.numerator.recent, scratch.denominator.recent = numerator, denominator
			scratch.each(s.x, lo, hi, s.factor, other, func() { m.addPatch(scratch, sumsByCell) })
			scratch.numerator.finish()
			scratch.denominator.finish()
		}
		vec.Axpy(denominator.Data, 1, constantT.Data[:len(denominator.Data)])
		if hasQuadratic {
			backend.Gemm(false, false, 1, block, quadraticT, 1, denominator)
		}
		m.step(block.Data, numerator.Data, denominator.Data, least)
	})
}

// addPatch adds the current patch's terms to the two parts of the gradient.
func (m multiplier[T]) addPatch(s *multiplierScratch[T], sumsByCell bool) {
	if m.loss == Frobenius {
		s.addProduct(&s.denominator, s.p)
		return
	}
	weights := growMat(&s.room.weights, s.p.Rows, s.p.Cols)
	for i := range weights.Rows {
		vec.Quotient(weights.Row(i), s.x.Row(i), s.p.Row(i), T(m.floor))
	}
	if sumsByCell {
		for e, p := range s.p.Data { // p becomes p^(β-1)
			if s.p.Data[e] = 1; m.loss == ItakuraSaito {
				s.p.Data[e] /= max(p, T(m.floor))
				weights.Data[e] *= s.p.Data[e]
			}
		}
		s.addProduct(&s.denominator, s.p)
	}
	s.addProduct(&s.numerator, weights)
}

// step multiplies w by numerator/denominator. Where the denominator is 0, so is w or the numerator.
func (m multiplier[T]) step(w, numerator, denominator []T, least T) {
	const leastNormal = 0x1p-126
	if m.loss == ItakuraSaito {
		vec.Quotient(numerator, numerator, denominator, leastNormal)
		for i, ratio := range numerator {
			w[i] *= T(math.Sqrt(float64(ratio)))
		}
	} else {
		vec.Multiply(w, numerator)
		vec.Quotient(w, w, denominator, leastNormal)
	}
	for i := 0; i < len(w) && least > 0; i++ {
		if w[i] < least && w[i] > 0 {
			w[i] = 0
		}
	}
}
