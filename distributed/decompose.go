package distributed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/krylov"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// problem is an SVD of the session's rows, with each column shifted and weighted as the model wants.
type problem struct {
	tsvd.Config
	scaling decompose.Scaling

	session *session
	columns *scale.Model[float64]
	mean    sharedRow
	weights []float64
	summary *decompose.Matrix[float64] // what the columns' statistics tell of the matrix
	unit    float64                    // a power of two near the inverse of a row's length, which keeps squares in range
}

// check returns the error that these settings would give on any data, before a pass is spent on them.
func (p *problem) check() error {
	if p.Solver != solver.Auto && p.Solver != solver.Lanczos && p.Solver != solver.Full {
		return setting.Errorf("%w: {Solver} is %v, want auto, lanczos or full", matrix.ErrConfig, p.Solver)
	}
	if p.Components < 0 {
		return setting.Errorf("%w: {Components} is %d, want 0 or more", matrix.ErrConfig, p.Components)
	}
	return p.Check()
}

// steps lists the ways to solve the problem, cheapest first.
func (p *problem) steps(s *session) []plan.Step {
	rows, cols := s.dims()
	problem := plan.Problem{Rows: rows, Cols: cols, K: p.Components, Solver: p.Solver, Tolerance: p.Tolerance, DirectMemory: float64(memory.Limit())}
	return plan.Sharded(problem, s.limits.DirectCols, s.limits.FanIn)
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
	total, err := p.describe(ctx, s)
	if err != nil {
		return parts, err
	}
	for _, step := range p.steps(s) {
		if step.Single && p.summary.LastShare(p.Components)*step.Tolerance < linalg.Epsilon[float32]() {
			continue // the columns' spreads already show that float32 would lose the last value
		}
		parts = tsvd.Parts[float64]{Samples: rows, Solver: solver.Full, TotalDeviation: total}
		basis, err := p.findBasis(ctx, step)
		if err == nil {
			err = p.extract(ctx, basis, &parts)
		}
		if err != nil || step.Route == plan.QR {
			return parts, err
		}
		if accepted, err := p.verify(ctx, step, &parts); accepted || err != nil {
			return parts, err
		}
	}
	return parts, setting.Errorf("%w: the smallest of %d singular values is lost in the rounding of the largest; scale the columns alike, or lower {Components}", matrix.ErrNoConvergence, p.Components)
}

// findBasis returns directions that span the wanted right vectors.
func (p *problem) findBasis(ctx context.Context, step plan.Step) (*matrix.Dense[float64], error) {
	switch cols := len(p.weights); {
	case step.Route == plan.QR:
		if err := matrix.CheckSize[float64](cols, cols*2*p.session.limits.FanIn); err != nil {
			return nil, err
		}
		return linalg.Identity[float64](cols), nil
	case step.Single:
		return iterate[float32](ctx, p, step)
	}
	return iterate[float64](ctx, p, step)
}

// iterate runs Lanczos on the driver, with vectors that are kept and sent in precision W.
func iterate[W matrix.Float](ctx context.Context, p *problem, step plan.Step) (*matrix.Dense[float64], error) {
	config := krylov.Config{Tolerance: plan.EstimateMargin * step.Tolerance, Seed: p.Seed, BlockSize: p.session.limits.BlockSize, Squared: true}
	pairs, err := krylov.Eigen[W](ctx, normal[W]{p}, p.Components, config)
	if err != nil {
		return nil, err
	}
	return linalg.As[float64](pairs.Vectors), nil
}

