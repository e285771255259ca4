package agglo

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// clusters measures the linkage between clusters without a matrix of distances.
type clusters[T matrix.Float] struct {
	linkage Linkage
	metric  pairwise.Metric
	rows    int   // of the data, so the length of a column
	members [][]T // by slot: the cluster's columns one after another, or for Ward their mean
	sizes   []int32
}

func newClusters[T matrix.Float](columns *matrix.Dense[T], config Config) *clusters[T] {
	c := &clusters[T]{
		linkage: config.Linkage, metric: config.Metric, rows: columns.Cols(),
		members: make([][]T, columns.Rows()), sizes: slices.Repeat([]int32{1}, columns.Rows()),
	}
	for i := range c.members {
		column := columns.Row(i)
		if c.members[i] = column; c.metric == pairwise.Cosine && !isZero(column) {
			// At length 1, the cosine distance is half the squared Euclidean one.
			vec.Scale(column, 1/vec.MaxAbs(column), column)
			vec.Scale(column, T(1/math.Sqrt(float64(vec.Dot(column, column)))), column)
		}
	}
	return c
}

// unite moves cluster y into x.
func (c *clusters[T]) unite(x, y int32) {
	if c.linkage == Ward { // a step from one mean towards the other keeps equal columns equal
		vec.Axpy(c.members[y], -1, c.members[x])
		vec.Axpy(c.members[x], T(float64(c.sizes[y])/float64(c.sizes[x]+c.sizes[y])), c.members[y])
	} else {
		c.members[x] = append(c.members[x], c.members[y]...)
	}
	c.sizes[x], c.members[y] = c.sizes[x]+c.sizes[y], nil
}

// edge links the clusters in two slots. Its value is the linkage between their first
// few columns. Since a cluster grows only at its end, no two columns are compared twice.
type edge struct {
	slots   [2]int32 // negative once the edge is dropped
	covered [2]int32 // how many columns of each
	value   float64
}

// least returns a bound below the linkage of an edge's whole clusters.
func (c *clusters[T]) least(e *edge) float64 {
	switch c.linkage {
	case Complete:
		return e.value
	case Average:
		a, b := c.sizes[e.slots[0]], c.sizes[e.slots[1]]
		return (1 - 1e-12) * e.value * (float64(e.covered[0]) * float64(e.covered[1])) / (float64(a) * float64(b))
	default:
		return 0
	}
}

// join returns the linkage of two sets of pairs together, where the second is the given share of all.
func (c *clusters[T]) join(first, second, share float64) float64 {
	if c.linkage == Complete {
		return max(first, second)
	}
	return first + share*(second-first)
}

// measurer measures clusters for one goroutine.
type measurer[T matrix.Float] struct {
	*clusters[T]
	distances [128]T
}

// update makes an edge cover its whole clusters.
func (r *measurer[T]) update(ctx context.Context, e *edge) error {
	sizes := [2]int32{r.sizes[e.slots[0]], r.sizes[e.slots[1]]}
	if r.linkage == Ward && e.covered != sizes {
		e.covered, e.value = sizes, r.ward(e.slots[0], e.slots[1])
	}
	if min(e.covered[0], e.covered[1]) == 0 {
		e.covered = [2]int32{0, sizes[1]}
	}
	for side, size := range sizes {
		if done := e.covered[side]; done < size {
			value, err := r.measure(ctx, r.view(e.slots[side], done, size), r.view(e.slots[1-side], 0, e.covered[1-side]))
			if err != nil {
				return err
			}
			e.covered[side], e.value = size, r.join(e.value, value, float64(size-done)/float64(size))
		}
	}
	return nil
}

func (r *measurer[T]) ward(x, y int32) float64 {
	a, b := float64(r.sizes[x]), float64(r.sizes[y])
	linalg.Distances(linalg.SquaredEuclidean, r.distances[:], r.view(y, 0, 1), r.members[x])
	return math.Sqrt(2 * a * b / (a + b) * float64(r.distances[0]))
}

// measure returns the linkage between two sets of columns.
func (r *measurer[T]) measure(ctx context.Context, x, y backend.Mat[T]) (value float64, err error) {
	if x.Rows > y.Rows {
		x, y = y, x
	}
	if x.Rows < tilesFrom || x.Rows*y.Rows*r.rows < tilesWork {
		value = r.foldDirectly(x, y)
	} else {
		value, err = r.foldTiles(ctx, x, y)
	}
	if r.linkage == Average {
		value /= float64(x.Rows) * float64(y.Rows)
	}
	return value, err
}

// From these many columns and multiply-adds, package pairwise repays its setting up.
const tilesFrom, tilesWork = 10, 1 << 17

// view returns columns lo to hi-1 of a cluster, as rows.
func (c *clusters[T]) view(slot, lo, hi int32) backend.Mat[T] {
	return backend.Mat[T]{Rows: int(hi - lo), Cols: c.rows, Stride: c.rows, Data: c.members[slot][int(lo)*c.rows : int(hi)*c.rows]}
}

// fold adds distances to a sum for average linkage, and otherwise to a maximum.
func (c *clusters[T]) fold(value float64, distances []T) float64 {
	if c.linkage == Average {
		return value + total(distances)
	}
	return max(value, float64(vec.MaxAbs(distances)))
}

func (c *clusters[T]) foldTiles(ctx context.Context, x, y backend.Mat[T]) (float64, error) {
	var mu sync.Mutex
	var parts []float64
	err := pairwise.Tiles(ctx, linalg.FromRaw(x), linalg.FromRaw(y), c.metric, func(_, _ int, tile *matrix.Dense[T]) error {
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

var distanceOf = [...]linalg.Distance{
	pairwise.Euclidean: linalg.SquaredEuclidean, pairwise.SquaredEuclidean: linalg.SquaredEuclidean, pairwise.Cosine: linalg.SquaredEuclidean,
	pairwise.Manhattan: linalg.Manhattan, pairwise.Chebyshev: linalg.Chebyshev,
}

func (r *measurer[T]) foldDirectly(x, y backend.Mat[T]) (value float64) {
	c, buffer := r.clusters, &r.distances
	for j := 0; j < y.Rows; j += len(buffer) {
		distances := buffer[:min(len(buffer), y.Rows-j)]
		others := y.Slice(j, j+len(distances), 0, y.Cols)
		for i := range x.Rows {
			linalg.Distances(distanceOf[c.metric], distances, others, x.Row(i))
			if c.metric == pairwise.Euclidean {
				vec.Sqrt(distances)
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
