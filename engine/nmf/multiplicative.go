package nmf

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// checkEvery is the number of iterations between looks at the error.
const checkEvery = 10

// settled reports whether the error has stopped changing, or is only rounding.
func settled[T matrix.Float](before, after, first, tolerance float64) bool {
	return math.Abs(before-after) <= tolerance*after || after <= 16*linalg.Epsilon[T]()*first
}

// multiply runs multiplicative updates.
func multiply[T matrix.Float](ctx context.Context, d *data[T], p plan, f *factors[T]) error {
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
			loss, err := d.loss(ctx, p.Loss, f.w, f.h)
			if err != nil {
				return err
			}
			after := math.Sqrt(2 * loss)
			if f.iterations == 0 {
				first = after
			}
			f.converged, before = f.iterations > 0 && settled[T](before, after, first, p.Tolerance), after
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
	above, below, weights, ones []T
}

// update multiplies each entry of the factor by the ratio of the two parts of its
// gradient, Σ x·p^(β-2)·h above and Σ p^(β-1)·h below, and drops those under least.
func (m multiplier[T]) update(ctx context.Context, s side[T], other backend.Mat[T], least T) error {
	width, k := other.Cols, len(s.penalty.ridge)
	// What the lower part adds to its sum over the cells: w·quadratic + constant.
	quadratic, constant := backend.NewMat[float64](width, width), make([]float64, width)
	belowByCell := m.masked || m.loss == ItakuraSaito
	var err error
	switch {
	case belowByCell:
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
		above, below := growMat(&scratch.above, hi-lo, width), growMat(&scratch.below, hi-lo, width)
		clear(below.Data)
		if m.loss == Frobenius {
			product(above, s.x, lo, hi, other)
		} else {
			clear(above.Data)
		}
		if m.loss != Frobenius || belowByCell {
			scratch.each(s.x, lo, hi, s.factor, other, func() { m.addPatch(scratch, above, below, belowByCell) })
		}
		vec.Axpy(below.Data, 1, constantT.Data[:len(below.Data)])
		if hasQuadratic {
			slimProduct(below, false, block, quadraticT, true)
		}
		m.step(block.Data, above.Data, below.Data, least)
	})
}

// addPatch adds the current patch's terms to the two parts of the gradient.
func (m multiplier[T]) addPatch(s *multiplierScratch[T], above, below backend.Mat[T], belowByCell bool) {
	if m.loss == Frobenius {
		s.addProduct(below, s.p)
		return
	}
	weights := growMat(&s.weights, s.p.Rows, s.p.Cols)
	for i := range weights.Rows {
		simd.Quotient(weights.Row(i), s.x.Row(i), s.p.Row(i), T(m.floor))
	}
	if belowByCell {
		for len(s.ones) < len(s.p.Data) {
			s.ones = append(s.ones, 1)
		}
		if m.loss == ItakuraSaito {
			simd.Quotient(s.p.Data, s.ones, s.p.Data, T(m.floor))
			vec.Multiply(weights.Data, s.p.Data)
		} else {
			copy(s.p.Data, s.ones)
		}
		s.addProduct(below, s.p)
	}
	s.addProduct(above, weights)
}

// step multiplies w by above/below. Where below is 0, so is w or above.
func (m multiplier[T]) step(w, above, below []T, least T) {
	const leastNormal = 0x1p-126
	if m.loss == ItakuraSaito {
		simd.Quotient(above, above, below, leastNormal)
		for i, ratio := range above {
			w[i] *= T(math.Sqrt(float64(ratio)))
		}
	} else {
		vec.Multiply(w, above)
		simd.Quotient(w, w, below, leastNormal)
	}
	for i := 0; i < len(w) && least > 0; i++ {
		if w[i] < least && w[i] > 0 {
			w[i] = 0
		}
	}
}
