package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestLogistic(t *testing.T) {
	eachCaseOf(t, "classifiers", "logistic", checkLogistic[float64])
	eachCaseOf(t, "classifiers", "logistic", checkLogistic[float32])
}

func TestForest(t *testing.T) {
	eachCaseOf(t, "classifiers", "forest", checkForest[float64])
	eachCaseOf(t, "classifiers", "forest", checkForest[float32])
}

func checkLogistic[T matrix.Float](f fixture) {
	tolerance := max(1e-6, direct[T]()) // a line search sees the minimum only to the root of rounding
	m, err := logistic.Fit(f.Context(), input[T](f, "x"), value[[]int](f, "y"), value[logistic.Config](f, "config"))
	f.ok(err)
	matchMatrix(f, "coef", m.Coefficients(), tolerance)
	matchVector(f, "intercept", m.Intercepts(), tolerance)
	checkPredictions[T](f, m, tolerance)
}

func checkForest[T matrix.Float](f fixture) {
	m, err := forest.Fit(f.Context(), input[T](f, "x"), value[[]int](f, "y"), value[forest.Config](f, "config"))
	f.ok(err)
	matchVector(f, "importances", m.Importances(), direct[float64]())
	checkPredictions[T](f, m, direct[T]())
}

func checkPredictions[T matrix.Float](f fixture, m pipeline.Classifier[T], tolerance float64) {
	probabilities, err := m.Probabilities(f.Context(), dense[T](f, "new"))
	f.ok(err)
	matchMatrix(f, "probabilities", probabilities, tolerance)
	predicted, err := m.Predict(f.Context(), dense[T](f, "new"))
	f.ok(err)
	if want := value[[]int](f, "predicted"); !slices.Equal(predicted, want) {
		f.Errorf("predicted %v, want %v", predicted, want)
	}
}
