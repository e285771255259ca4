package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestContract(t *testing.T) {
	t.Run("float64", contract[float64])
	t.Run("float32", contract[float32])
}

func contract[T matrix.Float](t *testing.T) {
	checks := map[string]func(*testing.T, subject[T]){
		"fit":    refusesToFitBadInput[T],
		"input":  rejectsBadInput[T],
		"paths":  pathsAgree[T],
		"back":   inversesAgree[T],
		"sparse": sparseAgrees[T],
		"pure":   sharesNothing[T],
		"seed":   repeats[T],
		"cancel": stopsWhenCancelled[T],
		"file":   survivesReload[T],
	}
	for model, sub := range subjects[T]() {
		for name, check := range checks {
			t.Run(model+"/"+name, func(t *testing.T) { check(t, sub) })
		}
	}
}

func TestEveryKindIsUnderContract(t *testing.T) {
	for _, kind := range engine.Kinds() {
		if kind == "index" { // it transforms nothing, and has a contract of its own
			continue
		}
		if sub, ok := subjects[float64]()[kind]; !ok || sub.fitted(t).Kind() != kind {
			t.Errorf("no subject of kind %q", kind)
		}
	}
}

func rounding[T matrix.Float]() float64 {
	if vec.Single[T]() {
		return 1e-4
	}
	return 1e-9
}

func spoiled[T matrix.Float](value float64) *matrix.Dense[T] {
	x := newSample[T]().dense()
	x.Set(4, 2, T(value))
	return x
}

// rejectsNonFinite checks that call names the cell of a NaN or an infinity.
func (sub subject[T]) rejectsNonFinite(t *testing.T, call func(matrix.Matrix[T]) error) {
	t.Helper()
	if !sub.takesNaN {
		testkit.Fails(t, call(spoiled[T](math.NaN())), matrix.ErrNotFinite, "row 4, column 2")
	}
	testkit.Fails(t, call(spoiled[T](math.Inf(-1))), matrix.ErrNotFinite, "row 4, column 2")
}

func refusesToFitBadInput[T matrix.Float](t *testing.T, sub subject[T]) {
	if sub.learnsNothing {
		return
	}
	fit := func(x matrix.Matrix[T]) error {
		_, err := sub.fit(t.Context(), sample[T]{x: x, y: newSample[T]().y})
		return err
	}
	for _, x := range []matrix.Matrix[T]{nil, (*matrix.Dense[T])(nil), (*sparse.CSR[T])(nil), matrix.New[T](0, cols), matrix.New[T](rows, 0)} {
		testkit.Fails(t, fit(x), matrix.ErrEmpty)
	}
	if !sub.text {
		sub.rejectsNonFinite(t, fit)
	}
}

// verbs returns the model's methods that take a matrix.
func verbs[T matrix.Float](ctx context.Context, m engine.Model) (calls []func(matrix.Matrix[T]) error) {
	if transformer, ok := m.(pipeline.Transformer[T]); ok {
		calls = append(calls, func(x matrix.Matrix[T]) error { return errorOf(transformer.Transform(ctx, x)) })
	}
	if classifier, ok := m.(pipeline.Classifier[T]); ok && classifier.Classes() != nil {
		calls = append(calls,
			func(x matrix.Matrix[T]) error { return errorOf(classifier.Predict(ctx, x)) },
			func(x matrix.Matrix[T]) error { return errorOf(classifier.Probabilities(ctx, x)) })
	}
	return calls
}

func errorOf[V any](_ V, err error) error { return err }

type inverter[T matrix.Float] interface {
	Inverse(context.Context, *matrix.Dense[T]) (*matrix.Dense[T], error)
	InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error
}

