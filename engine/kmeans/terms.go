package kmeans

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Term is a term, and how much more it weighs in a cluster's centre than in the mean of the other clusters.
type Term struct {
	Text   string
	Weight float64
}

// TopTerms names each cluster of documents by up to n terms that set it apart, the heaviest first.
// The pipeline starts with a vectoriser and ends in k-means. Any steps between, such as the
// SVD of LSA, must have an inverse, unless they only normalise.
func TopTerms[T matrix.Float](ctx context.Context, p *pipeline.Model[T], n int) ([][]Term, error) {
	parts := p.Parts()
	m, ok := parts[len(parts)-1].(*Model[T])
	switch vectorizer := p.Vectorizer(); {
	case !ok || vectorizer == nil || vectorizer.Config().Hash != 0:
		return nil, fmt.Errorf("kmeans: %w: want a pipeline from a vectoriser with a vocabulary to k-means", matrix.ErrConfig)
	case n < 1:
		return nil, fmt.Errorf("kmeans: %w: %d terms asked for, want 1 or more", matrix.ErrConfig, n)
	}
	before, err := pipeline.Assemble[T](nil, slices.DeleteFunc(parts[:len(parts)-1], func(part pipeline.Part) bool {
		_, normalizes := part.(*scale.Normalizer[T])
		return normalizes
	})...)
	if err != nil {
		return nil, err
	}
	terms, total := make([][]Term, len(m.sizes)), make([]T, m.centers.Cols())
	for c, size := range m.sizes {
		vec.Axpy(total, T(size), m.centers.Row(c))
	}
	const together = 8 // clusters, so that their weights of all terms take little memory
	for lo := 0; lo < len(terms); lo += together {
		count := min(together, len(terms)-lo)
		weights, err := before.Inverse(ctx, m.contrasts(total, lo, count))
		if err != nil {
			return nil, err
		}
		for c := range count {
			vec.Axpy(weights.Row(c), -1, weights.Row(count+c))
		}
		for c, columns := range linalg.TopRows(weights.Slice(0, count, 0, weights.Cols()).Transpose(), n) {
			for _, j := range columns {
				// What is left of a term that the cluster lacks is rounding.
				if weight := weights.At(c, j); m.sizes[lo+c] > 0 && weight > 1e-4*weights.At(c, columns[0]) {
					terms[lo+c] = append(terms[lo+c], Term{p.Vectorizer().Term(j), float64(weight)})
				}
			}
		}
	}
	return terms, nil
}

// contrasts returns count centres from lo on, and then for each the mean of the others, given the sum of all.
func (m *Model[T]) contrasts(total []T, lo, count int) *matrix.Dense[T] {
	both := matrix.New[T](2*count, len(total))
	for c := range count {
		center, size, others := m.centers.Row(lo+c), m.sizes[lo+c], both.Row(count+c)
		copy(both.Row(c), center)
		if rest := T(m.Samples() - size); rest > 0 {
			vec.Scale(others, 1/rest, total)
			vec.Axpy(others, -T(size)/rest, center)
		}
	}
	return both
}
