package agglo

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/pairwise"
)

// clusters measures the linkage between clusters without a matrix of distances.
type clusters[T matrix.Float] struct {
	linkage Linkage
	metric  pairwise.Metric
	rows    int   // of the data, so the length of a column
	members [][]T // by slot: the cluster's columns one after another, or for Ward their mean
	sizes   []float64
	values  []float64
}

func newClusters[T matrix.Float](columns *matrix.Dense[T], config Config) *clusters[T] {
	c := &clusters[T]{
		linkage: config.Linkage, metric: config.Metric, rows: columns.Cols(),
		members: make([][]T, columns.Rows()), sizes: slices.Repeat([]float64{1}, columns.Rows()),
	}
	for i := range c.members {
		column := columns.Row(i)
		if c.members[i] = column; c.metric == pairwise.Cosine && !isZero(column) {
			// At length 1, the cosine distance is half the squared Euclidean one.
			simd.Scale(column, 1/simd.MaxAbs(column), column)
			simd.Scale(column, T(1/math.Sqrt(float64(simd.Dot(column, column)))), column)
		}
	}
	return c
}

// unite moves cluster y into x, and returns the linkage of the union to each neighbour.
// Clusters that are linked stay so, and hence no two columns are compared twice.
func (c *clusters[T]) unite(ctx context.Context, x, y int, around []neighbour) (values []float64, err error) {
	share := c.sizes[y] / (c.sizes[x] + c.sizes[y])
	if c.linkage == Ward { // a step from one mean towards the other keeps equal columns equal
		simd.Axpy(c.members[y], -1, c.members[x])
		simd.Axpy(c.members[x], T(share), c.members[y])
	}
	c.sizes[x] += c.sizes[y]
	known := func(value float64, a, b int) float64 {
		if math.IsNaN(value) && err == nil {
			value, err = c.measure(ctx, a, b)
		}
		return value
	}
	c.values = c.values[:0]
	for _, n := range around {
		var value float64
		switch c.linkage {
		case Ward:
			value = c.ward(x, n.slot)
		case Complete:
			value = max(known(n.toX, x, n.slot), known(n.toY, y, n.slot))
		default:
			value = known(n.toX, x, n.slot)
			value += share * (known(n.toY, y, n.slot) - value)
		}
		c.values = append(c.values, value)
	}
	if c.linkage != Ward {
		c.members[x] = append(c.members[x], c.members[y]...)
	}
	c.members[y] = nil
	return c.values, err
}

func (c *clusters[T]) ward(a, b int) float64 {
	var squares [1]T
	simd.Along(simd.SquaredGap, squares[:], c.members[a], 0, c.members[b], 0, c.rows)
	return math.Sqrt(2 * c.sizes[a] * c.sizes[b] / (c.sizes[a] + c.sizes[b]) * float64(squares[0]))
}

// measure returns the linkage between the clusters in two slots.
func (c *clusters[T]) measure(ctx context.Context, a, b int) (float64, error) {
	if c.linkage == Ward {
		return c.ward(a, b), nil
	}
	if len(c.members[a]) > len(c.members[b]) {
		a, b = b, a
	}
	x, y := c.view(a), c.view(b)
	var value float64
	var err error
	if x.Rows < tilesFrom || x.Rows*y.Rows*c.rows < tilesWork {
		value = c.foldDirectly(x, y)
	} else {
		value, err = c.foldTiles(ctx, x, y)
	}
	if c.linkage == Average {
		value /= float64(x.Rows) * float64(y.Rows)
	}
	return value, err
}

// From these many columns and multiply-adds, package pairwise repays its setting up.
const tilesFrom, tilesWork = 4, 1 << 15

func (c *clusters[T]) view(slot int) native.Mat[T] {
	return native.Mat[T]{Rows: len(c.members[slot]) / c.rows, Cols: c.rows, Stride: c.rows, Data: c.members[slot]}
}

// fold adds distances to a sum for average linkage, and otherwise to a maximum.
func (c *clusters[T]) fold(value float64, distances []T) float64 {
	if c.linkage == Average {
		return value + total(distances)
	}
	return max(value, float64(simd.MaxAbs(distances)))
}

func (c *clusters[T]) foldTiles(ctx context.Context, x, y native.Mat[T]) (float64, error) {
	var mu sync.Mutex
	var parts []float64
	err := pairwise.Tiles(ctx, matrix.FromRaw(x), matrix.FromRaw(y), c.metric, func(_, _ int, tile *matrix.Dense[T]) error {
		var part float64
		for i := range tile.Rows() {
			part = c.fold(part, tile.Row(i))
		}
		mu.Lock()
		defer mu.Unlock()
		parts = append(parts, part)
		return nil
	})
	if err != nil {
		return 0, err
	}
	slices.Sort(parts) // tiles come in any order, and the sum must not depend on it
	if c.linkage == Average {
		return total(parts), nil
	}
	return parts[len(parts)-1], nil
}

var pairings = [...]simd.Pairing{
	pairwise.Euclidean: simd.SquaredGap, pairwise.SquaredEuclidean: simd.SquaredGap, pairwise.Cosine: simd.SquaredGap,
	pairwise.Manhattan: simd.AbsoluteGap, pairwise.Chebyshev: simd.LargestGap,
}

func (c *clusters[T]) foldDirectly(x, y native.Mat[T]) (value float64) {
	var buffer [32]T
	for j := 0; j < y.Rows; j += len(buffer) {
		distances := buffer[:min(len(buffer), y.Rows-j)]
		for i := range x.Rows {
			simd.Along(pairings[c.metric], distances, x.Row(i), 0, y.Data[j*c.rows:], c.rows, c.rows)
			for at := 0; at < len(distances) && c.metric == pairwise.Euclidean; at++ {
				distances[at] = T(math.Sqrt(float64(distances[at])))
			}
			for at := 0; at < len(distances) && c.metric == pairwise.Cosine; at++ {
				if distances[at] /= 2; isZero(x.Row(i)) || isZero(y.Row(j+at)) {
					distances[at] = 1
				}
			}
			value = c.fold(value, distances)
		}
	}
	return value
}

func isZero[T matrix.Float](x []T) bool {
	return !slices.ContainsFunc(x, func(v T) bool { return v != 0 })
}

func total[T matrix.Float](x []T) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x = x[4:] {
		s0, s1, s2, s3 = s0+float64(x[0]), s1+float64(x[1]), s2+float64(x[2]), s3+float64(x[3])
	}
	for _, v := range x {
		s0 += float64(v)
	}
	return (s0 + s1) + (s2 + s3)
}
