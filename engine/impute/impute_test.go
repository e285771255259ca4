package impute_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	x, _ := matrix.FromRows([][]float64{{1, 10}, {math.NaN(), 20}, {4, math.NaN()}, {7, 90}})
	model, _ := impute.Fit(context.Background(), x, impute.Config{Strategy: impute.Median})
	filled, _ := model.Transform(context.Background(), x)
	fmt.Println(filled.Row(1), filled.Row(2))
	// Output: [4 20] [4 20]
}

func TestStreamsAndSparseRowsGiveTheSameStatistics(t *testing.T) {
	g := testkit.G(101, 9)
	x := testkit.Fill[float64](101, 9, func(i, j int) float64 {
		return []float64{math.NaN(), 0, g.At(i, j) - float64(j), -g.At(i, j), g.At(i, j)}[(i*i+j*i+j)%5]
	})
	for _, strategy := range []impute.Strategy{impute.Mean, impute.Median} {
		want := testkit.Must(impute.Fit[float64](t.Context(), x, impute.Config{Strategy: strategy})).Statistics()
		for _, source := range []matrix.Source[float64]{matrix.Chunks[float64](x, 7), sparse.FromDense(x)} {
			got := testkit.Must(impute.Fit(t.Context(), source, impute.Config{Strategy: strategy, Memory: 2000}))
			testkit.Close(t, strategy.String(), got.Statistics(), want, 1e-13, 1e-13)
		}
	}
}

func TestMediansAreThoseOfSortedColumns(t *testing.T) {
	for _, rows := range []int{1, 2, 17, 500, 1001} {
		g := testkit.G(rows, 4)
		x := testkit.Fill[float64](rows, 4, func(i, j int) float64 {
			return []float64{math.Sin(float64(i * i)), float64(i), float64(int(g.At(i, j))%3 - 1), 7}[j]
		})
		for _, source := range []matrix.Source[float64]{x, sparse.FromDense(x)} {
			for j, got := range testkit.Must(impute.Fit(t.Context(), source, impute.Config{Strategy: impute.Median})).Statistics() {
				if sorted := slices.Sorted(slices.Values(x.Col(j))); got != (sorted[(rows-1)/2]+sorted[rows/2])/2 {
					t.Errorf("column %d of %d rows has the median %v", j, rows, got)
				}
			}
		}
	}
}

func TestExtremeColumns(t *testing.T) {
	nan := math.NaN()
	x := testkit.Must(matrix.FromRows([][]float64{{0.1, 1e308}, {0.1, -1e308}, {nan, 1e308}, {0.1, 1e308}}))
	if got := testkit.Must(impute.Fit[float64](t.Context(), x, impute.Config{})).Statistics(); got[0] != 0.1 || got[1] != 5e307 {
		t.Errorf("the means are %v", got)
	}
	_, err := impute.Fit[float64](t.Context(), testkit.Must(matrix.FromRows([][]float64{{1, nan}, {2, nan}})), impute.Config{})
	testkit.Fails(t, err, matrix.ErrData, "column 1", "no value")
}
