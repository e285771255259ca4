package kmeans

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/screen"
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
}

func newTargets[T matrix.Float](centers *matrix.Dense[T], groups [][]int) *targets[T] {
	t := &targets[T]{centers: linalg.Raw(centers), groups: groups}
	t.forDense, t.forSparse = sync.OnceValue(t.code), sync.OnceValue(t.transpose)
	return t
}

// comparer compares a chunk of rows, counted from 0, with the targets. It serves one goroutine.
type comparer interface {
	begin(lo, hi int)
	// distance is computed from differences.
	distance(row, center int) float64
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

// codedCenters is the targets for dense rows.
type codedCenters[T matrix.Float] struct {
	frame  *screen.Frame[T]
	strips []screen.Strip
}

func (t *targets[T]) code() *codedCenters[T] {
	c := &codedCenters[T]{screen.NewFrame(t.centers, screen.Distances), make([]screen.Strip, len(t.groups))}
	var codes screen.Codes
	encoder := c.frame.NewEncoder()
	for g, members := range t.groups {
		c.frame.Resize(&codes, len(members))
		for at, center := range members {
			encoder.EncodeRow(&codes, at, t.centers.Row(center))
		}
		c.frame.Pack(&c.strips[g], &codes, 0, len(members))
	}
	return c
}

type denseComparer[T matrix.Float] struct {
	*codedCenters[T]
	centers, chunk backend.Mat[T]
	block          matrix.Matrix[T]
	encoder        *screen.Encoder[T]
	sifter         *screen.Sifter
	scratch        [1]T
}

func (t *targets[T]) denseComparer(block matrix.Matrix[T]) comparer {
	c := t.forDense()
	return &denseComparer[T]{codedCenters: c, centers: t.centers, block: block, encoder: c.frame.NewEncoder(), sifter: c.frame.NewSifter()}
}

func (c *denseComparer[T]) begin(lo, hi int) {
	c.frame.Resize(&c.sifter.Queries, hi-lo)
	if dense, ok := c.block.(*matrix.Dense[T]); ok {
		c.chunk = linalg.Raw(dense).Slice(lo, hi, 0, c.centers.Cols)
		return
	}
	c.chunk = backend.NewMat[T](hi-lo, c.centers.Cols)
	for i := range hi - lo {
		c.block.CopyRow(c.chunk.Row(i), lo+i)
	}
}

func (c *denseComparer[T]) distance(row, center int) float64 {
	return between(c.chunk.Row(row), c.centers.Row(center), c.scratch[:])
}

func (c *denseComparer[T]) expect(row int) { vec.Prefetch(c.chunk.Row(row)) }

func (c *denseComparer[T]) load(row int) {
	c.encoder.EncodeRow(&c.sifter.Queries, row, c.chunk.Row(row))
}

func (c *denseComparer[T]) bound(group int, rows, skips []int, visit func(int, []float32, float32)) {
	c.sifter.Bound(&c.strips[group], rows, skips, visit)
}

func (c *denseComparer[T]) unit() float64 { return c.frame.Unit() }

// transposedCenters is the targets for sparse rows.
type transposedCenters[T matrix.Float] struct {
	columns []backend.Mat[T] // for each group, with a column for each member
	squares []float64        // each centre's squared length
	longest float64
}

func (t *targets[T]) transpose() *transposedCenters[T] {
	c, wide := &transposedCenters[T]{squares: make([]float64, t.centers.Rows)}, make([]float64, t.centers.Cols)
	for center := range c.squares {
		vec.Convert(wide, t.centers.Row(center))
		c.squares[center] = vec.Dot(wide, wide)
		c.longest = max(c.longest, math.Sqrt(c.squares[center]))
	}
	c.longest = max(1e-100, min(c.longest, 1e100))
	for _, members := range t.groups {
		rows := t.centers
		if len(t.groups) > 1 {
			rows = linalg.Raw(linalg.FromRaw(rows).SelectRows(members))
		}
		c.columns = append(c.columns, backend.Transposed(rows))
	}
	return c
}

type sparseComparer[T matrix.Float] struct {
	*targets[T]
	*transposedCenters[T]
	block           *sparse.CSR[T]
	first           int
	products, whole []T
	bounds          []float32
}

func (t *targets[T]) sparseComparer(block matrix.Matrix[T]) comparer {
	csr, _ := block.(*sparse.CSR[T])
	k := t.centers.Rows
	return &sparseComparer[T]{targets: t, transposedCenters: t.forSparse(), block: csr, products: make([]T, k), bounds: make([]float32, k)}
}

func (c *sparseComparer[T]) begin(lo, _ int) { c.first = lo }
func (c *sparseComparer[T]) expect(int)      {}
func (c *sparseComparer[T]) load(int)        {}
func (c *sparseComparer[T]) unit() float64   { return c.longest }

// distance takes the rest of the centre from its length, unless that would cancel.
func (c *sparseComparer[T]) distance(row, center int) float64 {
	const cancelled = 1e-4
	columns, values := c.block.Row(c.first + row)
	to := c.centers.Row(center)
	var differences, shared float64
	for e, column := range columns {
		v, w := float64(values[e]), float64(to[column])
		differences, shared = differences+(v-w)*(v-w), shared+w*w
	}
	low, high := vec.SafeSquares[float64]()
	if squared := differences + (c.squares[center] - shared); squared > cancelled*shared+low && squared < high {
		return math.Sqrt(squared)
	}
	if c.whole == nil {
		c.whole = make([]T, len(to)+1)
	}
	c.block.CopyRow(c.whole[:len(to)], c.first+row)
	return between(c.whole[:len(to)], to, c.whole[len(to):])
}

func (c *sparseComparer[T]) bound(group int, rows, skips []int, visit func(int, []float32, float32)) {
	members := c.groups[group]
	products, bounds, inverse := c.products[:len(members)], c.bounds[:len(members)], 1/(c.longest*c.longest)
	low, high := vec.SafeSquares[T]()
	for i, row := range rows {
		columns, values := c.block.Row(c.first + row)
		var own float64
		clear(products)
		for e, column := range columns {
			vec.Axpy(products, values[e], c.columns[group].Row(int(column)))
			own += float64(values[e]) * float64(values[e])
		}
		sure := 1 - float64(2*len(columns))*vec.Roundoff[T]() - 1e-5 // the share of the squares that rounding leaves
		for at, center := range members {
			bounds[at] = 0
			if squares := own + c.squares[center]; squares < float64(high) {
				bounds[at] = float32(min(1e30, (sure*squares-2*float64(products[at])-float64(low))*inverse))
			}
		}
		if skips != nil && skips[i] >= 0 {
			bounds[skips[i]] = float32(math.Inf(1))
		}
		visit(row, bounds, slices.Min(bounds))
	}
}
