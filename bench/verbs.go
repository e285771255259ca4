package main

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// These rows time what a fitted model does: transform, one row, and the inverse.
func init() {
	for _, c := range []struct {
		method, input string
		rows, k       int
		single        bool
		verbs         []string
	}{
		{"scale", "vectors.npy", 50001, 0, false, []string{"transform", "row", "inverse"}},
		{"pca", "fashion.npy", 10001, 50, false, []string{"transform", "row", "inverse"}},
		{"pca", "vectors.npy", 50001, 2, true, []string{"transform", "row", "inverse"}},
		{"pca", "fashion.npy", 10001, 300, true, []string{"transform"}},
		{"pca", "tall.npy", 300007, 5, false, []string{"transform", "inverse"}},
		{"tsvd", "wide.npy", 101, 7, false, []string{"transform", "row", "inverse"}},
		{"project-sparse", "fashion.npy", 5003, 10, false, []string{"transform", "row", "inverse"}},
		{"tsvd", "foldoc.npz", 0, 30, false, []string{"transform"}},
		{"tsvd", "digits.npy", 0, 10, false, []string{"transform", "row", "inverse", "inverse-into"}},
		{"lda", "fashion.npy", 10001, 9, false, []string{"transform", "row"}},
		{"kpca", "vectors.npy", 3001, 5, false, []string{"transform", "row"}},
		{"project", "fashion.npy", 10001, 100, false, []string{"transform", "row", "inverse"}},
		{"nmf", "digits.npy", 0, 10, false, []string{"transform", "row", "inverse", "inverse-into"}},
		{"agglomerate", "fashion.npy", 10001, 32, false, []string{"transform", "row", "inverse"}},
	} {
		for _, verb := range c.verbs {
			r := row{
				Name:  fmt.Sprintf("sweep/%s/%s-%d", verb, c.method, c.k),
				Job:   fmt.Sprintf("%s%s, fitted to %s: %s", c.method, remark(c.k > 0, fmt.Sprint(", k=", c.k)), inputName(c.input, c.rows, c.single), verb),
				Input: c.input, Rows: c.rows, K: c.k, Float32: c.single, Args: map[string]any{"method": c.method, "verb": verb},
				Run: useModel[float64], Peers: []peer{{Func: "verbs.use"}}, Tolerance: 1e-6,
			}
			if c.single {
				r.Run, r.Tolerance = useModel[float32], 1e-2 // scikit-learn sums float32 covariances in float32
			}
			if c.method == "nmf" {
				r.Tolerance = 1e-2 // scikit-learn's transform stops short of the optimum
			}
			add(r)
		}
	}
}

func fitModel[T matrix.Float](t *trial, x matrix.Matrix[T]) (pipeline.Transformer[T], error) {
	switch t.Args["method"] {
	case "scale":
		return scale.Fit(t.ctx, x, scale.Config{})
	case "pca":
		return pca.Fit(t.ctx, x, pca.Config{Components: t.K, Solver: solver.Covariance})
	case "tsvd":
		return tsvd.Fit(t.ctx, x, tsvd.Config{Components: t.K, Solver: solver.Lanczos})
	case "lda":
		return lda.Fit(t.ctx, x, t.labels(), lda.Config{})
	case "kpca":
		return kpca.Fit(t.ctx, x, kpca.Config{Components: t.K, Kernel: pairwise.Kernel{Kind: pairwise.RBF}})
	case "project":
		return randproj.Fit(t.ctx, x, randproj.Config{Components: t.K, Distribution: randproj.Gaussian})
	case "project-sparse":
		_, cols := x.Dims()
		return randproj.Fit(t.ctx, x, randproj.Config{Components: t.K, Density: 1 / math.Sqrt(float64(cols))})
	case "nmf":
		return nmf.Fit(t.ctx, x, nmf.Config{Components: t.K, Solver: nmf.CoordinateDescent, Init: nmf.NNDSVDA, Iterations: 50})
	default:
		return agglo.Fit(t.ctx, x, agglo.Config{Components: t.K})
	}
}

// useModel answers with the magnitudes of the first row's result, since LDA's signs are arbitrary.
func useModel[T matrix.Float](t *trial) []float64 {
	x := load[T](t)
	model := must(fitModel(t, x))
	z := must(model.Transform(t.ctx, x))
	switch t.Args["verb"] {
	case "transform":
		z = timed(t, func() (*matrix.Dense[T], error) { return model.Transform(t.ctx, x) })
	case "row":
		first := convert[T](firstRows(x, 1))
		timed(t, func() (any, error) { return nil, model.TransformRow(z.Row(0), first) })
	default:
		inverter := model.(interface {
			Inverse(context.Context, *matrix.Dense[T]) (*matrix.Dense[T], error)
			InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error
		})
		scores := z
		invert := func() (*matrix.Dense[T], error) { return inverter.Inverse(t.ctx, scores) }
		if t.Args["verb"] == "inverse-into" { // scikit-learn has no such form, and allocates
			dst := must(invert())
			invert = func() (*matrix.Dense[T], error) { return dst, inverter.InverseInto(t.ctx, dst, scores) }
		}
		z = timed(t, invert)
	}
	answer := firstRows(z, 1)
	for i, v := range answer {
		answer[i] = math.Abs(v)
	}
	return answer
}
