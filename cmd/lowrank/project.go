package main

import (
	"cmp"
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/matrix"
)

type projectFlags struct {
	config     randproj.Config
	distortion bool
}

func (s *session) project() *cobra.Command {
	return fitCommand(s, method[projectFlags]{
		name: "project", short: "Random projection, which keeps distances whatever the data",
		example: `  lowrank project weights.npz -k 1000 --distortion -o projected.npy`,
		reads:   numbers, streams: true, scatters: true, basis: true,
		components: "output columns (default the Johnson-Lindenstrauss bound for the rows and --eps)",
		declare:    (*projectFlags).declare, prepare: (*projectFlags).prepare,
		fit32: fitProjection[float32], fit64: fitProjection[float64],
	})
}

func (o *projectFlags) declare(f option.Set) {
	c := &o.config
	f.Enum(&c.Distribution, "kind", "the random matrix", "sparse", "gaussian").For("Distribution")
	f.Float(&c.Eps, option.Fraction, "eps", "the share by which squared distances may change (default 0.1)").For("Eps")
	f.Float(&c.Density, option.Share, "density", "the share of a sparse matrix that is not zero, as in scikit-learn (default √k entries for each column)").For("Density")
	f.Bool(&o.distortion, "distortion", "report how well the distances among 500 of the rows were kept")
}

func (o *projectFlags) prepare(s *session, shared *fitFlags) error {
	o.config.Components, o.config.Seed = shared.k, shared.seed
	f := s.flags(methodFlags)
	return s.usage(f.OneOf("components", "eps"), f.OneOf("standardize", "distortion"),
		f.Only(o.config.Distribution == randproj.Sparse, "is for --kind sparse", "density"))
}

func fitProjection[T matrix.Float](ctx context.Context, j *job[T], o *projectFlags) (err error) {
	rows, cols := j.x.Dims()
	k := j.k
	if k == 0 {
		if k, err = randproj.MinComponents(rows, cmp.Or(o.config.Eps, 0.1)); err != nil {
			return err
		}
	}
	if j.k != 0 || k <= cols { // or else the fit says what is wrong
		need := projectionBytes[T](cols, k, o.config)
		if j.basis != "" {
			need *= 2
		}
		if err := j.reserve(ctx, need, 0, "lower -k, or use --kind sparse"); err != nil {
			return err
		}
	}
	x := j.x
	if err := j.fit(ctx, pipeline.Use(randproj.Fit[T], o.config), k); err != nil || !o.distortion {
		return err
	}
	m, _ := pipeline.Find[*randproj.Model[T]](j.fitted.Model)
	return firstBlock(ctx, x, func(block matrix.Matrix[T]) error {
		d, err := m.Distortion(ctx, block, 0)
		j.details = func(r *report.Report) {
			r.Set("distortion", d)
			r.Fact("distances", "%.3f to %.3f times the original, %.3f ± %.3f over %s",
				d.MinRatio, d.MaxRatio, d.MeanRatio, d.RatioDeviation, report.Of(d.Pairs, "pair"))
		}
		return err
	})
}

// projectionBytes returns about the memory that drawing the matrix takes.
func projectionBytes[T matrix.Float](cols, k int, c randproj.Config) int64 {
	perColumn := math.Ceil(math.Sqrt(float64(k)))
	if c.Density != 0 {
		perColumn = math.Ceil(c.Density * float64(k))
	}
	if c.Distribution == randproj.Gaussian || c.Density >= 0.25 {
		return denseBytes[T](cols, k+8)
	}
	return 3 * denseBytes[float64](cols, int(perColumn)+1)
}

func (v *view[T]) showProjection(m *randproj.Model[T]) {
	v.title, v.solver, v.prefix = "Random projection", m.Distribution().String(), "rp"
	v.basis = func(ctx context.Context) (matrix.Source[T], error) {
		if m.KeepsSparse() {
			return m.SparseComponents(ctx)
		}
		return m.Components(), nil
	}
	v.details = func(*report.Report) {}
	v.figure = v.scoresOnly("Component", nil)
}
