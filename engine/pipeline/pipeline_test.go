package pipeline_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

type (
	dense  = matrix.Dense[float64]
	data   = pipeline.Data[float64]
	step   = pipeline.Step[float64]
	scaler = scale.Model[float64]
)

var (
	standardize = pipeline.Use(scale.Fit[float64], scale.Config{RejectNaN: true})
	rescale     = pipeline.Use(scale.Fit[float64], scale.Config{NoMean: true})
	reduce      = pipeline.UseFused(tsvd.Fit[float64], tsvd.FitTransform[float64], tsvd.Config{Components: 2})
	vectorize   = pipeline.Vectorize[float64](tfidf.Config{})
	corpus      = []string{"the cat sat", "the cat ate the fish", "dogs bark", "dogs and cats", "fish swim"}
)

func fitTransform(t *testing.T, d data, steps ...step) (*pipeline.Model[float64], matrix.Matrix[float64]) {
	t.Helper()
	m, z, err := pipeline.FitTransform(t.Context(), d, steps...)
	if err != nil {
		t.Fatal(err)
	}
	return m, z
}

func same(t *testing.T, what string, got, want matrix.Source[float64]) {
	t.Helper()
	testkit.CloseMatrix(t, what, testkit.Must(matrix.Collect(t.Context(), got)), testkit.Must(matrix.Collect(t.Context(), want)), 0, 1e-9)
}

func TestNewRowsGoThroughWhatTheTrainingRowsTaught(t *testing.T) {
	ctx, train, test := t.Context(), testkit.G(30, 5), testkit.Affine(testkit.G(4, 5), 3, 500)
	first := testkit.Must(scale.Fit[float64](ctx, train, scale.Config{}))
	second := testkit.Must(tsvd.Fit[float64](ctx, testkit.Must(first.Transform(ctx, train)), tsvd.Config{Components: 2}))
	want := testkit.Must(second.Transform(ctx, testkit.Must(first.Transform(ctx, test))))

	m, z := fitTransform(t, data{Rows: train}, standardize, reduce)
	same(t, "test rows", testkit.Must(m.Transform(ctx, test)), want)
	same(t, "one test row alone", testkit.Must(m.Transform(ctx, test.RowRange(1, 2))), want.RowRange(1, 2))
	same(t, "training rows afterwards", testkit.Must(m.Transform(ctx, train)), z)
	same(t, "assembled", testkit.Must(testkit.Must(pipeline.Assemble[float64](nil, first, second)).Transform(ctx, test)), want)
	same(t, "inverse", testkit.Must(m.Inverse(ctx, want)), testkit.Must(first.Inverse(ctx, testkit.Must(second.Inverse(ctx, want)))))
}

func TestSparseRowsStaySparseWhileTheyCan(t *testing.T) {
	x := sparse.FromDense(testkit.Thin(1, testkit.G(40, 6), 0.4))
	_, want := fitTransform(t, data{Rows: testkit.Must(matrix.Collect[float64](t.Context(), x))}, rescale, rescale)
	for _, rows := range []matrix.Source[float64]{x, testkit.Stream[float64](x, 7)} {
		m, z := fitTransform(t, data{Rows: rows}, rescale, rescale)
		if _, ok := z.(*sparse.CSR[float64]); !ok {
			t.Errorf("the output is a %T", z)
		}
		same(t, "fitted", z, want)
		same(t, "transformed", testkit.Must(m.TransformSparse(t.Context(), x)), want)
	}
	m, _ := fitTransform(t, data{Rows: x}, rescale, reduce)
	_, err := m.TransformSparse(t.Context(), x)
	testkit.Fails(t, err, matrix.ErrConfig, "step 2", "dense")
}

// spy is a scaler that notes what the pipeline asks of it.
type spy struct {
	*scaler
	log *[]string
}

func (s spy) Transform(ctx context.Context, x matrix.Matrix[float64]) (*dense, error) {
	*s.log = append(*s.log, "transform")
	return s.scaler.Transform(ctx, x)
}

func spyOn[X matrix.Source[float64]](log *[]string, fused bool) step {
	fit := func(ctx context.Context, x X, verb string) (spy, error) {
		_, held := any(x).(matrix.Matrix[float64])
		*log = append(*log, verb+map[bool]string{true: " held", false: " streamed"}[held])
		m, err := scale.Fit[float64](ctx, x, scale.Config{})
		return spy{m, log}, err
	}
	if !fused {
		return pipeline.Use(fit, "fit")
	}
	return pipeline.UseFused(fit, func(ctx context.Context, x X, _ string) (spy, *dense, error) {
		m, err := fit(ctx, x, "fused")
		return m, testkit.G(x.Dims()), err
	}, "fit")
}

