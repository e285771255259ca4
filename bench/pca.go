package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// reduction describes a row that fits a scaler, a PCA or an LDA and transforms its input.
type reduction struct {
	input      string
	rows, cols int // use only this corner; 0 means all
	single     bool
	k          int
	solver     solver.Solver
	ledoitWolf bool
	must, goal float64
}

func init() {
	const fashion = "fashion.npy"
	add(
		reduction{input: fashion, must: 3}.scale("scale/fashion"),
		reduction{input: fashion, k: 50, must: 1.6, goal: 2.2}.pca("pca/auto"),
		reduction{input: fashion, rows: 60_000, cols: 768, k: 128, single: true, must: 1.2, goal: 2}.pca("pca/float32"),
		reduction{input: fashion, k: 50, solver: solver.Randomized, must: 1.3, goal: 2}.pca("pca/randomized"),
		reduction{input: fashion, k: 50, solver: solver.Full, must: 1.5, goal: 3}.pca("pca/full"),
		reduction{input: fashion, k: 50, solver: solver.Incremental, must: 5, goal: 10}.pca("pca/incremental"),
		reduction{input: "gcide.npz", k: 50, must: 3, goal: 6}.pca("pca/sparse"),
		reduction{input: fashion, must: 5, goal: 10}.lda("lda/fashion"),
	)
	sweep := func(method string, build func(reduction, string) row, cases ...reduction) {
		for _, input := range []string{"iris.npy", "wine.npy", "digits.npy"} {
			cases = append(cases, reduction{input: input, k: map[string]int{"pca": 2}[method], must: 2, goal: 10})
		}
		for _, c := range cases {
			name := strings.NewReplacer(".npy", "", ".npz", "", ", ", "-", "k=", "", " ", "-").Replace(c.String())
			add(build(c, "sweep/"+method+"/"+strings.ToLower(name)))
		}
	}
	sweep("scale", reduction.scale,
		reduction{input: fashion, single: true}, reduction{input: "tall.npy"}, reduction{input: "wide.npy"}, reduction{input: "gcide.npz"},
		reduction{input: "very-sparse.npz", single: true})
	sweep("pca", reduction.pca,
		reduction{input: fashion, k: 50, single: true}, reduction{input: fashion},
		reduction{input: "vectors.npy", k: 10}, reduction{input: "tall.npy", k: 5}, reduction{input: "wide.npy", k: 20},
		reduction{input: "square.npy", k: 20}, reduction{input: "foldoc.npz", k: 20}, reduction{input: "wine.npy"}, reduction{input: "digits.npy"},
		reduction{input: "square.npy", rows: 499, cols: 503}, reduction{input: "square.npy", rows: 499, cols: 503, single: true},
		reduction{input: "square.npy", rows: 1201, cols: 601, k: 10, single: true}, reduction{input: "tall.npy", rows: 500009, cols: 3, k: 2, single: true},
		reduction{input: "square.npy", rows: 1067, cols: 2003, k: 8, single: true}, reduction{input: "square.npy", rows: 792, cols: 353, k: 28})
	sweep("lda", reduction.lda,
		reduction{input: fashion, single: true}, reduction{input: fashion, ledoitWolf: true},
		reduction{input: fashion, rows: 701, cols: 784})
}

func (c reduction) String() string {
	words := []string{c.input}
	for _, option := range []struct {
		set  bool
		word string
	}{
		{c.rows > 0, fmt.Sprintf("%d by %d", c.rows, c.cols)}, {c.k > 0, fmt.Sprint("k=", c.k)}, {c.solver != solver.Auto, c.solver.String()},
		{c.ledoitWolf, "Ledoit-Wolf"}, {c.single, "float32"},
	} {
		if option.set {
			words = append(words, option.word)
		}
	}
	return strings.Join(words, ", ")
}

