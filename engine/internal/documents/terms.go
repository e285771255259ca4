package documents

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// Cosine returns that of x and a vector of length 1, or 0 if x is zero.
func Cosine[T matrix.Float](x, unit []T) float64 {
	squares := float64(vec.Dot(x, x))
	if squares == 0 {
		return 0
	}
	return max(-1, min(1, float64(vec.Dot(x, unit))/math.Sqrt(squares)))
}

// Normalize scales x to length 1 unless it is zero, and returns the length that it had.
func Normalize[T matrix.Float](x []T) float64 {
	length := math.Sqrt(float64(vec.Dot(x, x)))
	if length > 0 {
		vec.Scale(x, T(1/length), x)
	}
	return length
}

// NearestTerms returns the n terms whose rows of V·Σ have the largest positive cosine
// with query, itself such a row. Those cosines approximate the ones between the terms'
// columns in the corpus. rowOf returns a term's row of V, or nil to leave it out.
func NearestTerms[T matrix.Float](ctx context.Context, query []T, values []float64, terms, n int, rowOf func(term int) []T) ([]pairwise.Match, error) {
	sigma, scaled := make([]T, len(values)), make([]T, len(values))
	vec.Convert(sigma, values)
	Normalize(query)
	top := pairwise.NewTop(min(n, max(1, terms)), 0)
	for term := range terms {
		if term%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if row := rowOf(term); row != nil {
			copy(scaled, row)
			vec.Multiply(scaled, sigma)
			top.Offer(term, Cosine(scaled, query))
		}
	}
	return top.Matches(), nil
}
