package main

import (
	"fmt"
	"strings"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
)

// svdRow times a fit that also returns the scores, as every peer's does.
func svdRow(name, input string, k int, single bool, method solver.Solver, peers ...peer) row {
	r := row{
		Name: name, Job: fmt.Sprintf("SVD of %s, k=%d, %v", input, k, method),
		Input: input, K: k, Float32: single, Run: fitSVD[float64](method), Peers: peers, Error: relativeError,
		Tolerance: map[solver.Solver]float64{solver.Auto: 1e-3, solver.Lanczos: 1e-10, solver.Randomized: 1e-6, solver.Full: 1e-9}[method],
	}
	if single {
		r.Job, r.Run, r.Tolerance = r.Job+", float32", fitSVD[float32](method), max(r.Tolerance, 1e-4)
	}
	return r
}

func init() {
	propack := func(must, goal float64) peer {
		return peer{Name: "scipy PROPACK", Func: "svd.propack", Must: must, Goal: goal}
	}
	arpack := func(must, goal float64) peer {
		return peer{Name: "scikit-learn ARPACK", Func: "svd.arpack", Must: must, Goal: goal}
	}
	inR := func(name string) peer { return peer{Name: name, Func: "r." + strings.ToLower(name), Environment: "r"} }
	auto := svdRow("svd/auto", "gcide.npz", 100, false, solver.Auto, propack(7, 10), inR("irlba"), inR("RSpectra"))
	auto.Reference = "svd.exact"
	few := svdRow("svd/few", "gcide.npz", 10, false, solver.Lanczos, propack(1.1, 2))
	few.Job, few.Threads = few.Job+", one thread", 1
	add(
		auto, few,
		svdRow("svd/randomized", "gcide.npz", 100, false, solver.Randomized, peer{Func: "svd.randomized", Must: 6, Goal: 10}),
		svdRow("svd/randomized-float32", "gcide.npz", 100, true, solver.Randomized, peer{Func: "svd.randomized", Must: 6, Goal: 10}),
		svdRow("svd/lanczos", "gcide.npz", 100, false, solver.Lanczos, arpack(4, 6), propack(2.5, 4)),
		svdRow("sweep/svd/full/fashion", "fashion.npy", 50, false, solver.Full, peer{Name: "scipy gesdd", Func: "svd.full"}),
	)
	for _, c := range []struct {
		input  string
		k      int
		single bool
	}{
		{"gcide.npz", 10, false}, {"linux-doc.npz", 300, false}, {"linux-doc.npz", 2, true}, {"gcide.npz", 100, true},
		{"foldoc.npz", 100, false}, {"wordnet.npz", 37, false}, {"very-sparse.npz", 10, false},
		{"fashion.npy", 50, false}, {"tall.npy", 5, false}, {"wide.npy", 20, false}, {"square.npy", 20, false},
		{"digits.npy", 10, false}, {"iris.npy", 2, false},
	} {
		name := fmt.Sprintf("%s-%d", strings.Split(c.input, ".")[0], c.k)
		if c.single {
			name += "-float32"
		}
		for _, method := range []solver.Solver{solver.Auto, solver.Lanczos} {
			peers := []peer{{Name: "scipy's best", Func: "svd.best", Must: 1}}
			if method == solver.Lanczos && c.k <= 10 && strings.HasSuffix(c.input, ".npz") { // where PROPACK is hardest to beat
				peers = append(peers, arpack(1, 0))
			}
			add(svdRow(fmt.Sprintf("sweep/svd/%v/%s", method, name), c.input, c.k, c.single, method, peers...))
		}
		if c.input != "gcide.npz" {
			add(svdRow("sweep/svd/randomized/"+name, c.input, c.k, c.single, solver.Randomized, peer{Func: "svd.randomized"}))
		}
	}
}

func fitSVD[T matrix.Float](method solver.Solver) func(*trial) []float64 {
	return func(t *trial) []float64 {
		x := load[T](t)
		return timed(t, func() (*tsvd.Model[T], error) {
			model, _, err := tsvd.FitTransform(t.ctx, x, tsvd.Config{Components: t.K, Solver: method})
			return model, err
		}).SingularValues()
	}
}
