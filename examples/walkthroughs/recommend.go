package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

const listLength = 10

// recommending fits four fifths of some ratings, and judges the result by the other fifth.
func recommending(ctx context.Context, r report) {
	known, held := simulateRatings(500, 300)
	svd := must(tsvd.Fit(ctx, known, tsvd.Config{Components: 5}))
	masked := must(nmf.Fit(ctx, known, nmf.Config{Components: 5, Missing: nmf.ZeroMissing}))

	precisions := []float64{
		precision(mostPopular(known), held),
		precision(must(svd.Recommend(ctx, known, listLength)), held),
		precision(must(masked.Recommend(ctx, known, listLength)), held),
	}
	r.print("precision of the most popular and of the SVD", precisions[:2])
	r.print("precision of masked NMF", precisions[2])

	completed, means := must(masked.Complete(ctx, known)), make([]float64, known.Cols())
	for j := range means {
		means[j] = floats.Sum(known.Col(j)) / float64(raters(known, j))
	}
	errors := []float64{ratingError(held, func(_, j int) float64 { return means[j] }), ratingError(held, completed.At)}
	r.print("error of the films' means", errors[0])
	r.print("error of masked NMF", errors[1])

	r.draw("recommending", chart.Panels{Columns: 2, Figures: []chart.Figure{
		chart.Bars{
			Axes:  chart.Axes{Title: "Ranking: higher is better", XLabel: "Precision at ten"},
			Names: []string{"Most popular", "Truncated SVD", "Masked NMF"}, Values: precisions,
		},
		chart.Bars{
			Axes:  chart.Axes{Title: "Rating: lower is better", XLabel: "Root mean square error, in stars"},
			Names: []string{"Film's mean", "Masked NMF"}, Values: errors,
		},
	}})
}

// simulateRatings gives each user one of five favourite genres, whose films they watch more
// often and rate higher. Early films are more popular. A cell without a rating is 0.
func simulateRatings(users, films int) (known, held *dense) {
	random := nprand.New(0)
	known, held = matrix.New[float64](users, films), matrix.New[float64](users, films)
	for i := range users {
		for j := range films {
			chance, stars := 0.1/(1+float64(j)/100), 2+float64(j%3)/2+0.6*random.Normal()
			if i%5 == j%5 {
				chance, stars = 8*chance, stars+1.5
			}
			stars = min(5, max(1, math.Round(stars)))
			if u := random.Float64(); u < chance/5 {
				held.Set(i, j, stars)
			} else if u < chance {
				known.Set(i, j, stars)
			}
		}
	}
	return known, held
}

func raters(ratings *dense, film int) int {
	return floats.Count(func(stars float64) bool { return stars > 0 }, ratings.Col(film))
}

// mostPopular offers everyone the films with the most ratings that they have not rated.
func mostPopular(known *dense) [][]nmf.Prediction {
	films := make([]nmf.Prediction, known.Cols())
	for j := range films {
		films[j] = nmf.Prediction{Column: j, Value: float64(raters(known, j))}
	}
	slices.SortStableFunc(films, func(a, b nmf.Prediction) int { return cmp.Compare(b.Value, a.Value) })
	lists := make([][]nmf.Prediction, known.Rows())
	for i := range lists {
		lists[i] = slices.DeleteFunc(slices.Clone(films), func(film nmf.Prediction) bool { return known.At(i, film.Column) > 0 })[:listLength]
	}
	return lists
}

// precision returns the share of the recommended films that their user went on to rate.
func precision(lists [][]nmf.Prediction, held *dense) float64 {
	var hits float64
	for i, list := range lists {
		for _, film := range list {
			hits += min(1, held.At(i, film.Column))
		}
	}
	return hits / float64(listLength*len(lists))
}

// ratingError returns the root mean square error of the predictions for the held-out ratings.
func ratingError(held *dense, predict func(user, film int) float64) float64 {
	var squares, count float64
	for i := range held.Rows() {
		for j, stars := range held.Row(i) {
			if miss := predict(i, j) - stars; stars > 0 {
				squares, count = squares+miss*miss, count+1
			}
		}
	}
	return math.Sqrt(squares / count)
}
