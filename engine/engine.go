// Package engine loads a model file of any kind. The models themselves are in
// the packages below it, each with a Load of its own for when the kind is known.
package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is what all models have in common. Its dynamic type is that of its
// package, such as *pca.Model[T].
type Model = pipeline.Part

type decoder = func(*archive.Decoder) (Model, error)

func decoders[T matrix.Float]() map[string]decoder {
	return map[string]decoder{
		"agglo": erase(agglo.Decode[T]),
		"columns": erase(func(d *archive.Decoder) (*pipeline.ColumnTransformer[T], error) {
			return pipeline.DecodeColumnTransformer[T](d, Decode[T])
		}),
		"forest":    erase(forest.Decode[T]),
		"impute":    erase(impute.Decode[T]),
		"index":     erase(search.Decode),
		"kmeans":    erase(kmeans.Decode[T]),
		"kpca":      erase(kpca.Decode[T]),
		"lda":       erase(lda.Decode[T]),
		"logistic":  erase(logistic.Decode[T]),
		"lsa":       erase(lsa.Decode[T]),
		"nmf":       erase(nmf.Decode[T]),
		"normalize": erase(scale.DecodeNormalizer[T]),
		"onehot":    erase(onehot.Decode[T]),
		"pca":       erase(pca.Decode[T]),
		"pipeline":  erase(func(d *archive.Decoder) (*pipeline.Model[T], error) { return pipeline.Decode[T](d, Decode[T]) }),
		"randproj":  erase(randproj.Decode[T]),
		"scale":     erase(scale.Decode[T]),
		"tfidf":     erase(tfidf.Decode[T]),
		"tsvd":      erase(tsvd.Decode[T]),
	}
}

// erase hides a model's type.
func erase[M Model](decode func(*archive.Decoder) (M, error)) decoder {
	return func(d *archive.Decoder) (Model, error) {
		m, err := decode(d)
		if err != nil {
			return nil, err
		}
		return m, nil
	}
}

// Kinds returns the kinds of model that this release can load.
func Kinds() []string { return slices.Sorted(maps.Keys(decoders[float64]())) }

// Decode reads a model of any kind. It is for archive.Read and archive.LoadContext.
func Decode[T matrix.Float](d *archive.Decoder) (Model, error) {
	decode, ok := decoders[T]()[d.Kind()]
	if !ok {
		return nil, fmt.Errorf("%w: %.40q, want one of %s", archive.ErrKind, d.Kind(), strings.Join(Kinds(), ", "))
	}
	return decode(d)
}

// Load reads the model at path, whichever precision it was saved in.
func Load[T matrix.Float](path string) (Model, error) { return archive.Load(path, Decode[T]) }

// AsPipeline returns any model but a search index as a pipeline, so that one set of methods serves all kinds.
func AsPipeline[T matrix.Float](m Model) (*pipeline.Model[T], error) {
	switch m := m.(type) {
	case *pipeline.Model[T]:
		return m, nil
	case interface{ Pipeline() *pipeline.Model[T] }:
		return m.Pipeline(), nil
	case *search.Index:
		return nil, fmt.Errorf("%w: it is a search index, which finds documents and transforms nothing; an lsa model does that", archive.ErrKind)
	default:
		return pipeline.Assemble[T](nil, m)
	}
}

// LoadPipeline is [Load] and then [AsPipeline].
func LoadPipeline[T matrix.Float](path string) (*pipeline.Model[T], error) {
	m, err := Load[T](path)
	if err != nil {
		return nil, err
	}
	return AsPipeline[T](m)
}
