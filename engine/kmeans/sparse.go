package kmeans

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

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
	var all spmm.Rows[T]
	all.Offsets, all.Indices, all.Values = c.block.Raw()
	result := backend.Mat[T]{Rows: 1, Cols: len(products), Stride: len(products), Data: products}
	for i, row := range rows {
		columns, values := c.block.Row(c.first + row)
		var own float64
		for _, v := range values {
			own += float64(v) * float64(v)
		}
		all.Slice(c.first+row, c.first+row+1).Gather(result, c.columns[group])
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
