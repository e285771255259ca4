package agglo

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/work"
)

const (
	mergeStage  = "merging columns"
	reportEvery = 256
)

// freeTree builds the whole tree from all distances between the rows of columns.
// It breaks ties and orders children as scikit-learn does, since the labels follow from that.
func freeTree[T matrix.Float](ctx context.Context, columns matrix.Matrix[T], config Config) ([]Merge, error) {
	d, _ := columns.Dims()
	distances, err := pairwise.Matrix(ctx, columns, nil, config.Metric)
	if err != nil {
		return nil, err
	}
	defer memory.Release(linalg.Raw(distances).Data)
	active := make([]int32, d)
	for i := range active {
		active[i] = int32(i)
	}
	if config.Linkage == Single {
		pairs, err := spanningPath(ctx, linalg.Raw(distances), active)
		return treeOf(pairs, d, config.Metric == pairwise.Cosine || config.Metric == pairwise.SquaredEuclidean), err
	}
	pairs, err := chainPairs(ctx, linalg.Raw(distances), active, config.Linkage)
	return treeOf(pairs, d, true), err
}

// checkFree returns an error unless the distances among d columns fit in memory.
func checkFree[T matrix.Float](d int) error {
	if err := matrix.CheckSize[T](d, d); err != nil {
		return fmt.Errorf("%w; a connectivity graph needs no such matrix of distances", err)
	}
	return nil
}

// progress reports now and then, and returns the context's error.
func progress(ctx context.Context, done, total int) error {
	if done%reportEvery == 0 {
		work.Report(ctx, mergeStage, done, total)
	}
	return ctx.Err()
}

// spanningPath is Prim's algorithm. It pairs each column with the one taken before
// it, which gives the same tree as the spanning tree's own edges.
func spanningPath[T matrix.Float](ctx context.Context, distances backend.Mat[T], left []int32) ([]Merge, error) {
	toTree := slices.Repeat([]T{T(math.Inf(1))}, len(left))
	pairs, last := make([]Merge, 0, len(left)), 0
	for left = left[1:]; len(left) > 0; {
		if err := progress(ctx, len(pairs), distances.Rows-1); err != nil {
			return nil, err
		}
		row, best, least := distances.Row(last), 0, T(math.Inf(1))
		for at, i := range left {
			if row[i] < toTree[i] {
				toTree[i] = row[i]
			}
			if toTree[i] < least {
				best, least = at, toTree[i]
			}
		}
		pairs, last = append(pairs, Merge{last, int(left[best]), float64(least)}), int(left[best])
		left = slices.Delete(left, best, best+1)
	}
	return pairs, nil
}

// chainPairs is the nearest-neighbour chain. It follows nearest neighbours until two
// clusters choose each other, and merges those in the place of the later one.
func chainPairs[T matrix.Float](ctx context.Context, distances backend.Mat[T], active []int32, linkage Linkage) ([]Merge, error) {
	sizes := slices.Repeat([]float64{1}, len(active))
	for i := range active {
		distances.Row(i)[i] = T(math.Inf(1))
	}
	pairs, chain := make([]Merge, 0, len(active)), make([]int, 0, len(active))
	for len(active) > 1 {
		if err := progress(ctx, len(pairs), distances.Rows-1); err != nil {
			return nil, err
		}
		if len(chain) == 0 {
			chain = append(chain, int(active[0]))
		}
		for {
			row, previous := distances.Row(chain[len(chain)-1]), chain[max(0, len(chain)-2)]
			next := nearest(row, active, previous)
			if next == previous {
				break
			}
			chain = append(chain, next)
		}
		x, y := slices.Min(chain[len(chain)-2:]), slices.Max(chain[len(chain)-2:])
		chain, pairs = chain[:len(chain)-2], append(pairs, Merge{x, y, float64(distances.Row(x)[y])})
		at, _ := slices.BinarySearch(active, int32(x))
		active = slices.Delete(active, at, at+1)
		combine(distances, active, sizes, x, y, linkage)
		sizes[y] += sizes[x]
	}
	return pairs, nil
}

// nearest returns the first active place of row's least value, or best if that ties with it.
func nearest[T matrix.Float](row []T, active []int32, best int) int {
	least := row[best]
	for _, i := range active {
		if row[i] < least {
			best, least = int(i), row[i]
		}
	}
	return best
}

// combine gives cluster y the distances of its union with x, by the formulas of Lance and Williams.
func combine[T matrix.Float](distances backend.Mat[T], active []int32, sizes []float64, x, y int, linkage Linkage) {
	fromX, fromY := distances.Row(x), distances.Row(y)
	nx, ny, height := sizes[x], sizes[y], float64(fromX[y])
	for _, i := range active { // the infinity on the diagonal stays one
		dx, dy := float64(fromX[i]), float64(fromY[i])
		switch n := sizes[i]; linkage {
		case Ward:
			share := 1 / (nx + ny + n)
			dy = math.Sqrt(max(0, (n+nx)*share*dx*dx+(n+ny)*share*dy*dy-n*share*height*height))
		case Average:
			dy = (nx*dx + ny*dy) / (nx + ny)
		default:
			dy = max(dx, dy)
		}
		fromY[i] = T(dy)
	}
	for _, i := range active {
		distances.Data[int(i)*distances.Stride+y] = fromY[i]
	}
}