func rejectsBadInput[T matrix.Float](t *testing.T, sub subject[T]) {
	ctx, m, x := t.Context(), sub.fitted(t), newSample[T]().dense()
	_, out := m.Dims()
	if inverse, ok := m.(inverter[T]); ok {
		if errorOf(inverse.Inverse(ctx, nil)) == nil || errorOf(inverse.Inverse(ctx, matrix.New[T](1, out+1))) == nil {
			t.Error("Inverse takes a wrong shape")
		}
	}
	if sub.text {
		return
	}
	for _, call := range verbs[T](ctx, m) {
		for _, wrong := range []matrix.Matrix[T]{nil, (*matrix.Dense[T])(nil), (*sparse.CSR[T])(nil), matrix.New[T](2, cols+1)} {
			testkit.Fails(t, call(wrong), matrix.ErrShape)
		}
		sub.rejectsNonFinite(t, call)
		if err := call(matrix.New[T](0, cols)); err != nil {
			t.Errorf("an empty batch: %v", err)
		}
	}
	if transformer, ok := m.(pipeline.Transformer[T]); ok {
		testkit.Fails(t, transformer.TransformInto(ctx, nil, x), matrix.ErrShape)
		testkit.Fails(t, transformer.TransformInto(ctx, matrix.New[T](rows-1, out), x), matrix.ErrShape)
		testkit.Fails(t, transformer.TransformRow(make([]T, out+1), x.Row(0)), matrix.ErrShape)
		testkit.Fails(t, transformer.TransformRow(make([]T, out), nil), matrix.ErrShape)
		testkit.Fails(t, transformer.TransformRow(make([]T, out), spoiled[T](math.Inf(1)).Row(4)), matrix.ErrNotFinite)
	}
}

// fenced returns a copy of x as a view into a larger matrix of NaN.
func fenced[T matrix.Float](x *matrix.Dense[T]) *matrix.Dense[T] {
	view := testkit.Fill[T](x.Rows()+2, x.Cols()+3, func(_, _ int) float64 { return math.NaN() }).Slice(1, 1+x.Rows(), 1, 1+x.Cols())
	for i := range x.Rows() {
		copy(view.Row(i), x.Row(i))
	}
	return view
}

func inversesAgree[T matrix.Float](t *testing.T, sub subject[T]) {
	ctx, m := t.Context(), sub.fitted(t)
	inverse, ok := m.(inverter[T])
	if !ok {
		return
	}
	_, out := m.Dims()
	z := matrix.Convert[T](testkit.G(7, out))
	want, err := inverse.Inverse(ctx, z)
	if err != nil { // kernel PCA or a pipeline may have none
		testkit.Fails(t, err, matrix.ErrConfig, "nverse")
		return
	}
	got := fenced(testkit.Fill[T](7, want.Cols(), func(_, _ int) float64 { return math.NaN() }))
	if err := inverse.InverseInto(ctx, got, fenced(z)); err != nil {
		t.Fatal(err)
	}
	testkit.CloseMatrix(t, "into a view", got, want, rounding[T](), rounding[T]())
	testkit.Fails(t, inverse.InverseInto(ctx, nil, z), matrix.ErrShape)
	testkit.Fails(t, inverse.InverseInto(ctx, got, z.Slice(0, 6, 0, out)), matrix.ErrShape)
	testkit.Fails(t, inverse.InverseInto(ctx, got, nil), matrix.ErrShape)
}

func pathsAgree[T matrix.Float](t *testing.T, sub subject[T]) {
	ctx, m, s := t.Context(), sub.fitted(t), newSample[T]()
	_, out := m.Dims()
	var oneRow func(dst []T, i int) error
	if transformer, ok := m.(pipeline.Transformer[T]); ok && !sub.text {
		oneRow = func(dst []T, i int) error { return transformer.TransformRow(dst, s.dense().Row(i)) }
	} else if p := testkit.Must(engine.AsPipeline[T](m)); sub.text {
		oneRow = func(dst []T, i int) error { return p.TransformDocument(dst, s.documents[i]) }
	} else {
		return
	}
	want := testkit.Must(matrix.FromSlice(rows, out, mustOutputs[T](t, m)[:rows*out]))
	dirty := testkit.Fill[T](rows, out, func(_, _ int) float64 { return math.NaN() })
	got := fenced(dirty)
	for i := range rows {
		if err := oneRow(got.Row(i), i); err != nil {
			t.Fatal(err)
		}
	}
	testkit.CloseMatrix(t, "row by row", got, want, rounding[T](), rounding[T]())
	allocations := math.Inf(1)
	for try := 0; try < 100 && allocations > 0; try++ { // under the race detector, pools drop items at random
		allocations = testing.AllocsPerRun(1, func() { _ = oneRow(got.Row(0), 0) })
	}
	if allocations > 0 {
		t.Errorf("one row takes %v allocations", allocations)
	}
	if transformer, ok := m.(pipeline.Transformer[T]); ok && !sub.text {
		testkit.CloseMatrix(t, "Transform", testkit.Must(transformer.Transform(ctx, s.x)), want, 0, 0)
		got = fenced(dirty)
		if err := transformer.TransformInto(ctx, got, fenced(s.dense())); err != nil {
			t.Fatal(err)
		}
		testkit.CloseMatrix(t, "TransformInto on views", got, want, rounding[T](), rounding[T]())
	}
}