// verify measures an iteration's residual on the data in float64, and reports whether its values can be trusted.
// It finds each only to within the rounding of the first. A value near that is a null direction, unless
// some column is small enough to account for it.
func (p *problem) verify(ctx context.Context, step plan.Step, parts *tsvd.Parts[float64]) (accepted bool, err error) {
	least := 32 * linalg.Epsilon[float64]() * parts.SingularValues[0] / plan.AutoTolerance
	values := slices.Clone(parts.SingularValues)
	for c := len(values) - 1; c >= 0 && values[c] < least; c-- {
		values[c] = 0
	}
	if values[p.Components-1] == 0 && slices.ContainsFunc(p.summary.Spread, func(spread float64) bool {
		return spread > 0 && spread*math.Sqrt(float64(parts.Samples)) < least
	}) {
		return false, nil
	}
	parts.Solver = solver.Lanczos
	parts.Residual, err = decompose.Residual(ctx, normal[float64]{p}, p.unit, p.session.limits.BlockSize, values, parts.Vectors, step.Tolerance)
	return parts.Residual <= step.Tolerance, err
}

// describe finds the columns' means and weights, and returns the root of their summed variances.
func (p *problem) describe(ctx context.Context, s *session) (total float64, err error) {
	p.session = s
	if p.columns, err = s.moments(ctx); err != nil {
		return 0, err
	}
	mean, deviations := p.columns.Mean(), p.columns.Deviation()
	stats := new(moments.Stats)
	stats.Rows, _ = s.dims()
	for j := range mean {
		stats.Columns = append(stats.Columns, moments.Column{Count: float64(stats.Rows), Mean: mean[j], Dev: deviations[j]})
	}
	p.summary = decompose.OfSummary[float64](stats, p.scaling, nil, nil)
	p.weights = p.summary.Factors
	floats.Mul(deviations, p.weights)
	p.unit, p.mean.row = inversePowerOfTwo(p.summary.Total), rowOf(mean)
	p.mean.file, err = s.share(ctx, "mean", p.mean.row, false)
	return floats.Norm(deviations, 2), err
}

// normal is the problem's Gram matrix times unit², with each product a pass that sends precision W.
type normal[W matrix.Float] struct{ *problem }

func (n normal[W]) Dims() (rows, cols int) { return len(n.weights), len(n.weights) }

func (n normal[W]) Mul(ctx context.Context, dst, b *matrix.Dense[W]) error {
	var mean *sharedRow
	if n.scaling != decompose.AsGiven {
		mean = &n.mean
	}
	block := n.weigh(matrix.Convert[float64](b), n.unit)
	if err := n.session.gram(ctx, block, block, mean, vec.Single[W]()); err != nil {
		return err
	}
	return linalg.Copy(ctx, dst, n.weigh(block, n.unit))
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
// round away. The plain rows have the same Gram matrix as those and one more row, √n·mean.
func (p *problem) extract(ctx context.Context, basis *matrix.Dense[float64], parts *tsvd.Parts[float64]) error {
	weighted, root := p.weigh(basis.Clone(), 1), math.Sqrt(float64(parts.Samples))
	centered, err := p.session.triangle(ctx, weighted, p.mean.file)
	if err != nil {
		return err
	}
	last := matrix.New[float64](1, basis.Cols())
	if p.scaling == decompose.AsGiven {
		if err := linalg.Gemm(ctx, false, false, root, rowOf(p.columns.Mean()), weighted, 0, last); err != nil {
			return err
		}
	}
	triangle, err := linalg.Triangle(ctx, stack(last, centered))
	if err != nil {
		return err
	}
	values, rotation, err := linalg.GradedSVD(ctx, triangle)
	if err != nil {
		return err
	}
	rotation = linalg.Columns(rotation, 0, p.Components)
	if parts.Vectors, err = linalg.Rotate(ctx, basis, rotation); err != nil {
		return err
	}
	spread := linalg.Small(centered, rotation)
	for c := range p.Components {
		parts.Deviations = append(parts.Deviations, floats.Norm(spread.Col(c), 2)/root)
	}
	parts.SingularValues = values[:p.Components]
	return nil
}

func rowOf(values []float64) *matrix.Dense[float64] {
	row := matrix.New[float64](1, len(values))
	copy(row.Row(0), values)
	return row
}
