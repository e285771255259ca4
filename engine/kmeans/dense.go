package kmeans

import (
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
