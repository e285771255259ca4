package main

import (
	"fmt"
	"strings"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// pairs is a job that compares an input's first rows with themselves or, if there
// are queries, so many of its next rows with them.
type pairs struct {
	input         string
	rows, queries int
	cols          int // keep only the first columns; 0 means all
	single        bool
	divisor       float64 // turns whole numbers into fractions
}

func (p pairs) row(name, what string, peers []peer, args map[string]any) row {
	args["queries"], args["cols"], args["divisor"] = p.queries, p.cols, p.divisor
	r := row{Name: name, Input: p.input, Rows: p.rows + p.queries, Float32: p.single, Args: args, Peers: peers, Tolerance: 1e-7}
	r.Job = fmt.Sprintf("%s, %d rows of %s with themselves", what, p.rows, p.input)
	if p.queries > 0 {
		r.Job = fmt.Sprintf("%s, %d against %d rows of %s", what, p.queries, p.rows, p.input)
	}
	if p.cols > 0 {
		r.Job += fmt.Sprintf(", %d columns", p.cols)
	}
	if p.divisor > 0 {
		r.Job += fmt.Sprintf(", divided by %g", p.divisor)
	}
	if p.single {
		r.Job, r.Tolerance = r.Job+", float32", 2e-3 // the peers lose the digits of near pairs
	}
	return r
}

func loadPairs[T matrix.Float](t *trial, p pairs) (rows, queries matrix.Matrix[T]) {
	all := load[T](t)
	if dense, ok := all.(*matrix.Dense[T]); ok && p.cols > 0 {
		all = dense.Slice(0, dense.Rows(), 0, p.cols).Clone()
	}
	if p.divisor > 0 {
		data := linalg.Raw(all.(*matrix.Dense[T])).Data
		for i := range data {
			data[i] /= T(p.divisor)
		}
	}
	if p.queries > 0 {
		queries = all.RowRange(p.rows, p.rows+p.queries)
	}
	return all.RowRange(0, p.rows), queries
}

func inPrecision(single bool, narrow, wide func(*trial) []float64) func(*trial) []float64 {
	if single {
		return narrow
	}
	return wide
}

func (p pairs) matrix(name string, m pairwise.Measure, peers ...peer) row {
	key, what := "metric", fmt.Sprint(m)
	if kernel, ok := m.(pairwise.Kernel); ok {
		key, what = "kernel", kernel.Kind.String()
	}
	r := p.row(name, what+" "+key, peers, map[string]any{key: what})
	r.Run = inPrecision(p.single, allPairs[float32](p, m), allPairs[float64](p, m))
	return r
}

func allPairs[T matrix.Float](p pairs, m pairwise.Measure) func(*trial) []float64 {
	return func(t *trial) []float64 {
		y, x := loadPairs[T](t, p)
		if x == nil {
			x, y = y, nil
		}
		all := timed(t, func() (*matrix.Dense[T], error) { return pairwise.Matrix(t.ctx, x, y, m) })
		return convert[float64](all.Row(all.Rows() - 1)[:100])
	}
}

func (p pairs) nearest(name string, m pairwise.Metric, peers ...peer) row {
	return p.kNearest(name, 10, m, peers...)
}

func (p pairs) kNearest(name string, k int, m pairwise.Metric, peers ...peer) row {
	r := p.row(name, fmt.Sprintf("%d nearest, %s", k, m), peers, map[string]any{"metric": m})
	r.K, r.Run = k, inPrecision(p.single, nearestRows[float32](p, m), nearestRows[float64](p, m))
	return r
}

func nearestRows[T matrix.Float](p pairs, m pairwise.Metric) func(*trial) []float64 {
	return func(t *trial) (farthest []float64) {
		x, queries := loadPairs[T](t, p)
		for _, found := range timed(t, func() ([][]pairwise.Neighbor[T], error) { return pairwise.Nearest(t.ctx, x, queries, t.K, m) }) {
			farthest = append(farthest, float64(found[t.K-1].Distance))
		}
		return farthest
	}
}

func init() {
	all := func(must, goal float64) peer { return peer{Func: "pairwise.matrix", Must: must, Goal: goal} }
	brute := func(must, goal float64) peer { return peer{Func: "pairwise.nearest", Must: must, Goal: goal} }
	faissAll, faissNearest := peer{Name: "faiss", Func: "flat.matrix"}, peer{Name: "faiss flat", Func: "flat.nearest"}
	rbf, cosine := pairwise.Kernel{Kind: pairwise.RBF}, pairwise.Kernel{Kind: pairwise.CosineSimilarity}
	vectors := func(rows, queries int, single bool) pairs {
		return pairs{input: "vectors.npy", rows: rows, queries: queries, single: single}
	}
	fashion := func(rows, queries int) pairs { return pairs{input: "fashion.npy", rows: rows, queries: queries} }

	add(
		pairs{input: "fashion.npy", rows: 10_000, divisor: 255}.matrix("pairwise/euclidean-fashion", pairwise.Euclidean, all(1.4, 1.6)),
		vectors(10_000, 10_000, false).matrix("pairwise/euclidean-vectors", pairwise.Euclidean, all(2, 0)),
		vectors(10_000, 10_000, true).matrix("pairwise/sqeuclidean-float32", pairwise.SquaredEuclidean, all(2, 0), faissAll),
		vectors(10_000, 10_000, false).matrix("pairwise/rbf", rbf, all(3, 0)),
		fashion(3000, 3000).matrix("pairwise/manhattan", pairwise.Manhattan, all(5, 8)),
		pairs{input: "gcide.npz", rows: 10_000, queries: 10_000}.matrix("pairwise/sparse-cosine", pairwise.Cosine, all(3, 6)),
		pairs{input: "gcide.npz", rows: 10_000, queries: 10_000}.matrix("pairwise/sparse-similarity", cosine, all(3, 6)),
		vectors(124_240, 2000, false).nearest("pairwise/nearest", pairwise.Euclidean, brute(2, 3)),
		vectors(124_240, 2000, true).nearest("pairwise/nearest-float32", pairwise.Euclidean, brute(2, 3), faissNearest),
	)

	narrow, wide := pairs{input: "tall.npy", rows: 5000, cols: 3}, pairs{input: "wide.npy", rows: 301, cols: 5000}
	foldoc, iris := pairs{input: "foldoc.npz", rows: 3000}, pairs{input: "iris.npy", rows: 150}
	for _, c := range []struct {
		name string
		pairs
		measures []pairwise.Measure
	}{
		{"3-columns", narrow, []pairwise.Measure{pairwise.Euclidean, pairwise.Manhattan}},
		{"5000-columns", wide, []pairwise.Measure{pairwise.Euclidean, pairwise.Chebyshev}},
		{"one-query", vectors(126_239, 1, false), []pairwise.Measure{pairwise.Euclidean, pairwise.Cosine}},
		{"one-query-narrow", pairs{input: "tall.npy", rows: 1_000_000, queries: 1, cols: 3}, []pairwise.Measure{pairwise.Euclidean}},
		{"one-query-sparse", pairs{input: "gcide.npz", rows: 126_239, queries: 1}, []pairwise.Measure{pairwise.Cosine}},
		{"foldoc", foldoc, []pairwise.Measure{pairwise.Euclidean, pairwise.Manhattan}},
		{"linux-doc", pairs{input: "linux-doc.npz", rows: 301}, []pairwise.Measure{pairwise.Euclidean}},
		{"wordnet-float32", pairs{input: "wordnet.npz", rows: 3001, single: true}, []pairwise.Measure{cosine}},
		{"very-sparse", pairs{input: "very-sparse.npz", rows: 3001}, []pairwise.Measure{pairwise.Euclidean}},
		{"wide-float32", pairs{input: "wide.npy", rows: 301, single: true}, []pairwise.Measure{pairwise.Kernel{}}},
		{"fashion-float32", pairs{input: "fashion.npy", rows: 3000, single: true, divisor: 255}, []pairwise.Measure{pairwise.Euclidean, pairwise.Cosine}},
		{"square", pairs{input: "square.npy", rows: 1999}, []pairwise.Measure{pairwise.Kernel{}}},
		{"vectors", vectors(3001, 2999, false), []pairwise.Measure{pairwise.Kernel{Kind: pairwise.Sigmoid}, pairwise.Kernel{Kind: pairwise.Polynomial}}},
		{"digits", pairs{input: "digits.npy", rows: 1797}, []pairwise.Measure{pairwise.Euclidean}},
		{"iris", iris, []pairwise.Measure{pairwise.Euclidean, rbf}},
	} {
		for _, m := range c.measures {
			r := c.matrix("", m, all(1, 0))
			r.Name = "sweep/pairwise/" + c.name + "/" + strings.Fields(r.Job)[0]
			add(r)
		}
	}
	add(
		pairs{input: "tall.npy", rows: 100_000, queries: 2000, cols: 3}.nearest("sweep/nearest/3-columns", pairwise.Euclidean, brute(1, 0)),
		pairs{input: "vectors.npy", rows: 100_000, cols: 2}.nearest("sweep/nearest/2-columns", pairwise.Euclidean, brute(1, 0)),
		pairs{input: "tall.npy", rows: 140_000, queries: 2000, cols: 10}.nearest("sweep/nearest/10-columns", pairwise.Euclidean, brute(1, 0)),
		vectors(126_239, 1, false).nearest("sweep/nearest/one-query", pairwise.Euclidean, brute(1, 0)),
		fashion(20_000, 500).nearest("sweep/nearest/fashion", pairwise.Cosine, brute(1, 0)),
		pairs{input: "wordnet.npz", rows: 100_000, queries: 500}.nearest("sweep/nearest/wordnet", pairwise.Cosine, brute(1, 0)),
		vectors(5001, 1000, true).kNearest("sweep/nearest/300", 300, pairwise.Euclidean, brute(1, 0)),
		iris.nearest("sweep/nearest/iris", pairwise.Euclidean, brute(2, 10)),
	)
}
