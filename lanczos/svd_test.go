package lanczos_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// spectra gives singular value i of each kind of hard problem.
var spectra = map[string]func(i float64) float64{
	"decaying":  func(i float64) float64 { return 1 / math.Sqrt(1+i) },
	"flat":      func(i float64) float64 { return 2 - i/1000 },
	"clustered": func(i float64) float64 { return math.Pow(0.7, math.Floor(i/20)) * (1 - 1e-6*math.Mod(i, 20)) },
	"blurred":   func(i float64) float64 { return math.Pow(0.9, math.Floor(i/22)) * (1 - 1e-4*math.Mod(i, 22)) },
	"repeated": func(i float64) float64 {
		if i < 20 {
			return 2
		}
		return 1.9 * (1 - (i-20)/1000)
	},
	"identity":      func(float64) float64 { return 3 },
	"twelve orders": func(i float64) float64 { return math.Pow(10, -min(i, 25+i/100)/2) },
	"spike":         func(i float64) float64 { return 1e6*math.Max(0, 1-i) + 1/(1+i) },
	"low rank":      func(i float64) float64 { return math.Max(0, 5-i) },
	"zero":          func(float64) float64 { return 0 },
}

// opaque hides everything of a matrix but its products.
type opaque[T matrix.Float] struct{ matrix.Operator[T] }

func form[T matrix.Float](a *matrix.Dense[T], which int) matrix.Operator[T] {
	csr := sparse.FromDense(a)
	return []matrix.Operator[T]{
		csr, a, opaque[T]{csr}, matrix.AsOperator(kit.Stream[T](csr, 170)), matrix.AsOperator(kit.Stream[T](a, 170)),
	}[which%5]
}

func TestKnownSpectra(t *testing.T) {
	for name, value := range spectra {
		for seed := range kit.Seeds(5) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				rows, cols := 460, 500
				if (seed+len(name))%2 == 0 {
					rows, cols = cols, rows
				}
				want := kit.Sequence(460, value)
				a := kit.WithSpectrum(uint64(seed), rows, cols, 1, want)
				assertSVD(t, a, seed, want[:25], 1e-10)
				assertSVD(t, a, seed, want[:25], 1e-3)
				assertSVD(t, matrix.Convert[float32](a), seed, want[:25], 1e-3)
			})
		}
	}
}

func assertSVD[T matrix.Float](t *testing.T, a *matrix.Dense[T], seed int, want []float64, tolerance float64) {
	t.Helper()
	k, eps := len(want), linalg.Epsilon[T]()
	got := kit.Must(lanczos.SVD(t.Context(), form(a, seed), k, lanczos.Config{Tolerance: tolerance, Seed: uint32(seed)}))
	what := fmt.Sprintf("%T, %d×%d in form %d, at %g", T(0), a.Rows(), a.Cols(), seed%5, tolerance)
	kit.Close(t, what+": values", got.Values, want, tolerance, 20*eps*want[0])
	kit.Orthonormal(t, what+": vectors", got.Vectors, 100*eps)
	if worst := slices.Max(got.Residuals); !(worst <= tolerance*(1+1e-9)) {
		t.Errorf("%s: reported residual %g", what, worst)
	}

	// ‖AᵀA·v - σ²·v‖ ≤ tolerance·σ², but for rounding. On the longer side, A has
	// multiplied the residual by up to σ₁/σ.
	csr := sparse.FromDense(matrix.Convert[float64](a))
	v := matrix.Convert[float64](got.Vectors)
	image, back := matrix.New[float64](a.Rows(), k), matrix.New[float64](a.Cols(), k)
	if err := errors.Join(csr.Mul(t.Context(), image, v), csr.MulTrans(t.Context(), back, image)); err != nil {
		t.Fatal(err)
	}
	for c, sigma := range got.Values {
		var residual float64
		for i := range a.Cols() {
			residual = math.Hypot(residual, back.At(i, c)-sigma*sigma*v.At(i, c))
		}
		if bound := 2*tolerance*sigma*want[0] + 100*eps*want[0]*want[0]; !(residual <= bound) {
			t.Errorf("%s: residual %d is %g, want at most %g", what, c, residual, bound)
		}
	}
}

// Data far from zero has one towering value, whose square drowns the others in a
// float32 Gram matrix, and in a float64 one at the tighter tolerance.
func TestOneToweringValueInLongData(t *testing.T) {
	want := kit.Sequence(260, func(i float64) float64 { return 300*math.Max(0, 1-i) + 1/(1+i) })
	for which, shape := range [][2]int{{2600, 260}, {2600, 260}, {260, 2600}} {
		a := kit.WithSpectrum(1, shape[0], shape[1], 1, want)
		assertSVD(t, a, min(which, 1), want[:6], 1e-3)
		assertSVD(t, a, min(which, 1), want[:6], 1e-10)
		assertSVD(t, matrix.Convert[float32](a), min(which, 1), want[:6], 1e-3)
	}
}

