package distributed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
)

const autoTolerance = 1e-3

// problem is an SVD of the session's rows, with each column shifted and weighted as the model wants.
type problem struct {
	tsvd.Config
	center, standardize bool

	session *session
	columns *scale.Model[float64]
	mean    shared
	weights []float64
	unit    float64 // a power of two near the inverse of a row's length, which keeps squares in range
}

// check returns the error that these settings would give on any data, before a pass is spent on them.
func (p *problem) check() error {
	if p.Solver != solver.Auto && p.Solver != solver.Lanczos && p.Solver != solver.Full {
		return fmt.Errorf("%w: Solver is %v, want auto, lanczos or full", matrix.ErrConfig, p.Solver)
	}
	if p.Components < 0 {
		return fmt.Errorf("%w: Components is %d, want 0 or more", matrix.ErrConfig, p.Components)
	}
	return p.Check()
}

// direct reports whether one pass will factor the rows, with no iteration.
func (p *problem) direct(s *session) bool {
	_, cols := s.dims()
	return p.Solver == solver.Full || p.Solver == solver.Auto && cols <= s.limits.DirectCols
}

func (p *problem) truncated(ctx context.Context, s *session) (*tsvd.Model[float64], error) {
	parts, err := p.solve(ctx, s)
	if err != nil {
		return nil, err
	}
	return tsvd.Assemble(ctx, parts)
}

// solve finds the leading right vectors as eigenvectors of the Gram matrix, or
// takes every direction if there are few. It then takes the values from a QR
// factor of the rows' image, which squares nothing.
func (p *problem) solve(ctx context.Context, s *session) (parts tsvd.Parts[float64], err error) {
	rows, cols := s.dims()
	if err := check.Components(p.Components, rows, cols); err != nil {
		return parts, err
	}
	parts = tsvd.Parts[float64]{Samples: rows, Solver: solver.Full}
	if parts.TotalDeviation, err = p.describe(ctx, s); err != nil {
		return parts, err
	}
	var basis *matrix.Dense[float64]
	if p.direct(s) {
		if err := matrix.CheckSize[float64](cols, cols*2*s.limits.FanIn); err != nil {
			return parts, err
		}
		basis = linalg.Identity[float64](cols)
	} else {
		config := lanczos.Config{Tolerance: p.Tolerance, Seed: p.Seed, BlockSize: s.limits.BlockSize, Squared: true}
		if p.Solver == solver.Auto {
			config.Tolerance = cmp.Or(p.Tolerance, autoTolerance)
		}
		pairs, err := lanczos.Eigen(ctx, p, p.Components, config)
		if err != nil {
			return parts, err
		}
		basis, parts.Solver, parts.Residual = pairs.Vectors, solver.Lanczos, slices.Max(pairs.Residuals)
	}
	return parts, p.extract(ctx, basis, &parts)
}

// describe finds the columns' means and weights, and returns the root of their summed variances.
func (p *problem) describe(ctx context.Context, s *session) (total float64, err error) {
	p.session = s
	if p.columns, err = s.moments(ctx); err != nil {
		return 0, err
	}
	mean, deviations := p.columns.Mean(), p.columns.Deviation()
	p.weights = slices.Repeat([]float64{1}, len(mean))
	if p.standardize {
		for j, divisor := range p.columns.Scale() {
			if p.weights[j] = 1 / divisor; divisor != deviations[j] {
				p.weights[j] = 0 // the column varies only by rounding
			}
		}
		floats.Mul(deviations, p.weights)
	}
	total = floats.Norm(deviations, 2)
	length := total
	if !p.center {
		length = math.Hypot(total, floats.Norm(mean, 2))
	}
	_, exponent := math.Frexp(length)
	p.unit = math.Ldexp(1, -min(max(exponent, -1000), 1000))
	p.mean, err = s.share(ctx, "mean", rowOf(mean))
	return total, err
}

// Dims implements [lanczos.Symmetric].
func (p *problem) Dims() (rows, cols int) { return len(p.weights), len(p.weights) }

// Mul implements [lanczos.Symmetric] for the Gram matrix, in one pass.
func (p *problem) Mul(ctx context.Context, dst, b *matrix.Dense[float64]) error {
	var mean shared
	if p.center {
		mean = p.mean
	}
	if err := p.session.gram(ctx, dst, p.weigh(b.Clone(), p.unit), mean); err != nil {
		return err
	}
	p.weigh(dst, p.unit)
	return nil
}

// weigh multiplies each row of m, in place, by its column's weight and a common factor.
func (p *problem) weigh(m *matrix.Dense[float64], factor float64) *matrix.Dense[float64] {
	for j, weight := range p.weights {
		vec.Scale(m.Row(j), weight*factor, m.Row(j))
	}
	return m
}

// extract completes parts with the SVD of the rows within the span of basis.
//
// It always factors the centred rows, whose spread an offset would otherwise
// drown. The plain rows have the same Gram matrix as those and one more row, √n·mean.
func (p *problem) extract(ctx context.Context, basis *matrix.Dense[float64], parts *tsvd.Parts[float64]) error {
	weighted, root := p.weigh(basis.Clone(), 1), math.Sqrt(float64(parts.Samples))
	centered, err := p.session.triangle(ctx, weighted, p.mean)
	if err != nil {
		return err
	}
	last := matrix.New[float64](1, basis.Cols())
	if !p.center {
		if err := linalg.Gemm(ctx, false, false, root, rowOf(p.columns.Mean()), weighted, 0, last); err != nil {
			return err
		}
	}
	_, values, rotation, err := linalg.SVD(ctx, stack(last, centered))
	if err != nil {
		return err
	}
	rotation, parts.SingularValues = linalg.Columns(rotation, 0, p.Components), values[:p.Components]
	spread := linalg.Small(centered, rotation)
	for c := range p.Components {
		parts.Deviations = append(parts.Deviations, floats.Norm(spread.Col(c), 2)/root)
	}
	parts.Vectors, err = linalg.Rotate(ctx, basis, rotation)
	return err
}

func rowOf(values []float64) *matrix.Dense[float64] {
	row := matrix.New[float64](1, len(values))
	copy(row.Row(0), values)
	return row
}
