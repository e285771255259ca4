package kmeans

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/screen"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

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
	c.chunk = denseRows(c.block, lo, hi)
}

// denseRows returns a view of rows lo to hi-1, or a copy if the block is of another type.
func denseRows[T matrix.Float](block matrix.Matrix[T], lo, hi int) backend.Mat[T] {
	_, cols := block.Dims()
	if dense, ok := block.(*matrix.Dense[T]); ok {
		return linalg.Raw(dense).Slice(lo, hi, 0, cols)
	}
	rows := backend.NewMat[T](hi-lo, cols)
	for i := range hi - lo {
		block.CopyRow(rows.Row(i), lo+i)
	}
	return rows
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

// tableComparer finds all distances of a chunk at once, which for few, short centres costs less than any bound.
type tableComparer[T matrix.Float] struct {
	*targets[T]
	block        matrix.Matrix[T]
	filler       linalg.DistanceTable[T]
	chunk, table backend.Mat[T]
	scale        float64
	bounds       []float32
	scratch      [1]T
}

func (t *targets[T]) tableComparer(block matrix.Matrix[T]) comparer {
	c := &tableComparer[T]{targets: t, block: block, filler: t.forTable(), bounds: make([]float32, t.centers.Rows)}
	rows, _ := block.Dims()
	c.table = backend.NewMat[T](min(rows, chunkSize(block)), c.filler.Width)
	for center := range t.centers.Rows {
		c.scale = max(c.scale, between(t.centers.Row(0), t.centers.Row(center), c.scratch[:]))
	}
	c.scale = max(1e-100, min(cmp.Or(c.scale, 1), 1e100))
	return c
}

func (c *tableComparer[T]) begin(lo, hi int) {
	c.chunk = denseRows(c.block, lo, hi)
	c.filler.Fill(linalg.SquaredEuclidean, c.table, c.chunk)
}

func (c *tableComparer[T]) expect(int)    {}
func (c *tableComparer[T]) load(int)      {}
func (c *tableComparer[T]) unit() float64 { return c.scale }

func (c *tableComparer[T]) distance(row, center int) float64 {
	low, high := vec.SafeSquares[T]()
	if squared := c.table.Data[row*c.table.Stride+center]; squared >= low && squared <= high {
		return math.Sqrt(float64(squared))
	}
	return between(c.chunk.Row(row), c.centers.Row(center), c.scratch[:])
}

func (c *tableComparer[T]) bound(group int, rows, skips []int, visit func(int, []float32, float32)) {
	members, inverse := c.groups[group], (1-1e-6)/(c.scale*c.scale) // less the rounding to float32
	bounds, excluded := c.bounds[:len(members)], float32(math.Inf(1))
	safeLow, safeHigh := vec.SafeSquares[T]()
	low, high := max(float64(safeLow), 1e-30/inverse), min(float64(safeHigh), 1e30/inverse)
	for i, row := range rows {
		squares := c.table.Data[row*c.table.Stride:]
		for at, center := range members {
			if squared := float64(squares[center]); squared >= low && squared <= high {
				bounds[at] = float32(squared * inverse)
			} else {
				bounds[at] = 0
			}
		}
		if skips != nil && skips[i] >= 0 {
			bounds[skips[i]] = excluded
		}
		least := math.Float32bits(excluded)
		for _, bound := range bounds {
			least = min(least, math.Float32bits(bound)) // as integers, which takes no branch
		}
		visit(row, bounds, math.Float32frombits(least))
	}
}