func TestOneValueJustAboveATightCrowd(t *testing.T) {
	values := kit.Sequence(5000, func(i float64) float64 { return 1 - i/5e6 })
	values[0] = 1.005
	for _, k := range []int{1, 5} {
		got := kit.Must(lanczos.SVD(t.Context(), diagonal(values), k, lanczos.Config{Tolerance: 1e-3}))
		kit.Close(t, "values", got.Values, values[:k], 1e-3, 0)
	}
}

func TestEveryKUpToTheShorterSide(t *testing.T) {
	want := kit.Sequence(40, func(i float64) float64 { return math.Pow(10, -i*12/39) })
	for seed, k := range []int{1, 2, 17, 39, 40, 40, 40, 40, 40} {
		assertSVD(t, kit.WithSpectrum(1, 40, 55, 3, want), seed, want[:k], 1e-10)
		assertSVD(t, kit.WithSpectrum(1, 55, 40, 3, want), seed, want[:k], 1e-10)
	}
}

func TestScaleDoesNotMatter(t *testing.T) {
	small, large := kit.B(90, 60), kit.WithSpectrum(1, 300, 280, 1, kit.Sequence(280, spectra["decaying"]))
	for _, scale := range []float64{1e-20, 1e-170, 1e160, 1e-300, 1e300} {
		for which := range 5 {
			assertScaled(t, form(kit.Affine(small, scale, 0), which), scale, []float64{231.284241555683, 30.828228128554, 29.240082239610})
			assertScaled(t, form(kit.Affine(large, scale, 0), which), scale, kit.Sequence(3, spectra["decaying"]))
		}
	}
}

func assertScaled(t *testing.T, a matrix.Operator[float64], scale float64, want []float64) {
	t.Helper()
	got := kit.Must(lanczos.SVD(t.Context(), a, 3, lanczos.Config{})).Values
	for i := range got {
		got[i] /= scale
	}
	kit.Close(t, fmt.Sprintf("%T times %g", a, scale), got, want, 1e-10, 0)
}

func TestCentredSparseDataMatchesItsDenseCopy(t *testing.T) {
	for _, offset := range []float64{0, 1e4} {
		for _, shape := range [][2]int{{420, 450}, {450, 420}} {
			a := kit.Thin(1, kit.Affine(kit.Normal[float64](1, shape[0], shape[1]), 1, 2), 0.05)
			for i := range a.Rows() {
				a.Row(i)[3] += offset
			}
			mean := kit.Product(kit.Fill[float64](1, a.Rows(), func(int, int) float64 { return 1 / float64(a.Rows()) }), a).Row(0)
			centred := kit.Fill[float64](a.Rows(), a.Cols(), func(i, j int) float64 { return a.At(i, j) - mean[j] })
			want := kit.Must(lanczos.SVD(t.Context(), centred, 4, lanczos.Config{})).Values
			for _, tolerance := range []float64{1e-3, 1e-9} {
				for _, which := range []int{0, 3} {
					got := kit.Must(lanczos.SVD(t.Context(), kit.Must(matrix.Center(form(a, which), mean)), 4, lanczos.Config{Tolerance: tolerance}))
					kit.Close(t, "values", got.Values, want, tolerance, 0)
				}
			}
		}
	}
}

func TestNotConvergingSaysHowFarItGot(t *testing.T) {
	a := sparse.FromDense(kit.WithSpectrum(1, 500, 500, 0, kit.Sequence(500, spectra["flat"])))
	_, err := lanczos.SVD(t.Context(), a, 10, lanczos.Config{MaxRestarts: 1})
	kit.Fails(t, err, matrix.ErrNoConvergence, "of 10 values", "1 restarts", "residual")
	if failure, _ := errors.AsType[*lanczos.ConvergenceError](err); failure.Residual <= failure.Tolerance || failure.Products == 0 {
		t.Errorf("%+v does not describe a failure", failure)
	}
}

func TestBadInput(t *testing.T) {
	a := kit.B(6, 4)
	_, err := lanczos.SVD(t.Context(), a, 5, lanczos.Config{})
	kit.Fails(t, err, matrix.ErrConfig, "5 components", "1 to 4")
	_, err = lanczos.SVD(t.Context(), a, 2, lanczos.Config{Tolerance: math.NaN()})
	kit.Fails(t, err, matrix.ErrConfig, "Tolerance")
	_, err = lanczos.SVD[float64](t.Context(), nil, 2, lanczos.Config{})
	kit.Fails(t, err, matrix.ErrEmpty)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = lanczos.SVD(cancelled, a, 2, lanczos.Config{})
	kit.Fails(t, err, context.Canceled)

	a.Set(4, 1, math.Inf(1))
	for which := range 5 {
		_, err = lanczos.SVD(t.Context(), form(a, which), 2, lanczos.Config{})
		kit.Fails(t, err, matrix.ErrNotFinite)
	}
}
