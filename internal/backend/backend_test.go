package backend_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// strided returns a copy of m, or of its transpose, inside a frame of NaN.
func strided[T matrix.Float](m *matrix.Dense[T], transposed bool) *matrix.Dense[T] {
	if transposed {
		m = m.Transpose()
	}
	rows, cols := m.Dims()
	if cols == 1 {
		return m.Clone() // the path for one column needs it in one piece
	}
	inside := kit.Fill[T](rows+2, cols+3, func(int, int) float64 { return math.NaN() }).Slice(1, rows+1, 1, cols+1)
	backend.Copy(linalg.Raw(inside), linalg.Raw(m))
	return inside
}

func TestProducts(t *testing.T) {
	t.Run("float32", testProducts[float32])
	t.Run("float64", testProducts[float64])
}

func testProducts[T matrix.Float](t *testing.T) {
	for _, s := range [][3]int{{1, 1, 1}, {45, 70, 1}, {7, 5, 3}, {130, 300, 16}, {400, 70, 45}, {9, 20, 300}, {20, 3000, 32}, {150, 90, 150}, {5, 1100, 390}, {1, 40, 800}, {30, 9, 1500}} {
		rows, depth, cols := s[0], s[1], s[2]
		a, b, c := kit.Normal[T](1, rows, depth), kit.Normal[T](2, depth, cols), kit.Normal[T](3, rows, cols)
		product, square := kit.Product(a, b), kit.Product(a, a.Transpose())
		tolerance := 8 * float64(depth) * linalg.Epsilon[T]()
		for variant := range 8 {
			transA, transB, beta := variant&1 > 0, variant&2 > 0, float64(variant/4*2)
			got := strided(kit.Affine(c, 1/beta, 0), false) // not finite when beta is 0, which must erase it
			if err := backend.Multiply(t.Context(), transA, transB, -1, linalg.Raw(strided(a, transA)), linalg.Raw(strided(b, transB)), T(beta), linalg.Raw(got)); err != nil {
				t.Fatal(err)
			}
			want := kit.Fill[float64](rows, cols, func(i, j int) float64 { return beta/2*float64(c.At(i, j)) - product.At(i, j) })
			kit.CloseMatrix(t, fmt.Sprint("product ", s, variant), got, want, 0, tolerance)
		}
		for _, trans := range []bool{false, true} {
			got := strided(matrix.New[T](rows, rows), false)
			if err := backend.Gram(t.Context(), trans, linalg.Raw(strided(a, trans)), 0, linalg.Raw(got)); err != nil {
				t.Fatal(err)
			}
			kit.CloseMatrix(t, fmt.Sprint("Gram matrix ", s, trans), got, square, tolerance, tolerance)
			kit.CloseMatrix(t, "its transpose", got.Transpose(), got, 0, 0)
		}
	}
}

// Where rows are narrower than a vector and have no gaps, a tile's padding lies on the next row.
func TestNarrowProductsWithoutGaps(t *testing.T) {
	for cols := 1; cols <= 17; cols++ {
		a, b, got := kit.Normal[float32](1, 61, 20), kit.Normal[float32](2, 20, cols), matrix.New[float32](61, cols)
		if err := backend.Multiply(t.Context(), false, false, 1, linalg.Raw(a), linalg.Raw(b), 0, linalg.Raw(got)); err != nil {
			t.Fatal(err)
		}
		kit.CloseMatrix(t, fmt.Sprint(cols, " columns"), got, kit.Product(a, b), 0, 160*linalg.Epsilon[float32]())
	}
}

func TestAffine(t *testing.T) {
	t.Run("float32", testAffine[float32])
	t.Run("float64", testAffine[float64])
}

func testAffine[T matrix.Float](t *testing.T) {
	for _, s := range [][3]int{{1, 1, 1}, {3001, 5, 2}, {131, 530, 3}, {77, 300, 13}, {700, 3, 29}, {50, 20, 300}, {7, 520, 514}, {3, 70, 200}} {
		rows, in, out := s[0], s[1], s[2]
		x, w := kit.Normal[T](1, rows, in), kit.Normal[T](2, in, out)
		for variant := range 8 {
			var shift, bias []T
			centred, transposed := x, variant&4 > 0
			if variant&1 > 0 {
				shift = kit.Normal[T](3, 1, in).Row(0)
				centred = kit.Fill[T](rows, in, func(i, j int) float64 { return float64(x.At(i, j) - shift[j]) })
			}
			want := kit.Product(centred, w)
			if product := want; variant&2 > 0 {
				bias = kit.Normal[T](4, 1, out).Row(0)
				want = kit.Fill[float64](rows, out, func(i, j int) float64 { return product.At(i, j) + float64(bias[j]) })
			}
			got := kit.Affine(matrix.New[T](rows, out), math.NaN(), 0)
			if transposed {
				got = strided(got, false)
			}
			f := backend.NewAffine(shift, linalg.Raw(strided(w, transposed)), transposed, bias)
			if err := f.Apply(t.Context(), linalg.Raw(got), linalg.Raw(strided(x, false)), nil); err != nil {
				t.Fatal(err)
			}
			kit.CloseMatrix(t, fmt.Sprint("map ", s, variant), got, want, 0, 8*float64(in)*linalg.Epsilon[T]())
		}
	}
}

