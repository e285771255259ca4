package main

import (
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/sparse"
)

// Each side fits four fifths of MovieLens 100k and lists ten films for every user.
// The answer is the share of those that the user did not rate in the other fifth.
func init() {
	als := []peer{{Name: "implicit's ALS", Func: "recommend.als", Environment: "ratings"}}
	add(row{
		Name: "recommend/svd", Job: "Ten films for each user of MovieLens 100k, by an SVD with k=20", Input: "movielens.npz", K: 20,
		Run: func(t *trial) []float64 {
			return missRate(t, func(x *sparse.CSR[float64]) ([][]tsvd.Prediction, error) {
				return must(tsvd.Fit(t.ctx, x, tsvd.Config{Components: t.K})).Recommend(t.ctx, x, 10)
			})
		},
		Peers: als, Error: excessError, Tolerance: 0.03,
	}, row{
		Name: "recommend/nmf", Job: "The same by masked NMF with k=10, which also predicts the ratings", Input: "movielens.npz", K: 10, OnRequest: true,
		Run: func(t *trial) []float64 {
			return missRate(t, func(x *sparse.CSR[float64]) ([][]nmf.Prediction, error) {
				return must(nmf.Fit(t.ctx, x, nmf.Config{Components: t.K, Missing: nmf.EmptyMissing})).Recommend(t.ctx, x, 10)
			})
		},
		Peers: als, Error: excessError, Tolerance: 0.03,
	})
}

func missRate(t *trial, recommend func(known *sparse.CSR[float64]) ([][]nmf.Prediction, error)) []float64 {
	all := load[float64](t).(*sparse.CSR[float64]) // held-out ratings are negated
	var users, films []int
	var ratings []float64
	all.DoNonZero(func(user, film int, rating float64) {
		if rating > 0 {
			users, films, ratings = append(users, user), append(films, film), append(ratings, rating)
		}
	})
	known := must(sparse.FromTriplets(all.Rows(), all.Cols(), users, films, ratings))
	var misses, listed float64
	for user, list := range timed(t, func() ([][]nmf.Prediction, error) { return recommend(known) }) {
		for _, film := range list {
			if listed++; all.At(user, film.Column) == 0 {
				misses++
			}
		}
	}
	return []float64{misses / listed}
}
