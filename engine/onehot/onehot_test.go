package onehot_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func Example() {
	ctx := context.Background()
	csv := strings.NewReader("island,mass\nDream,3\nBiscoe,NA\nDream,5\n")
	table, _ := files.Load[float64](ctx, "-", files.Options{Stdin: csv, Categorical: []string{"island"}, Missing: true})
	model, _ := pipeline.Fit(ctx, pipeline.Data[float64]{Rows: table.X, Columns: table.Columns},
		pipeline.Use(onehot.Fit[float64], onehot.Config{Categories: table.Categories}),
		pipeline.Use(impute.Fit[float64], impute.Config{}))

	encoder, _ := pipeline.Find[*onehot.Model[float64]](model)
	fmt.Println(encoder.Names(table.Columns))
	z := make([]float64, 3)
	for _, island := range []string{"Biscoe", "Torgersen"} {
		_ = model.TransformRow(z, []float64{encoder.Code(0, island), math.NaN()})
		fmt.Println(z)
	}
	// Output:
	// [island_Biscoe island_Dream mass]
	// [1 0 4]
	// [0 0 4]
}

func TestOnlyCategoriesInTheTrainingRowsGetColumns(t *testing.T) {
	nan := math.NaN()
	x := testkit.Must(matrix.FromRows([][]float64{{0, 7, nan}, {2, 8, nan}}))
	m := testkit.Must(onehot.Fit[float64](t.Context(), x, onehot.Config{Categories: map[int][]string{0: {"10", "5", "9"}, 2: nil}}))
	path := filepath.Join(t.TempDir(), "m.lowrank")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := testkit.Must(onehot.Load[float32](path))
	if got := loaded.Names([]string{"a", "b", "c"}); !slices.Equal(got, []string{"a_9", "a_10", "b", "c_nan"}) || !slices.Equal(loaded.Sources(), []int{0, 0, 1, 2}) {
		t.Errorf("the columns are %q, from %v", got, loaded.Sources())
	}
	z := make([]float32, 4)
	if err := loaded.TransformRow(z, []float32{loaded.Code(0, "5"), 3, 0}); err != nil || !slices.Equal(z, []float32{0, 0, 3, 0}) {
		t.Errorf("got %v, %v", z, err)
	}
}

func TestCategoriesMayBeAnyNumbers(t *testing.T) {
	x := testkit.Must(matrix.FromRows([][]float64{{1e9}, {2.5}, {-1}, {2}, {2.5}}))
	m := testkit.Must(onehot.Fit[float64](t.Context(), x, onehot.Config{Columns: []int{0}}))
	z := testkit.Must(m.Transform(t.Context(), x))
	for i, place := range []int{3, 2, 0, 1, 2} {
		if z.Cols() != 4 || slices.Index(z.Row(i), 1) != place {
			t.Errorf("%v gives %v", x.Row(i), z.Row(i))
		}
	}
}

func TestBadConfigs(t *testing.T) {
	x := testkit.Must(matrix.FromRows([][]float64{{0, 1.5}}))
	for _, config := range []onehot.Config{{}, {Columns: []int{2}}, {Columns: []int{-1}}} {
		_, err := onehot.Fit[float64](t.Context(), x, config)
		testkit.Fails(t, err, matrix.ErrConfig, "0 to 1")
	}
	_, err := onehot.Fit[float64](t.Context(), x, onehot.Config{Categories: map[int][]string{1: {"a", "b"}}})
	testkit.Fails(t, err, matrix.ErrData, "column 1 is 1.5")
}
