package scatter

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func byDefinition[T matrix.Float](x *matrix.Dense[T], terms Terms) *matrix.Dense[float64] {
	centred := testkit.Fill[float64](x.Rows(), x.Cols(), func(i, j int) float64 {
		g := terms.group(i)
		c := terms.Groups[g].Columns[j]
		return (float64(x.At(i, j)) - c.Mean - c.Low) * terms.factors(g)[j]
	})
	return testkit.Product(centred.Transpose(), centred)
}

func TestEveryMethodGivesTheDefinition(t *testing.T) {
	t.Run("float32", methodsAgree[float32])
	t.Run("float64", methodsAgree[float64])
}

func methodsAgree[T matrix.Float](t *testing.T) {
	const rows, cols = 603, 53
	tolerance := rows * 0x1p-24 * simd.OuterDepth // rounding in one float32 tile
	if !vec.Single[T]() {
		tolerance = 1e-10
	}
	noise, whole := testkit.Normal[T](1, rows, cols), testkit.G(rows, cols)
	thin := testkit.Thin(1, noise, 0.08)
	codes := make([]int, rows)
	for i := range codes {
		codes[i] = i / 2 % 3
	}
	for name, entry := range map[string]func(i, j int) float64{
		"far":          func(i, j int) float64 { return float64(noise.At(i, j)) + 1e5 },
		"whole":        whole.At,
		"pixels":       func(i, j int) float64 { return whole.At(i, j) / 255 },
		"whole so far": func(i, j int) float64 { return whole.At(i, j) + float64(i/600)/3 },
		"one large":    func(i, j int) float64 { return whole.At(i, j) + float64(i/602*(j/52))*3000 },
		"thin":         func(i, j int) float64 { return float64(thin.At(i, j)) + 1e4*float64(j/52*min(1, i)) },
	} {
		x := testkit.Fill[T](rows, cols, entry)
		all, groups := testkit.Must(moments.Of(t.Context(), x)), testkit.Must(moments.ByGroup(t.Context(), testkit.Stream(x, 100), codes, 3))
		for _, terms := range []Terms{
			{Groups: []*moments.Stats{all}, Rough: true},
			{Groups: groups, Codes: codes},
			{Groups: groups, Codes: codes, Weights: []float64{1, 0.5, 2}},
		} {
			terms.Units = slices.Replace(all.Devs(), 3, 4, 0)
			want := byDefinition(x, terms)
			for _, src := range []matrix.Source[T]{x, testkit.Stream(x, 37), sparse.FromDense(x)} {
				got, _, err := Sum(t.Context(), src, terms)
				if err != nil {
					t.Fatal(name, err)
				}
				testkit.CloseMatrix(t, name, got, want, 0, tolerance)
			}
		}
	}
}

func TestStepOfTheData(t *testing.T) {
	if got := findStep(testkit.Affine(testkit.G(300, 60), 0.25, 0)); got != 0.25 {
		t.Errorf("quarters have step %g", got)
	}
	if got := findStep(testkit.Normal[float64](1, 9, 60)); !math.IsNaN(got) {
		t.Errorf("noise has step %g", got)
	}
}