func TestNoOutputIsComputedTwiceOrUnasked(t *testing.T) {
	var log []string
	plain, fused, holding := spyOn[matrix.Source[float64]](&log, false), spyOn[matrix.Source[float64]](&log, true), spyOn[matrix.Matrix[float64]](&log, false)
	x := testkit.G(10, 3)
	streamed := testkit.Stream[float64](x, 5)
	for i, c := range []struct {
		rows     matrix.Source[float64]
		steps    []step
		wantRows bool
		want     []string
	}{
		{x, []step{plain, fused}, false, []string{"fit held", "transform", "fit held"}},
		{x, []step{fused, fused}, true, []string{"fused held", "fused held"}},
		{streamed, []step{fused, plain}, false, []string{"fit streamed", "fit streamed", "transform", "transform"}},
		{streamed, []step{fused, holding}, false, []string{"fused streamed", "fit held"}},
		{streamed, []step{plain, holding}, true, []string{"fit streamed", "transform", "transform", "fit held", "transform"}},
	} {
		log = nil
		if c.wantRows {
			fitTransform(t, data{Rows: c.rows}, c.steps...)
		} else {
			testkit.Must(pipeline.Fit(t.Context(), data{Rows: c.rows}, c.steps...))
		}
		if !slices.Equal(log, c.want) {
			t.Errorf("case %d: got %q, want %q", i, log, c.want)
		}
	}
}

func TestStreamGivesWhatMemoryGives(t *testing.T) {
	x := testkit.G(50, 4)
	_, want := fitTransform(t, data{Rows: x}, standardize, reduce, standardize)
	m, z := fitTransform(t, data{Rows: testkit.Stream[float64](x, 8)}, standardize, reduce, standardize)
	same(t, "fitted", z, want)
	same(t, "streamed", testkit.Must(m.TransformStream(testkit.Stream[float64](x, 9))), want)

	x.Set(31, 2, math.NaN())
	_, err := matrix.Collect(t.Context(), testkit.Must(m.TransformStream(testkit.Stream[float64](x, 9))))
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 31, column 2")
}

func TestDocumentsGoThroughEveryChain(t *testing.T) {
	for _, steps := range [][]step{{vectorize}, {vectorize, reduce}, {vectorize, rescale, reduce, standardize}} {
		m, z := fitTransform(t, data{Corpus: corpus}, steps...)
		same(t, "all at once", testkit.Must(m.ApplyText(t.Context(), corpus)), z)
		got := matrix.New[float64](z.Dims())
		for i, document := range corpus {
			if err := m.TransformDocument(got.Row(i), document); err != nil {
				t.Fatal(err)
			}
		}
		same(t, "one by one", got, z)
		testkit.Fails(t, m.TransformDocument(nil, "cat"), matrix.ErrShape)
	}
}

func TestMisfitsNameTheStep(t *testing.T) {
	ctx, x := t.Context(), testkit.G(10, 3)
	fit := func(d data, steps ...step) error {
		_, err := pipeline.Fit(ctx, d, steps...)
		return err
	}
	testkit.Fails(t, fit(data{Rows: x}), matrix.ErrConfig, "no steps")
	testkit.Fails(t, fit(data{Rows: x}, standardize, step{}), matrix.ErrConfig, "step 2")
	testkit.Fails(t, fit(data{Rows: x}, standardize, vectorize), matrix.ErrConfig, "step 2", "first")
	testkit.Fails(t, fit(data{Rows: x}, vectorize), matrix.ErrConfig, "step 1", "Corpus")
	testkit.Fails(t, fit(data{Corpus: corpus}, reduce), matrix.ErrConfig, "step 1", "Vectorize")
	testkit.Fails(t, fit(data{Corpus: corpus}, vectorize, standardize), matrix.ErrConfig, "step 2", "scale")
	testkit.Fails(t, fit(data{Rows: x, Columns: []string{"a"}}, reduce), matrix.ErrShape, "1 column names")

	reducer, _ := fitTransform(t, data{Rows: x}, reduce)
	_, err := pipeline.Assemble[float64](nil, reducer, reducer)
	testkit.Fails(t, err, matrix.ErrShape, "step 2", "takes 3 columns", "gives 2")
	_, err = pipeline.Assemble[float32](nil, reducer.Parts()...)
	testkit.Fails(t, err, matrix.ErrConfig, "step 1", "float32")
	_, err = reducer.Predict(ctx, x)
	testkit.Fails(t, err, matrix.ErrConfig, "not a classifier")
	_, err = reducer.ApplyText(ctx, corpus)
	testkit.Fails(t, err, matrix.ErrConfig, "no vectoriser")
}

func ExampleVectorize() {
	ctx := context.Background()
	model, err := pipeline.Fit(ctx, pipeline.Data[float64]{Corpus: []string{"the cat sat", "the cat ate the fish", "dogs bark"}},
		pipeline.Vectorize[float64](tfidf.Config{}),
		pipeline.Use(tsvd.Fit[float64], tsvd.Config{Components: 2}))
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Dims())
	// Output: 7 2
}
