package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestLSA(t *testing.T) {
	eachCase(t, "lsa", checkLSA[float64])
	eachCase(t, "lsa", checkLSA[float32])
}

func checkLSA[T matrix.Float](f fixture) {
	ctx, query, tolerance := f.Context(), value[string](f, "query"), max(direct[T](), 1e-6)
	model, err := lsa.FitAs[T](ctx, value[[]string](f, "corpus"), value[lsa.Config](f, "config"))
	f.ok(err)
	matchVector(f, "values", model.SVD().SingularValues(), tolerance)
	matchVector(f, "ratios", model.SVD().ExplainedVarianceRatio(), tolerance)
	vectors, err := matrix.Collect(ctx, model.Vectors())
	f.ok(err)
	matchMatrix(f, "vectors", vectors, tolerance)

	embedded := matrix.New[T](1, vectors.Cols())
	f.ok(model.TransformDocument(embedded.Row(0), query))
	matchVector(f, "embedded", embedded.Row(0), tolerance)
	weights, err := model.Inverse(ctx, embedded)
	f.ok(err)
	matchMatrix(f, "inverse", weights, tolerance)

	var terms []string
	for _, top := range model.TopTerms(1) {
		terms = append(terms, top[0].Text)
	}
	if want := value[[]string](f, "top_terms"); !slices.Equal(terms, want) {
		f.Errorf("the top terms are %q, want %q", terms, want)
	}

	hits, err := model.Search(query, 5)
	f.ok(err)
	var documents, scores []float64
	for _, hit := range hits {
		documents, scores = append(documents, float64(hit.Index)), append(scores, hit.Score)
	}
	matchVector(f, "hits", documents, 0)
	matchVector(f, "scores", scores, tolerance)
}
