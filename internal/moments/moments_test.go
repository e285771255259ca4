package moments

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func filled[T matrix.Float](rows, cols int, entry func(i, j int) float64) *matrix.Dense[T] {
	x := matrix.New[T](rows, cols)
	for i := range rows {
		for j := range cols {
			x.Set(i, j, T(entry(i, j)))
		}
	}
	return x
}

func layouts[T matrix.Float](x *matrix.Dense[T]) map[string]matrix.Matrix[T] {
	return map[string]matrix.Matrix[T]{"dense": x, "sparse": sparse.FromDense(x)}
}

func assertColumn(t *testing.T, name string, got Column, mean, dev, tolerance float64) {
	t.Helper()
	if !(math.Abs(got.Mean-mean) <= tolerance*math.Abs(mean) && math.Abs(got.Dev-dev) <= tolerance*dev) {
		t.Errorf("%s: got %g ± %g, want %g ± %g", name, got.Mean, got.Dev, mean, dev)
	}
}

func TestOffsetAndScaleCostNoDigits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	base := filled[float64](2500, 7, func(_, _ int) float64 { return float64(rng.IntN(50)*rng.IntN(2)) / 16 })
	for _, c := range []struct{ scale, offset float64 }{{1, 0}, {1, 1e9}, {1e-170, 0}, {1e160, 0}, {0x1p-600, 0x1p-570}} {
		for name, x := range layouts(filled[float64](2500, 7, func(i, j int) float64 { return c.scale*base.At(i, j) + c.offset })) {
			head, err := Of(t.Context(), x.RowRange(0, 3))
			tail, err2 := Of(t.Context(), x.RowRange(3, 2500))
			if err := errors.Join(err, err2); err != nil {
				t.Fatal(err)
			}
			head.Merge(tail)
			for j, got := range head.Columns {
				mean, dev := stat.PopMeanStdDev(base.Col(j), nil)
				assertColumn(t, name, got, c.scale*mean+c.offset, c.scale*dev, 1e-13)
			}
		}
	}
}

func TestSinglePrecisionOverManyRows(t *testing.T) {
	s, err := Of(t.Context(), filled[float32](400_000, 5, func(i, _ int) float64 { return float64(100 + i%4) }))
	if err != nil || s.Rows != 400_000 {
		t.Fatal(s, err)
	}
	for _, c := range s.Columns {
		assertColumn(t, "float32", c, 101.5, math.Sqrt(1.25), 1e-13)
	}
}

func TestConstantOrMerelyNarrow(t *testing.T) {
	for name, x := range layouts(filled[float64](3000, 3, func(i, j int) float64 {
		return [][]float64{{0.1, 0.3, 1.7e18}, {0.1, math.Nextafter(0.3, 1), 1.7e18 + 1_024_000}}[i%2][j]
	})) {
		s, err := Of(t.Context(), x)
		if err != nil {
			t.Fatal(err)
		}
		assertColumn(t, name, s.Columns[0], 0.1, 0, 0)
		assertColumn(t, name, s.Columns[2], 1.7e18+512_000, 512_000, 1e-14)
		if !Constant[float64](s.Columns[1]) || Constant[float64](s.Columns[2]) {
			t.Errorf("%s: only the first two columns are constant: %v", name, s.Columns)
		}
	}
}

func TestNaNIsRefusedOrSkipped(t *testing.T) {
	dense := filled[float64](2000, 5, func(i, _ int) float64 { return float64(i % 2) })
	dense.Set(1500, 2, math.NaN())
	dense.Set(1501, 2, math.NaN())
	for name, x := range layouts(dense) {
		_, err := Of(t.Context(), x)
		if cell, ok := errors.AsType[*matrix.CellError](err); !ok || cell.Row != 1500 || cell.Col != 2 {
			t.Errorf("%s: got %v, want row 1500, column 2", name, err)
		}
		s, err := SkippingNaN(t.Context(), x)
		if err != nil || s.Columns[2].Count != 1998 {
			t.Fatal(s, err)
		}
		assertColumn(t, name, s.Columns[2], 0.5, 0.5, 1e-14)
	}
	dense.Set(7, 4, math.Inf(1))
	if _, err := SkippingNaN(t.Context(), dense); !errors.Is(err, matrix.ErrNotFinite) {
		t.Errorf("an infinity gave %v", err)
	}
}

type misshapen struct {
	matrix.Source[float64]
	rows, cols int
}

func (m misshapen) Dims() (rows, cols int) { return m.rows, m.cols }

func TestSourceMustHaveItsShape(t *testing.T) {
	x := matrix.New[float64](4, 3)
	for _, src := range []misshapen{{x, 3, 3}, {x, 5, 3}, {x, 4, 2}} {
		_, err := Of(t.Context(), src)
		_, grouped := ByGroup(t.Context(), src, make([]int, src.rows), 1)
		if !errors.Is(err, matrix.ErrShape) || !errors.Is(grouped, matrix.ErrShape) {
			t.Errorf("4×3 blocks of a %d×%d source gave %v and %v", src.rows, src.cols, err, grouped)
		}
	}
}