// sparseAgrees checks that a model gives the same for sparse rows, unless it refuses them by design.
func sparseAgrees[T matrix.Float](t *testing.T, sub subject[T]) {
	m, s := sub.fitted(t), newSample[T]()
	want := mustOutputs[T](t, m)
	s.x = sparse.FromDense(s.dense())
	fitted, err := sub.fit(t.Context(), s)
	if errors.Is(err, matrix.ErrConfig) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "transformed sparse", testkit.Must(outputs(t.Context(), m, s)), want, rounding[T](), rounding[T]())
	testkit.Close(t, "fitted sparse", mustOutputs[T](t, fitted), want, 1e-3, 1e-3)
}

func sharesNothing[T matrix.Float](t *testing.T, sub subject[T]) {
	s := newSample[T]()
	m := testkit.Must(sub.fit(t.Context(), s))
	want := testkit.Must(outputs(t.Context(), m, s))
	if !reflect.DeepEqual(s, newSample[T]()) {
		t.Error("the input has changed")
	}
	file := encode(t, m)
	clear(linalg.Raw(s.dense()).Data)
	clear(s.y)
	clear(s.documents)
	// Overwrite whatever the accessors hand out.
	for _, method := range reflect.ValueOf(m).Methods() {
		if method.Type().NumIn() > 0 {
			continue
		}
		for _, result := range method.Call(nil) {
			if dense, ok := result.Interface().(*matrix.Dense[T]); ok && dense != nil {
				clear(linalg.Raw(dense).Data)
			} else if result.Kind() == reflect.Slice {
				result.Clear()
			}
		}
	}
	testkit.Close(t, "outputs afterwards", mustOutputs[T](t, m), want, 0, 0)
	if !bytes.Equal(encode(t, m), file) {
		t.Error("the model has changed")
	}
}

func repeats[T matrix.Float](t *testing.T, sub subject[T]) {
	if !bytes.Equal(encode(t, sub.fitted(t)), encode(t, sub.fitted(t))) {
		t.Error("two fits give different files")
	}
}

func stopsWhenCancelled[T matrix.Float](t *testing.T, sub subject[T]) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if !sub.learnsNothing {
		testkit.Fails(t, errorOf(sub.fit(ctx, newSample[T]())), context.Canceled)
	}
	testkit.Fails(t, errorOf(outputs(ctx, sub.fitted(t), newSample[T]())), context.Canceled)
}

// A service may fit and transform from far more goroutines than OpenBLAS can take at once.
func TestThousandsOfCallersGetTheSameResults(t *testing.T) {
	calls := slices.Concat(callsOf[float64](t), callsOf[float32](t))
	start := make(chan struct{})
	var callers errgroup.Group
	for i := range 2000 {
		callers.Go(func() error {
			<-start
			return calls[i%len(calls)]()
		})
	}
	close(start)
	if err := callers.Wait(); err != nil {
		t.Error(err)
	}
}

// callsOf returns for each subject a function that uses a new model and a shared one.
func callsOf[T matrix.Float](t *testing.T) (calls []func() error) {
	all, s := subjects[T](), newSample[T]()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		shared := all[name].fitted(t)
		want := mustOutputs[T](t, shared)
		calls = append(calls, func() error {
			own, err := all[name].fit(t.Context(), s)
			if err != nil {
				return err
			}
			for _, m := range []engine.Model{own, shared} {
				if got, err := outputs(t.Context(), m, s); err != nil || !slices.Equal(got, want) {
					return errors.Join(fmt.Errorf("%s in %T gives other results", name, T(0)), err)
				}
			}
			return nil
		})
	}
	return calls
}
