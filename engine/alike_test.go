package engine_test

import (
	"context"
	"encoding"
	"reflect"
	"testing"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

type accumulator[A, M any] interface {
	Dims() (rows, cols int)
	Add(context.Context, matrix.Source[float64]) error
	Merge(context.Context, A) error
	Model(context.Context) (M, error)
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var (
	_ accumulator[*pca.Accumulator[float64], *pca.Model[float64]]     = (*pca.Accumulator[float64])(nil)
	_ accumulator[*scale.Accumulator[float64], *scale.Model[float64]] = (*scale.Accumulator[float64])(nil)
)

// A method's name means one thing: every model that has it takes and returns the same types.
func TestModelsReadAlike(t *testing.T) {
	// These take documents where the others take rows, or return a type of their own package.
	ofText := map[string]bool{"Transform": true, "TransformDocument": true, "TransformStream": true}
	ownType := map[string]bool{"Solver": true, "Config": true}
	type use struct {
		kind      string
		signature reflect.Type
	}
	first := map[string]use{}
	for _, sub := range subjects[float64]() {
		m := sub.fitted(t)
		if _, ok := m.(interface{ Save(path string) error }); !ok {
			t.Errorf("%s has no Save", m.Kind())
		}
		for method, value := range reflect.ValueOf(m).Methods() {
			if ownType[method.Name] || sub.text && ofText[method.Name] {
				continue
			}
			if other, ok := first[method.Name]; !ok {
				first[method.Name] = use{m.Kind(), value.Type()}
			} else if other.signature != value.Type() {
				t.Errorf("%s is %v in %s, and %v in %s", method.Name, value.Type(), m.Kind(), other.signature, other.kind)
			}
		}
	}
}

func TestTransformStreamIsTransform(t *testing.T) {
	type streamer interface {
		TransformStream(matrix.Source[float64]) (matrix.Source[float64], error)
		Transform(context.Context, matrix.Matrix[float64]) (*matrix.Dense[float64], error)
	}
	ctx, x := t.Context(), newSample[float64]().dense()
	for _, m := range []streamer{testkit.Must(pca.Fit(ctx, x, pca.Config{})), testkit.Must(tsvd.Fit(ctx, x, tsvd.Config{}))} {
		got := testkit.Must(matrix.Collect(ctx, testkit.Must(m.TransformStream(testkit.Stream[float64](x, 5)))))
		testkit.CloseMatrix(t, "streamed", got, testkit.Must(m.Transform(ctx, x)), 1e-12, 1e-12)
		testkit.Fails(t, errorOf(m.TransformStream(nil)), matrix.ErrShape)
	}
}