func (c reduction) row(name, job, function string, double, single func(*trial, reduction) []float64) row {
	r := row{
		Name: name, Job: job + c.String(), Input: c.input, Rows: c.rows, K: c.k, Float32: c.single, Tolerance: 1e-9,
		Args:  map[string]any{"solver": c.solver.String(), "roots": c.roots(), "ledoit_wolf": c.ledoitWolf},
		Peers: []peer{{Func: "pca." + function, Must: c.must, Goal: c.goal}},
		Run:   func(t *trial) []float64 { return double(t, c) },
	}
	if c.cols > 0 {
		r.Args["cols"] = c.cols
	}
	if c.single {
		r.Tolerance, r.Run = 1e-4, func(t *trial) []float64 { return single(t, c) }
	}
	return r
}

func (c reduction) scale(name string) row {
	return c.row(name, "Scale ", "scale", runScaler[float64], runScaler[float32])
}

func (c reduction) lda(name string) row {
	return c.row(name, "LDA of ", "lda", runLDA[float64], runLDA[float32])
}

func (c reduction) pca(name string) row {
	r := c.row(name, "PCA of ", "pca", runPCA[float64], runPCA[float32])
	if c.k > 0 {
		r.Error = relativeError
	}
	switch {
	case c.solver == solver.Randomized:
		r.Tolerance = 1e-6
	case strings.HasSuffix(c.input, ".npz"):
		r.Tolerance = 1e-3
	case c.input == "square.npy" && c.rows == 0: // both sides iterate
		r.Reference, r.Tolerance = "pca.exact", 1e-3
	default:
		r.Reference = "pca.exact"
	}
	return r
}

// roots reports whether both sides take the root of each value, so that pixels are no longer whole numbers.
func (c reduction) roots() bool { return c.input == "fashion.npy" }

func loadReduced[T matrix.Float](t *trial, c reduction) matrix.Matrix[T] {
	loaded := load[T](t)
	if c.cols > 0 {
		loaded = loaded.(*matrix.Dense[T]).Slice(0, c.rows, 0, c.cols).Clone()
	}
	if !c.roots() {
		return loaded
	}
	x := loaded.(*matrix.Dense[T])
	for i := range x.Rows() {
		for j, v := range x.Row(i) {
			x.Set(i, j, T(math.Sqrt(float64(v))))
		}
	}
	return x
}

func runScaler[T matrix.Float](t *trial, c reduction) []float64 {
	x := loadReduced[T](t, c)
	csr, isSparse := x.(*sparse.CSR[T])
	scales := timed(t, func() (*scale.Model[T], error) {
		m := must(scale.Fit(t.ctx, x, scale.Config{NoMean: isSparse}))
		if isSparse {
			_, err := m.TransformSparse(t.ctx, csr)
			return m, err
		}
		_, err := m.Transform(t.ctx, x)
		return m, err
	}).Scale()
	return scales[:min(len(scales), 1000)]
}

func runPCA[T matrix.Float](t *trial, c reduction) []float64 {
	x := loadReduced[T](t, c)
	return timed(t, func() (*pca.Model[T], error) {
		m := must(pca.Fit(t.ctx, x, pca.Config{Components: c.k, Solver: c.solver}))
		_, err := m.Transform(t.ctx, x)
		return m, err
	}).SingularValues()
}

func runLDA[T matrix.Float](t *trial, c reduction) []float64 {
	x, y := loadReduced[T](t, c), t.labels()
	model := timed(t, func() (*lda.Model[T], error) {
		m := must(lda.Fit(t.ctx, x, y, lda.Config{LedoitWolf: c.ledoitWolf}))
		_, err := m.Transform(t.ctx, x)
		return m, err
	})
	if c.ledoitWolf { // scikit-learn's ratios are then shares of a sum that can be negative
		return firstRows(must(model.Probabilities(t.ctx, x.RowRange(0, 100))), 100)
	}
	return model.ExplainedVarianceRatio()
}
