package soak

import (
	"math"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

type dense = matrix.Dense[float64]

// family is a kind of data that has given wrong numbers. It changes a matrix of
// independent normal values in place.
type family struct {
	name  string
	shape func(rng *rand.Rand, x *dense)
}

// generate returns seeded data that float32 holds exactly if single is set.
func (f family) generate(seed uint64, rows, cols int, single bool) *dense {
	x := testkit.Normal[float64](seed, rows, cols)
	f.shape(rand.New(rand.NewPCG(seed, 2)), x)
	if single {
		return matrix.Convert[float64](matrix.Convert[float32](x))
	}
	return x
}

// power returns 10^u for u uniform from lo to hi.
func power(rng *rand.Rand, lo, hi float64) float64 { return math.Pow(10, lo+(hi-lo)*rng.Float64()) }

func mapColumn(x *dense, j int, f func(i int, v float64) float64) {
	for i := range x.Rows() {
		x.Set(i, j, f(i, x.At(i, j)))
	}
}

// oneHot makes columns lo to hi-1 the indicators of one category a row, some of them rare.
func oneHot(rng *rand.Rand, x *dense, lo, hi int) {
	for i := range x.Rows() {
		clear(x.Row(i)[lo:hi])
		u := rng.Float64()
		x.Set(i, lo+int(float64(hi-lo)*u*u), 1)
	}
}

func timestamps(rng *rand.Rand, x *dense) {
	mapColumn(x, rng.IntN(x.Cols()), func(int, float64) float64 { return math.Round(1.7e12 + 3e11*rng.Float64()) })
}

var families = []family{
	{"normal", func(*rand.Rand, *dense) {}},
	{"mostly zeros", func(rng *rand.Rand, x *dense) {
		for j := range x.Cols() {
			mapColumn(x, j, func(_ int, v float64) float64 { return math.Abs(v) * float64(rng.IntN(8)/7) })
		}
	}},
	{"outlier row", func(rng *rand.Rand, x *dense) {
		row, factor := x.Row(rng.IntN(x.Rows())), power(rng, 1, 9)
		for j := range row {
			row[j] *= factor
		}
	}},
	{"outlier cells", func(rng *rand.Rand, x *dense) {
		for range 1 + rng.IntN(3) {
			x.Set(rng.IntN(x.Rows()), rng.IntN(x.Cols()), power(rng, 3, 10))
		}
	}},
	{"column scales", func(rng *rand.Rand, x *dense) {
		for j := range x.Cols() {
			scale := power(rng, -6, 12)
			mapColumn(x, j, func(_ int, v float64) float64 { return v * scale })
		}
	}},
	{"timestamp", func(rng *rand.Rand, x *dense) {
		for j := range x.Cols() {
			scale := power(rng, -2, 1)
			mapColumn(x, j, func(_ int, v float64) float64 { return v * scale })
		}
		timestamps(rng, x)
	}},
	{"offsets", func(rng *rand.Rand, x *dense) {
		for j := range x.Cols() {
			offset := power(rng, 0, 5)
			mapColumn(x, j, func(_ int, v float64) float64 { return v + offset })
		}
	}},
	{"one-hot and constant", func(rng *rand.Rand, x *dense) {
		oneHot(rng, x, 2, 2+(x.Cols()-2)/2)
		oneHot(rng, x, 2+(x.Cols()-2)/2, x.Cols())
		mapColumn(x, 0, func(int, float64) float64 { return 1 })
		mapColumn(x, 1, func(int, float64) float64 { return 0 })
	}},
	{"one-hot and timestamp", func(rng *rand.Rand, x *dense) {
		oneHot(rng, x, 1, x.Cols())
		mapColumn(x, 0, func(int, float64) float64 { return math.Round(1.7e12 + 3e11*rng.Float64()) })
	}},
	{"repeats", func(rng *rand.Rand, x *dense) {
		distinct := 3 + rng.IntN(x.Rows()/2)
		for i := distinct; i < x.Rows(); i++ {
			copy(x.Row(i), x.Row(rng.IntN(distinct)))
		}
		mapColumn(x, x.Cols()-1, func(i int, _ float64) float64 { return x.At(i, 0) })
	}},
	{"low rank", func(rng *rand.Rand, x *dense) {
		// Whole numbers, so that the rank is exact in both precisions.
		whole := func(int, int) float64 { return float64(rng.IntN(19) - 9) }
		rank := 1 + rng.IntN(4)
		product := testkit.Product(testkit.Fill[float64](x.Rows(), rank, whole), testkit.Fill[float64](rank, x.Cols(), whole))
		for i := range x.Rows() {
			copy(x.Row(i), product.Row(i))
		}
	}},
	{"crowded spectrum", func(rng *rand.Rand, x *dense) {
		step, short := power(rng, -7, -3), min(x.Dims())
		values := testkit.Sequence(short, func(i float64) float64 { return (1 - step*i) * math.Pow(0.5, math.Floor(2*i/float64(short))) })
		values[0] = 1.003
		crowded := testkit.WithSpectrum(rng.Uint64N(1000), x.Rows(), x.Cols(), 2, values)
		for i := range x.Rows() {
			copy(x.Row(i), crowded.Row(i))
		}
	}},
}
