package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/matrix"
)

// pcaComponents bounds the default, since all components of wide data cost too much.
const pcaComponents = 100

type pcaFlags struct {
	svd    svdFlags
	config pca.Config

	loadings string
	outliers int
	biplot   bool
}

func (s *session) pca() *cobra.Command {
	return fitCommand(s, method[pcaFlags]{
		name: "pca", short: "Principal component analysis",
		example: `  lowrank pca wine.csv -k 2 --standardize --label class -o scores.csv --plot scores.png
  lowrank pca @digits --variance 0.9 --model digits.lowrank`,
		reads: numbers, streams: true, scatters: true, basis: true, components: "components to keep (default all, up to 100)",
		declare: (*pcaFlags).declare, prepare: (*pcaFlags).prepare,
		fit32: fitPCA[float32], fit64: fitPCA[float64],
	})
}

func (o *pcaFlags) declare(f option.Set) {
	c := &o.config
	f.Float(&c.Variance, option.Fraction, "variance", "keep the fewest components that explain this share of the variance, such as 0.9").For("Variance")
	f.Enum(&c.Rule, "rule", "let the eigenvalues decide how many to keep (default no rule)", "kaiser", "mle").For("Rule")
	f.Bool(&c.Whiten, "whiten", "scale each output column to unit variance").For("Whiten")
	o.svd.declare(f, "covariance", "incremental")
	f.Int(&c.BatchSize, 1, "batch-size", "rows in one update of the incremental solver, which it implies").For("BatchSize")
	f = f.Under(outputFlags)
	f.String(&o.loadings, "loadings", "write each column's signed loadings to `FILE`; under --standardize they are correlations")
	f.Int(&o.outliers, 1, "outliers", "list the N rows that the model fits worst")
	f.Bool(&o.biplot, "biplot", "draw the columns as arrows among the rows (default for up to 30 named columns)")
}

func (o *pcaFlags) prepare(s *session, shared *fitFlags) error {
	o.svd.resolve(s, shared)
	c, svd, f := &o.config, o.svd.config, s.flags(methodFlags)
	c.Components, c.Solver, c.Seed = svd.Components, svd.Solver, svd.Seed
	c.Tolerance, c.Iterations, c.Oversamples = svd.Tolerance, svd.Iterations, svd.Oversamples
	if f.Given("batch-size") && !f.Given("solver") {
		c.Solver = solver.Incremental
	}
	shared.otherOutputs = []target{matrixFile("--loadings", o.loadings)}
	return s.usage(f.OneOf("components", "variance", "rule"), f.Only(shared.plot.path != "", "is for --plot", "biplot"), c.Check())
}

func fitPCA[T matrix.Float](ctx context.Context, j *job[T], o *pcaFlags) error {
	rows, cols := j.x.Dims()
	config := o.config
	j.warnOfFull(config.Solver, rows, cols)
	k := min(rows, cols)
	if config.Variance == 0 && config.Rule == pca.NoRule {
		k = cmp.Or(j.k, min(k, pcaComponents))
		config.Components = k
	}
	if o.outliers > 0 {
		j.examine = func(x matrix.Source[T], steps *pipeline.Model[T]) error { return findOutliers(ctx, j, x, steps, o) }
	}
	err := j.fitWithin(ctx, pca.StreamMemory[T](rows, cols, config), k, func(memory int64) pipeline.Step[T] {
		config.Memory = memory
		return pipeline.Use(pca.Fit[T], config)
	})
	if err == nil {
		showLoadings(j, o)
	}
	return err
}

func (v *view[T]) showPCA(m *pca.Model[T]) {
	v.title, v.solver, v.prefix = "PCA", m.Solver().String(), "pc"
	v.basis = denseBasis(m.Components)
	v.details = func(r *report.Report) {
		reportSpectrum(r, m)
		r.Set("mean", m.Mean())
		r.Set("noise_variance", m.NoiseVariance())
		r.Fact("noise variance", "%s", report.Number(m.NoiseVariance()))
		components := m.Components()
		v.reportDominant(r, m, components.Row(0))
		v.reportSigned(r, components)
	}
	v.figure = v.scoresAndScree("PC", m.ExplainedVarianceRatio())
}
