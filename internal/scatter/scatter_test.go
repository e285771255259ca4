package scatter

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/testkit"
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
	defer backend.Force(backend.Force(backend.KernelsOnly))
	for _, cpu := range []backend.CPU{backend.KernelsOnly, backend.WideKernels, backend.LibraryOnly} {
		backend.Force(cpu)
		methodsAgree[float32](t, 603, 53)
		methodsAgree[float64](t, 603, 53)
	}
}

func TestStagesGiveTheDefinition(t *testing.T) {
	defer func(usual int) { stageRows = usual }(stageRows)
	stageRows = 1
	methodsAgree[float64](t, 1000, 7)
}

// tolerance is for the sums of so many terms of order one.
func tolerance(terms int, rough bool) float64 {
	switch {
	case rough && backend.UsesLibrary[float32](false, kernelDepth, 1):
		return float64(terms) * 0x1p-24 * libraryDepth
	case rough:
		return float64(terms) * 0x1p-24 * kernelDepth
	}
	return 1e-10
}

func methodsAgree[T matrix.Float](t *testing.T, rows, cols int) {
	noise, whole := testkit.Normal[T](1, rows, cols), testkit.G(rows, cols)
	thin := testkit.Thin(1, noise, 0.08)
	codes := make([]int, rows)
	for i := range codes {
		codes[i] = i / 2 % 3
	}
	for name, entry := range map[string]func(i, j int) float64{
		"far":       func(i, j int) float64 { return float64(noise.At(i, j)) + 1e5 },
		"one large": func(i, j int) float64 { return whole.At(i, j) + float64(i/(rows-1)*(j/(cols-1)))*3000 },
		"thin":      func(i, j int) float64 { return float64(thin.At(i, j)) + 1e4*float64(j/52*min(1, i)) },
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
				got, rough, err := Sum(t.Context(), src, terms)
				if err != nil {
					t.Fatal(name, err)
				}
				testkit.CloseMatrix(t, name, got, want, 0, tolerance(rows, rough))
			}
		}
	}
}

func TestGramOfWideRows(t *testing.T) {
	defer backend.Force(backend.Force(backend.KernelsOnly))
	for _, shape := range [][2]int{{1, 1}, {29, 1101}, {53, 130}} {
		rows, cols := shape[0], shape[1]
		x := testkit.Affine(testkit.Normal[float64](1, rows, cols), 1, 1e6)
		mean, factors := x.Row(0), testkit.Normal[float64](2, 1, cols).Row(0)
		a := testkit.Fill[float64](rows, cols, func(i, j int) float64 { return (x.At(i, j) - mean[j]) * factors[j] })
		want := testkit.Product(a, a.Transpose())
		for variant := range 6 {
			backend.Force([]backend.CPU{backend.KernelsOnly, backend.WideKernels, backend.LibraryOnly}[variant/2])
			rough := variant%2 == 1
			testkit.CloseMatrix(t, "products of rows", testkit.Must(Wide[float64]{x, mean, factors}.Gram(t.Context(), rough)), want, 0, tolerance(cols, rough))
		}
	}
}
