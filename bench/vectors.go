package main

import (
	"fmt"

	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

const (
	embeddingRows = 117_659
	embedded      = "embeddings.npy"
	isotropic     = "isotropic.npy"
)

// indexRow times an index of all but the input's last rows, which are the queries. One at
// a time they come in turn, so that no path is learnt. Neither side's time includes building.
func indexRow(name string, p pairs, m pairwise.Metric, batch bool, faiss peer) row {
	what := map[bool]string{false: "one query at a time", true: "a batch"}[batch]
	faiss.Name, faiss.Func = "faiss flat", "flat.search"
	r := p.row(name, fmt.Sprintf("Index search by %v, %s", m, what), []peer{faiss}, map[string]any{"metric": m, "batch": batch})
	r.K, r.Tolerance = 10, 1e-5
	r.Run = func(t *trial) (similarities []float64) {
		x, y := loadPairs[float32](t, p)
		index, queries, next := must(pairwise.NewIndexBy(t.ctx, x.(*matrix.Dense[float32]), m)), y.(*matrix.Dense[float32]), 0
		if batch {
			search := func() ([][]pairwise.Match, error) { return index.SearchBatch(t.ctx, queries, t.K, nil) }
			must(search()) // the first batch completes the index
			for _, matches := range timed(t, search) {
				similarities = append(similarities, matches[t.K-1].Similarity)
			}
			return similarities
		}
		timed(t, func() ([]pairwise.Match, error) {
			next++
			return index.Search(t.ctx, queries.Row(next%p.queries), t.K)
		})
		for _, match := range must(index.Search(t.ctx, queries.Row(0), t.K)) {
			similarities = append(similarities, match.Similarity)
		}
		return similarities
	}
	return r
}

// joinRow's answer is the number of pairs and the sum of their cosines.
func joinRow[T matrix.Float](name, input string, threshold float64, other peer) row {
	_, single := any(T(0)).(float32)
	return row{
		Name: name, Job: fmt.Sprintf("All pairs of %s above %g", input, threshold), Input: input, Float32: single,
		Args: map[string]any{"threshold": threshold}, Peers: []peer{other}, Error: relativeError, Tolerance: 1e-9,
		Run: func(t *trial) []float64 {
			x := load[T](t)
			return timed(t, func() ([]float64, error) {
				answer := make([]float64, 2)
				return answer, pairwise.Pairs(t.ctx, x, threshold, func(_, _ int, cosine float64) error {
					answer[0], answer[1] = answer[0]+1, answer[1]+cosine
					return nil
				})
			})
		},
	}
}

// clusterRow's answer is the inertia. With iterations, both sides stop after so many.
func clusterRow[T matrix.Float](name, input string, k, iterations int, peers ...peer) row {
	_, single := any(T(0)).(float32)
	r := row{
		Name: name, Job: fmt.Sprintf("k-means of %s, k = %d", input, k), Input: input, K: k, Float32: single,
		Args: map[string]any{"iterations": iterations}, Peers: peers, Error: excessError, Tolerance: 0.003,
		Run: func(t *trial) []float64 {
			x, config := load[T](t), kmeans.Config{Clusters: k, MaxIterations: iterations}
			return []float64{timed(t, func() (*kmeans.Model[T], error) { return kmeans.Fit(t.ctx, x, config) }).Inertia()}
		},
	}
	if iterations > 0 {
		r.Job += fmt.Sprintf(", %d iterations", iterations)
	}
	return r
}

func init() {
	held := func(input string, queries int) pairs {
		return pairs{input: input, rows: embeddingRows - queries, queries: queries, single: true}
	}
	product := func(must, goal float64) peer {
		return peer{Name: "half of numpy's product", Func: "vectors.half_product", Must: must, Goal: goal}
	}
	topn := peer{Name: "sparse_dot_topn", Func: "vectors.topn", Environment: "topn", Must: 2, Goal: 5}
	sklearn := func(must, goal float64) peer { return peer{Func: "vectors.kmeans", Must: must, Goal: goal} }
	faiss := func(must, goal float64) peer { return peer{Name: "faiss", Func: "flat.kmeans", Must: must, Goal: goal} }
	add(
		indexRow("pairwise/index", pairs{input: "vectors.npy", rows: 126_200, queries: 40, single: true}, pairwise.Cosine, false, peer{Must: 1.5, Goal: 4}),
		indexRow("vectors/query", held(embedded, 1000), pairwise.Cosine, false, peer{Must: 4, Goal: 10}),
		indexRow("vectors/batch", held(embedded, 1000), pairwise.Cosine, true, peer{Must: 3, Goal: 6}),
		joinRow[float32]("vectors/pairs", embedded, 0.9, product(3, 10)),
		joinRow[float64]("vectors/pairs-tfidf", "wordnet.npz", 0.8, topn),
		clusterRow[float32]("vectors/kmeans", embedded, 200, 0, sklearn(2, 5), faiss(1, 2)),

		indexRow("vectors/flat/query", held(isotropic, 1000), pairwise.Cosine, false, peer{Must: 1}),
		indexRow("vectors/flat/batch", held(isotropic, 1000), pairwise.Cosine, true, peer{Must: 1}),
		joinRow[float32]("vectors/flat/pairs", isotropic, 0.9, product(1, 0)),
		clusterRow[float32]("vectors/flat/kmeans", isotropic, 200, 0, sklearn(1, 0), faiss(1, 0)),

		joinRow[float64]("sweep/pairs/foldoc", "foldoc.npz", 0.3, peer{Name: topn.Name, Func: topn.Func, Environment: topn.Environment, Must: 1}),
		clusterRow[float64]("sweep/kmeans/digits", "digits.npy", 10, 0, sklearn(1, 0)),
		clusterRow[float64]("sweep/kmeans/fashion", "fashion.npy", 10, 0, sklearn(1, 0)),
		clusterRow[float64]("sweep/kmeans/tall", "tall.npy", 8, 20, sklearn(1, 0)),
		clusterRow[float64]("sweep/kmeans/foldoc", "foldoc.npz", 20, 0, sklearn(1, 0)),
	)
	for _, m := range []pairwise.Metric{pairwise.Euclidean, pairwise.Dot} {
		add(indexRow("sweep/index/query-"+m.String(), held(embedded, 100), m, false, peer{Must: 1}),
			indexRow("sweep/index/batch-"+m.String(), held(embedded, 100), m, true, peer{Must: 1}))
	}
}
