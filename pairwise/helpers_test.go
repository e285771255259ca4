package pairwise_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

var (
	metrics  = []pairwise.Metric{pairwise.Euclidean, pairwise.SquaredEuclidean, pairwise.Cosine, pairwise.Manhattan, pairwise.Chebyshev}
	measures = []pairwise.Measure{
		pairwise.Euclidean, pairwise.SquaredEuclidean, pairwise.Cosine, pairwise.Manhattan, pairwise.Chebyshev,
		pairwise.Kernel{}, pairwise.Kernel{Kind: pairwise.Polynomial}, pairwise.Kernel{Kind: pairwise.RBF},
		pairwise.Kernel{Kind: pairwise.Sigmoid, Coef0: new(0.0)}, pairwise.Kernel{Kind: pairwise.Laplacian},
		pairwise.Kernel{Kind: pairwise.CosineSimilarity},
	}
)

func inBothPrecisions(t *testing.T, single, double func(*testing.T)) {
	t.Run("float32", single)
	t.Run("float64", double)
}

func tolerance[T matrix.Float]() float64 {
	if vec.Single[T]() {
		return 1e-4
	}
	return 1e-10
}

// forms returns x as a dense and as a sparse matrix.
func forms[T matrix.Float](x *matrix.Dense[T]) []matrix.Matrix[T] {
	return []matrix.Matrix[T]{x, sparse.FromDense(x)}
}

func describe[T matrix.Float](x, y matrix.Matrix[T], m pairwise.Measure) string {
	rows, cols := x.Dims()
	return fmt.Sprintf("%v of %d×%d %T and %T", m, rows, cols, x, y)
}

// sums is all that a measure needs of two rows.
type sums struct{ product, xx, yy, squares, absolutes, largest, cols float64 }

// pairSums returns the sums for all pairs, in float64 and by the definition.
func pairSums[T matrix.Float](x, y *matrix.Dense[T]) [][]sums {
	all := make([][]sums, x.Rows())
	for i := range all {
		all[i] = make([]sums, y.Rows())
		for j := range all[i] {
			s, other := sums{cols: float64(x.Cols())}, y.Row(j)
			for k, v := range x.Row(i) {
				a, b := float64(v), float64(other[k])
				s.product, s.xx, s.yy = s.product+a*b, s.xx+a*a, s.yy+b*b
				s.squares, s.absolutes, s.largest = s.squares+(a-b)*(a-b), s.absolutes+math.Abs(a-b), max(s.largest, math.Abs(a-b))
			}
			all[i][j] = s
		}
	}
	return all
}

func (s sums) value(m pairwise.Measure) float64 {
	cosine := s.product / cmp.Or(math.Sqrt(s.xx*s.yy), 1)
	if metric, ok := m.(pairwise.Metric); ok {
		return [...]float64{math.Sqrt(s.squares), s.squares, 1 - cosine, s.absolutes, s.largest, -s.product}[metric]
	}
	switch k := testkit.Must(m.(pairwise.Kernel).Resolve(int(s.cols))); k.Kind {
	case pairwise.Polynomial:
		return math.Pow(k.Gamma*s.product+*k.Coef0, float64(k.Degree))
	case pairwise.RBF:
		return math.Exp(-k.Gamma * s.squares)
	case pairwise.Sigmoid:
		return math.Tanh(k.Gamma*s.product + *k.Coef0)
	case pairwise.Laplacian:
		return math.Exp(-k.Gamma * s.absolutes)
	case pairwise.CosineSimilarity:
		return cosine
	default:
		return s.product
	}
}

func expected(all [][]sums, m pairwise.Measure) *matrix.Dense[float64] {
	return testkit.Fill[float64](len(all), len(all[0]), func(i, j int) float64 { return all[i][j].value(m) })
}

// ranked returns all of row as neighbours, nearest first and with ties by index.
func ranked[T matrix.Float](row []T) []pairwise.Neighbor[T] {
	all := make([]pairwise.Neighbor[T], len(row))
	for j, v := range row {
		all[j] = pairwise.Neighbor[T]{Index: j, Distance: v}
	}
	sortNeighbors(all)
	return all
}

func sortNeighbors[T matrix.Float](all []pairwise.Neighbor[T]) {
	slices.SortFunc(all, func(a, b pairwise.Neighbor[T]) int {
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.Index-b.Index)
	})
}
