package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestTFIDF(t *testing.T) {
	eachCaseOf(t, "tfidf", "text/", checkTFIDF[float64])
	eachCaseOf(t, "tfidf", "text/", checkTFIDF[float32])
	eachCaseOf(t, "tfidf", "counts/", checkTFIDFOfCounts[float64])
	eachCaseOf(t, "tfidf", "counts/", checkTFIDFOfCounts[float32])
}

func checkTFIDF[T matrix.Float](f fixture) {
	config := value[tfidf.Config](f, "config")
	if f.has("vocabulary") {
		config.Vocabulary = value[[]string](f, "vocabulary")
	}
	model, x, err := tfidf.FitTransform[T](f.Context(), value[[]string](f, "corpus"), config)
	f.ok(err)
	if f.has("terms") {
		if got, want := model.Terms(), value[[]string](f, "terms"); !slices.Equal(got, want) {
			f.Fatalf("the terms are\n%q, want\n%q", got, want)
		}
	}
	if f.has("idf") {
		matchVector(f, "idf", model.IDF(), 1e-15)
	}
	matchMatrix(f, "fitted", x, direct[T]())

	x, err = model.Transform(f.Context(), value[[]string](f, "unseen"))
	f.ok(err)
	matchMatrix(f, "transformed", x, direct[T]())
}

func checkTFIDFOfCounts[T matrix.Float](f fixture) {
	counts := csr[T](f, "counts")
	model, err := tfidf.FitCounts(f.Context(), counts, value[tfidf.Config](f, "config"))
	f.ok(err)
	matchVector(f, "idf", model.IDF(), 1e-15)
	x, err := model.TransformCounts(f.Context(), counts)
	f.ok(err)
	matchMatrix(f, "fitted", x, direct[T]())
}