func TestCopyKeepsToItsColumns(t *testing.T) {
	for cols := 2; cols <= 20; cols++ {
		narrow := strided(kit.Normal[float32](1, 5, cols), false)
		wide := strided(matrix.New[float64](5, cols), false)
		backend.Copy(linalg.Raw(wide), linalg.Raw(narrow))
		kit.CloseMatrix(t, "copies", strided(wide, false), kit.Normal[float32](1, 5, cols), 0, 0)
		if !math.IsNaN(linalg.Raw(wide).Data[cols]) || !math.IsNaN(float64(linalg.Raw(narrow).Data[cols])) {
			t.Fatalf("%d columns: the frame was overwritten", cols)
		}
	}
}

func TestEigenpairsAtEveryOrderAndScale(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testEigenpairs[float32](t, 1e30) })
	t.Run("float64", func(t *testing.T) { testEigenpairs[float64](t, 1e300) })
}

func testEigenpairs[T matrix.Float](t *testing.T, huge float64) {
	for _, s := range [][2]int{{1, 1}, {2, 2}, {13, 13}, {37, 2}, {37, 20}, {130, 7}, {170, 60}, {170, 90}} {
		n, k := s[0], s[1]
		few, tolerance := kit.Normal[float64](1, n, 3), 8*float64(n)*linalg.Epsilon[T]()
		for name, entry := range map[string]func(i, j int) float64{
			"zero":     func(int, int) float64 { return 0 },
			"low rank": func(i, j int) float64 { return vec.Dot(few.Row(i), few.Row(j)) / float64(n) },
			"tied":     func(i, j int) float64 { return float64(1-min(1, i^j)) * float64(i%3-1) },
			"repeated": func(i, j int) float64 { return float64(1-min(1, i^j)) - 1/float64(n) },
			"paired":   func(i, j int) float64 { return wilkinson(i-n/2, j-n/2) / float64(n) },
			"graded":   func(i, j int) float64 { return math.Exp2(float64(4*(i+j-2*n+2))) / float64(1+(i^j)) },
		} {
			a := kit.Fill[float64](n, n, entry)
			var reference mat.EigenSym
			reference.Factorize(mat.NewSymDense(n, linalg.Raw(a).Data), false)
			all := reference.Values(nil)
			for _, scale := range []float64{1, huge, 1 / huge} {
				values, rows, err := backend.Eigen(t.Context(), linalg.Raw(matrix.Convert[T](kit.Affine(a, scale, 0))), k)
				if err != nil || !slices.IsSorted(values) {
					t.Fatal(name, s, scale, values, err)
				}
				if least := values[0] / scale; !(math.Abs(least-all[n-k]) <= tolerance) {
					t.Errorf("%s %v %g: the least value is %g, want %g", name, s, scale, least, all[n-k])
				}
				v := matrix.Convert[float64](linalg.FromRaw(rows)).Transpose()
				want := kit.Fill[float64](n, k, func(i, c int) float64 { return v.At(i, c) * values[c] / scale })
				kit.CloseMatrix(t, fmt.Sprint(name, s, scale), kit.Product(a, v), want, 0, tolerance)
				kit.Orthonormal(t, name, v, tolerance)
			}
		}
	}
}

// At this order the workers share each step of the reduction.
func TestEigenpairsOfALargeMatrix(t *testing.T) {
	const n = 905
	a := kit.Fill[float64](n, n, func(i, j int) float64 { return float64(1 + min(i, j)) })
	values, rows, err := backend.Eigen(t.Context(), linalg.Raw(a.Clone()), 3)
	if err != nil {
		t.Fatal(err)
	}
	want := kit.Sequence(3, func(i float64) float64 { return 0.25 / math.Pow(math.Sin((5-2*i)*math.Pi/(4*n+2)), 2) })
	kit.Close(t, "values", values, want, 1e-12, 0)
	v := linalg.FromRaw(rows).Transpose()
	kit.Orthonormal(t, "vectors", v, 1e-13)
	kit.CloseMatrix(t, "A·V", kit.Product(a, v), kit.Fill[float64](n, 3, func(i, c int) float64 { return v.At(i, c) * want[c] }), 0, 1e-13*want[2])
}

// wilkinson is a tridiagonal matrix whose larger eigenvalues come in pairs that agree to many digits.
func wilkinson(i, j int) float64 {
	switch i - j {
	case 0:
		return math.Abs(float64(i))
	case 1, -1:
		return 1
	}
	return 0
}

func TestLAPACKRefusesWhatItWouldGetWrong(t *testing.T) {
	a := kit.B(4, 4)
	a.Set(1, 2, math.Inf(1))
	_, _, _, err := backend.SVD(t.Context(), linalg.Raw(a))
	kit.Fails(t, err, matrix.ErrNotFinite)
	_, _, err = backend.Eigen(t.Context(), linalg.Raw(a), 4)
	kit.Fails(t, err, matrix.ErrNotFinite)
	_, _, err = backend.Eigen(t.Context(), backend.Mat[float64]{Rows: 50000, Cols: 50000, Stride: 50000}, 1)
	kit.Fails(t, err, matrix.ErrTooLarge, "32-bit")
}

func TestThousandsOfCallersChangeNothing(t *testing.T) {
	a, want := kit.Normal[float64](1, 70, 70), matrix.New[float64](70, 70)
	backend.Gemm(false, false, 1, linalg.Raw(a), linalg.Raw(a), 0, linalg.Raw(want))
	var callers sync.WaitGroup
	for range 2000 {
		callers.Go(func() {
			got := backend.NewMat[float64](70, 70)
			if backend.Gemm(false, false, 1, linalg.Raw(a), linalg.Raw(a), 0, got); got.Row(69)[69] != want.At(69, 69) {
				t.Error("a concurrent product differs")
			}
		})
	}
	callers.Wait()
}
