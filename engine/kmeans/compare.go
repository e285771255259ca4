package kmeans

import (
	"context"
	"math"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const (
	chunkRows   = 512     // that a worker takes at a time
	chunkValues = 1 << 18 // or as many dense rows as hold these
)

// targets is centres in groups, to be compared with rows. It is safe for concurrent use.
type targets[T matrix.Float] struct {
	centers backend.Mat[T]
	groups  [][]int
	// Each form is made when the first rows of its kind come.
	forDense  func() *codedCenters[T]
	forSparse func() *transposedCenters[T]
	forTable  func() linalg.DistanceTable[T]
}

func newTargets[T matrix.Float](centers *matrix.Dense[T], groups [][]int) *targets[T] {
	t := &targets[T]{centers: linalg.Raw(centers), groups: groups}
	t.forDense, t.forSparse = sync.OnceValue(t.code), sync.OnceValue(t.transpose)
	t.forTable = sync.OnceValue(func() linalg.DistanceTable[T] { return linalg.NewDistanceTable(t.centers) })
	return t
}

// comparer compares a chunk of rows, counted from 0, with the targets. It serves one goroutine.
type comparer interface {
	begin(lo, hi int)
	// distance is computed from differences.
	distance(row, center int) float64
}

// bounder is a comparer that rules out most targets for less than their distances cost. All but the table are.
type bounder interface {
	comparer
	// expect says that a row is read soon, and load readies it for bound.
	expect(row int)
	load(row int)
	// bound gives for each of some ascending rows a lower bound on its squared distance from each member
	// of a group, and the least of those, in units of unit squared. They may be negative. If skips is
	// not nil, it has for each row the place of a member whose bound is +Inf, or -1.
	bound(group int, rows, skips []int, visit func(row int, squared []float32, least float32))
	unit() float64
}

func chunkSize[T matrix.Float](block matrix.Matrix[T]) int {
	if _, ok := block.(*sparse.CSR[T]); ok {
		return chunkRows
	}
	_, cols := block.Dims()
	return max(1, min(chunkRows, chunkValues/cols))
}

// eachChunk shares out the rows of a block.
func (t *targets[T]) eachChunk(ctx context.Context, block matrix.Matrix[T], visit func(c comparer, lo, hi int)) error {
	rows, _ := block.Dims()
	newComparer := t.denseComparer
	if _, ok := block.(*sparse.CSR[T]); ok {
		newComparer = t.sparseComparer
	} else if plan.TabulatesDistances(t.centers.Rows, t.centers.Cols) {
		newComparer = t.tableComparer
	}
	comparers := make([]comparer, parallel.Workers(ctx))
	return parallel.Ranges(ctx, rows, chunkSize(block), func(worker, lo, hi int) error {
		if comparers[worker] == nil {
			comparers[worker] = newComparer(block)
		}
		comparers[worker].begin(lo, hi)
		visit(comparers[worker], lo, hi)
		return nil
	})
}

// between returns the distance of two rows, whatever their scale. scratch has one element.
func between[T matrix.Float](a, b, scratch []T) float64 {
	other := backend.Mat[T]{Rows: 1, Cols: len(b), Stride: len(b), Data: b}
	linalg.Distances(linalg.SquaredEuclidean, scratch, other, a)
	if low, high := vec.SafeSquares[T](); scratch[0] >= low && scratch[0] <= high {
		return math.Sqrt(float64(scratch[0]))
	}
	if linalg.Distances(linalg.Chebyshev, scratch, other, a); scratch[0] == 0 {
		return 0
	}
	var distance float64
	for k, v := range a {
		distance = math.Hypot(distance, float64(v)-float64(b[k]))
	}
	return distance
}
