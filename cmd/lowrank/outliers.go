package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// outlier is a row that a PCA fits badly.
type outlier struct {
	Row      int     `json:"row"` // from 1, as in -o
	Name     string  `json:"name"`
	Distance float64 `json:"distance"`
	Column   string  `json:"column"` // the one that adds most to the distance
}

// misfit measures how far rows lie from a PCA's components. If those hold all the variance
// every row lies on them, and it measures the Mahalanobis distance from the mean instead.
type misfit[T matrix.Float] struct {
	model      *pca.Model[T]
	components *matrix.Dense[T]
	mean       []float64
	precisions []float64 // the reciprocal variance of each component that has any; nil unless they hold it all
}

func newMisfit[T matrix.Float](m *pca.Model[T]) misfit[T] {
	f := misfit[T]{model: m, components: m.Components(), mean: m.Mean()}
	variances, rounding := m.ExplainedVariance(), 1e-14
	if vec.Single[T]() {
		rounding = 1e-6
	}
	if m.NoiseVariance() > rounding*variances[0] {
		return f
	}
	f.precisions = make([]float64, len(variances))
	for c, variance := range variances {
		if variance > rounding*variances[0] {
			f.precisions[c] = 1 / variance
		}
	}
	return f
}

// terms returns each column's part of the squared distance of row i.
func (f misfit[T]) terms(x matrix.Matrix[T], i int) []float64 {
	row, pull, terms := make([]T, len(f.mean)), make([]T, len(f.mean)), make([]float64, len(f.mean))
	x.CopyRow(row, i)
	for j, mean := range f.mean {
		row[j] -= T(mean)
	}
	for c := range f.components.Rows() {
		score := vec.Dot(f.components.Row(c), row)
		if f.precisions != nil {
			score = T(float64(score) * f.precisions[c])
		}
		vec.Axpy(pull, score, f.components.Row(c))
	}
	for j, v := range row {
		if terms[j] = float64(v-pull[j]) * float64(v-pull[j]); f.precisions != nil {
			terms[j] = float64(v) * float64(pull[j])
		}
	}
	return terms
}

func (f misfit[T]) distances(ctx context.Context, x matrix.Matrix[T], whitened bool) ([]float64, error) {
	if f.precisions == nil {
		return f.model.ReconstructionErrors(ctx, x)
	}
	z, err := f.model.Transform(ctx, x)
	if err != nil {
		return nil, err
	}
	distances := make([]float64, z.Rows())
	for i := range distances {
		for c, score := range z.Row(i) {
			weight := f.precisions[c]
			if whitened && weight > 0 {
				weight = 1
			}
			distances[i] += weight * float64(score) * float64(score)
		}
		distances[i] = math.Sqrt(distances[i])
	}
	return distances, nil
}

// findOutliers adds the rows of x that the last of the steps fits worst to the report and the figure.
func findOutliers[T matrix.Float](ctx context.Context, j *job[T], x matrix.Source[T], steps *pipeline.Model[T], o *pcaFlags) error {
	m, _ := pipeline.Find[*pca.Model[T]](steps)
	if parts := steps.Parts(); len(parts) > 1 {
		before, err := pipeline.Assemble[T](nil, parts[:len(parts)-1]...)
		if err == nil {
			x, err = before.TransformStream(x)
		}
		if err != nil {
			return err
		}
	}
	var worst []outlier
	f, v, n := newMisfit(m), model[T]{Model: steps}.view(), o.outliers
	_, k := m.Dims()
	err := matrix.Chunks(x, max(1, 1<<20/k)).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		distances, err := f.distances(ctx, block, o.config.Whiten)
		if err != nil {
			return err
		}
		for _, i := range largest(distances, min(n, len(distances))) {
			if len(worst) < n || distances[i] > worst[n-1].Distance {
				worst = append(worst, outlier{first + i + 1, j.in.rowName(first + i), distances[i], v.columnName(largest(f.terms(block, i), 1)[0])})
			}
		}
		slices.SortStableFunc(worst, func(a, b outlier) int { return cmp.Compare(b.Distance, a.Distance) })
		worst = worst[:min(n, len(worst))]
		return nil
	})
	for _, each := range worst {
		j.drawing.marked = append(j.drawing.marked, each.Row-1)
	}
	j.details = func(r *report.Report) {
		measure, words := "reconstruction", "by distance from the components"
		if f.precisions != nil {
			measure, words = "mahalanobis", "by Mahalanobis distance, since the components fit every row"
		}
		r.Set("outliers", worst)
		r.Set("outlier_distance", measure)
		table := [][]string{{"#", "distance", "row", "most in column"}}
		for i, each := range worst {
			table = append(table, []string{strconv.Itoa(i + 1), report.Number(each.Distance), each.Name, each.Column})
		}
		r.Append("The rows that fit worst, "+words, table, 2)
	}
	return err
}
