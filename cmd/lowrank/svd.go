package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/randomized"
)

func (s *session) svd() *cobra.Command {
	return fitCommand(s, method[svdFlags]{
		name: "svd", short: "Truncated singular value decomposition, without centring",
		example: `  lowrank svd weights.npz -k 100 -o scores.npy --basis components.npy`,
		reads:   numbers, streams: true, scatters: true, basis: true, components: "components to keep (default 2; with --triplets up to 20, for recommending)",
		declare: func(o *svdFlags, f option.Set) { o.declare(f) }, prepare: (*svdFlags).prepare,
		fit32: fitSVD[float32], fit64: fitSVD[float64],
	})
}

// svdFlags is the flags of every method that rests on an SVD.
type svdFlags struct{ config tsvd.Config }

func (o *svdFlags) declare(f option.Set, moreSolvers ...string) {
	c := &o.config
	f.Enum(&c.Solver, "solver", "how to find the components", append([]string{"auto", "randomized", "lanczos", "full"}, moreSolvers...)...).For("Solver")
	f.Float(&c.Tolerance, option.Fraction, "tol", "relative error allowed in each singular value (default 0.001 for auto, 1e-10 for lanczos)").For("Tolerance")
	f.Int(&c.Iterations, 0, "iterations", "power iterations of the randomized solver, which it implies (default as in scikit-learn)").For("Iterations")
	f.Int(&c.Oversamples, 0, "oversamples", "extra vectors of the randomized solver, which it implies (default 10)").For("Oversamples")
}

// resolve fills in what the flags imply.
func (o *svdFlags) resolve(s *session, shared *fitFlags) {
	c, f := &o.config, s.flags(methodFlags)
	c.Components, c.Seed = shared.k, shared.seed
	for name, count := range map[string]*int{"iterations": &c.Iterations, "oversamples": &c.Oversamples} {
		if f.Given(name) {
			*count = cmp.Or(*count, randomized.None)
		}
	}
	if f.Given("iterations", "oversamples") && !f.Given("solver") {
		c.Solver = solver.Randomized
	}
}

func (o *svdFlags) prepare(s *session, shared *fitFlags) error {
	o.resolve(s, shared)
	return s.usage(o.config.Check())
}

// planeOrLess returns the usual default of two components, or what the data allows.
func planeOrLess(rows, cols int) int { return min(2, rows, cols) }

func fitSVD[T matrix.Float](ctx context.Context, j *job[T], o *svdFlags) error {
	rows, cols := j.x.Dims()
	config := o.config
	j.warnOfFull(config.Solver, rows, cols)
	config.Components = cmp.Or(j.k, planeOrLess(rows, cols))
	if j.k == 0 && j.in.file.Triplets() { // too many would reproduce the gaps, and so recommend nothing
		config.Components = min(20, max(config.Components, min(rows, cols)/10))
	}
	return j.fitWithin(ctx, tsvd.StreamMemory[T](rows, cols, config), config.Components, func(memory int64) pipeline.Step[T] {
		config.Memory = memory
		return pipeline.UseFused(tsvd.Fit[T], tsvd.FitTransform[T], config)
	})
}

// warnOfFull tells of a dense decomposition that will take long with no progress to show.
func (s *session) warnOfFull(chosen solver.Solver, rows, cols int) {
	if chosen == solver.Full && float64(rows)*float64(cols)*float64(min(rows, cols)) > 1e12 {
		s.notice("--solver full on %s may take many minutes; lanczos is as exact, and far faster for few components", describeShape(rows, cols))
	}
}

// spectrum is a model with singular values.
type spectrum interface {
	SingularValues() []float64
	ExplainedVariance() []float64
	ExplainedVarianceRatio() []float64
	Residual() float64
}

func reportSpectrum(r *report.Report, m spectrum) {
	r.Set("singular_values", m.SingularValues())
	r.Set("explained_variance", m.ExplainedVariance())
	r.Set("explained_variance_ratio", m.ExplainedVarianceRatio())
	r.Set("residual", m.Residual())
	if m.Residual() != 0 {
		r.Fact("residual", "%.2g", m.Residual())
	}
	r.Numbers("singular value", m.SingularValues())
	r.Shares("variance", m.ExplainedVarianceRatio())
}

func (v *view[T]) showSVD(m *tsvd.Model[T]) {
	v.title, v.solver, v.prefix = "Truncated SVD", m.Solver().String(), "sv"
	v.basis = denseBasis(m.Components)
	v.details = func(r *report.Report) {
		reportSpectrum(r, m)
		v.reportTop(r, m.TopColumns(topCount))
	}
	v.figure = v.scoresAndScree("Component", m.ExplainedVarianceRatio())
	if v.Vectorizer() != nil {
		v.title = "LSA"
		v.figure = func(ctx context.Context, z matrix.Source[T], in *input) (figure, error) {
			scores, err := v.scores(ctx, z, in, "Component", m.ExplainedVarianceRatio())
			if err != nil {
				return nil, err
			}
			weight := func(c, j int) float64 { return float64(m.Weight(c, j)) }
			return grid("", 2, append([]figure{scores}, v.componentBars("Component", v.bothEnds(weight), weight)...)), nil
		}
	}
}
