package pipeline

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// Part is a fitted step: a *tfidf.Model, a [Transformer] or a [Predictor].
type Part interface {
	archive.Model
	Dims() (in, out int)
}

// Transformer is a model that maps rows to rows.
type Transformer[T matrix.Float] interface {
	Part
	Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error)
	TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error
	TransformRow(dst, row []T) error
}

// Predictor is a model that assigns rows to groups, such as clusters, which it numbers from 0.
type Predictor[T matrix.Float] interface {
	Part
	Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error)
}

// Classifier is a [Predictor] of classes, which it numbers by their position in Classes.
type Classifier[T matrix.Float] interface {
	Predictor[T]
	Classes() *labels.Classes
	Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error)
}

// Step is a method with its settings, yet to be fitted. It can be used any number of times.
type Step[T matrix.Float] struct {
	vectorizer *tfidf.Config
	// fit may leave out the transformed rows even if they are wanted.
	fit         func(ctx context.Context, x matrix.Source[T], y any, wantRows bool) (Part, *matrix.Dense[T], error)
	checkLabels func(y any, rows int) error // nil if the step takes none
	streams     bool
	transforms  bool
}

// Vectorize returns the step that turns documents into tf-idf rows. It must come first.
func Vectorize[T matrix.Float](config tfidf.Config) Step[T] {
	return Step[T]{vectorizer: &config, transforms: true}
}

// Use returns the step that a package's Fit function fits, as in
// Use(pca.Fit[float64], pca.Config{Components: 2}).
func Use[T matrix.Float, X matrix.Source[T], C any, M Part](fit func(context.Context, X, C) (M, error), config C) Step[T] {
	return UseFused[T](fit, nil, config)
}

// UseFused is [Use] for a package that also has a FitTransform function. That is
// called in place of Fit whenever the step's output is needed in memory.
func UseFused[T matrix.Float, X matrix.Source[T], C any, M Part](
	fit func(context.Context, X, C) (M, error),
	fitTransform func(context.Context, X, C) (M, *matrix.Dense[T], error),
	config C,
) Step[T] {
	return newStep[T, X, M](func(ctx context.Context, x X, _ any, wantRows bool) (Part, *matrix.Dense[T], error) {
		if wantRows && fitTransform != nil {
			return fitTransform(ctx, x, config)
		}
		m, err := fit(ctx, x, config)
		return m, nil, err
	})
}

// Supervised is [Use] for a Fit function that takes labels, as in
// Supervised(lda.Fit[float64, string], lda.Config{}).
func Supervised[T matrix.Float, X matrix.Source[T], L, C any, M Part](fit func(context.Context, X, []L, C) (M, error), config C) Step[T] {
	step := newStep[T, X, M](func(ctx context.Context, x X, y any, _ bool) (Part, *matrix.Dense[T], error) {
		typed, _ := y.([]L)
		m, err := fit(ctx, x, typed, config)
		return m, nil, err
	})
	step.checkLabels = func(y any, rows int) error {
		typed, ok := y.([]L)
		if !ok {
			return fmt.Errorf("%w: it needs Labels of type %T, and they are %T", matrix.ErrConfig, typed, y)
		}
		if len(typed) != rows {
			return fmt.Errorf("%w: %d labels for %d rows", matrix.ErrShape, len(typed), rows)
		}
		return nil
	}
	return step
}

// newStep learns from the types what a step takes and gives.
func newStep[T matrix.Float, X matrix.Source[T], M Part](fit func(context.Context, X, any, bool) (Part, *matrix.Dense[T], error)) Step[T] {
	var step Step[T]
	var model M
	_, step.streams = any(stream[T]{}).(X)
	_, step.transforms = any(model).(Transformer[T])
	step.fit = func(ctx context.Context, x matrix.Source[T], y any, wantRows bool) (Part, *matrix.Dense[T], error) {
		typed, ok := x.(X)
		if !ok {
			return nil, nil, fmt.Errorf("%w: it takes a %T, and its input is a %T", matrix.ErrConfig, typed, x)
		}
		return fit(ctx, typed, y, wantRows)
	}
	return step
}
