package gram

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// sparseProduct works a few columns at a time and never holds a whole block on the longer side.
type sparseProduct[W matrix.Float] struct {
	order     int
	wide      bool
	blocks    func(ctx context.Context, visit func(first int, rows spmm.Rows[W]) error) error
	scatterer spmm.Scatterer[W]
	rows      held[W] // all of them, or the current block
}

func newSparse[W, T matrix.Float](ctx context.Context, p *Operand[T]) (product Product[W], err error) {
	if p.columns != nil {
		product, err = newGathering[W](ctx, p)
	} else {
		product, err = newScattering[W](ctx, p)
	}
	if err != nil || p.Mean == nil {
		return product, err
	}
	return center(product, p), nil
}

func newScattering[W, T matrix.Float](ctx context.Context, p *Operand[T]) (Product[W], error) {
	rows, cols := p.A.Dims()
	s := &sparseProduct[W]{order: p.Order(), wide: p.Wide}
	s.scatterer = spmm.Scatterer[W]{Cols: cols, Entries: p.Entries, InTurn: p.Streamed()}
	s.blocks = func(_ context.Context, visit func(int, spmm.Rows[W]) error) error { return visit(0, s.rows.Rows) }
	var err error
	if csr, inMemory := p.Rows.(*sparse.CSR[T]); inMemory {
		err = hold(ctx, &s.rows, csr, p.Scale)
	} else {
		s.blocks = func(ctx context.Context, visit func(int, spmm.Rows[W]) error) error {
			return p.Rows.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
				if err := hold(ctx, &s.rows, block.(*sparse.CSR[T]), p.Scale); err != nil {
					return err
				}
				return visit(first, s.rows.Rows)
			})
		}
	}
	if err == nil && spmm.HasLongSums[W](rows) {
		counts := make(spmm.Counts, cols)
		err = p.Rows.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
			_, indices, _ := block.(*sparse.CSR[T]).Raw()
			counts.Add(indices)
			return nil
		})
		s.scatterer.Frequent = spmm.Frequent[W](counts)
	}
	return s, err
}

// held is sparse rows with scaled values.
type held[W matrix.Float] struct {
	spmm.Rows[W]
	scaled []W // the values, unless they are the data's own
}

// hold keeps a's pattern, and its values scaled and in precision W.
func hold[W, T matrix.Float](ctx context.Context, h *held[W], a *sparse.CSR[T], scale float64) error {
	offsets, indices, values := a.Raw()
	if same, ok := any(values).([]W); ok && scale == 1 {
		h.Rows = spmm.Rows[W]{Offsets: offsets, Indices: indices, Values: same}
		return nil
	}
	if len(h.scaled) < len(values) {
		h.scaled = memory.Make[W](len(values))
	}
	h.Rows = spmm.Rows[W]{Offsets: offsets, Indices: indices, Values: h.scaled[:len(values)]}
	return parallel.Each(ctx, len(values), 1, func(lo, hi int) {
		var buffer [512]T
		for ; lo < hi; lo += len(buffer) {
			run := buffer[:min(len(buffer), hi-lo)]
			vec.Scale(run, T(scale), values[lo:lo+len(run)])
			vec.Convert(h.Values[lo:], run)
		}
	})
}

func (s *sparseProduct[W]) Dims() (rows, cols int) { return s.order, s.order }

func (s *sparseProduct[W]) ReleaseScratch() {
	s.scatterer.Release()
	memory.Release(s.rows.scaled)
}

func (s *sparseProduct[W]) Mul(ctx context.Context, dst, b *matrix.Dense[W]) error {
	strip := s.tallStrip
	if s.wide {
		strip = s.wideStrip
	}
	return s.scatterer.Strips(ctx, b.Cols(), func(sums *spmm.Sums[W], j0, j1 int) error {
		return strip(ctx, sums, linalg.Raw(dst).Slice(0, s.order, j0, j1), linalg.Raw(b).Slice(0, s.order, j0, j1))
	})
}

// tallStrip sets y = Aᵀ(A·x), scattering each run of rows while it is in cache.
func (s *sparseProduct[W]) tallStrip(ctx context.Context, sums *spmm.Sums[W], y, x backend.Mat[W]) error {
	x = sums.Spare.Packed(x)
	err := s.blocks(ctx, func(_ int, rows spmm.Rows[W]) error {
		return sums.Add(ctx, rows, func(tile *spmm.Tile[W], lo, hi int) backend.Mat[W] {
			middle := tile.Shaped(hi-lo, x.Cols)
			rows.Slice(lo, hi).Gather(middle, x)
			return middle
		})
	})
	if err != nil {
		return err
	}
	return sums.Drain(ctx, y)
}

// wideStrip sets y = A(Aᵀ·x).
func (s *sparseProduct[W]) wideStrip(ctx context.Context, sums *spmm.Sums[W], y, x backend.Mat[W]) error {
	err := s.blocks(ctx, func(first int, rows spmm.Rows[W]) error {
		return sums.Add(ctx, rows, func(tile *spmm.Tile[W], lo, hi int) backend.Mat[W] {
			return tile.Whole(x.Slice(first+lo, first+hi, 0, x.Cols))
		})
	})
	if err != nil {
		return err
	}
	return sums.Use(ctx, func(middle backend.Mat[W]) error {
		return s.blocks(ctx, func(first int, rows spmm.Rows[W]) error {
			return spmm.Mul(ctx, y.Slice(first, first+rows.Len(), 0, y.Cols), rows, middle)
		})
	})
}

// gathering is one product after the other on sparse rows and their transpose. Neither its
// memory nor its work depends on the number of threads.
type gathering[W matrix.Float] struct {
	first, second held[W]
	input, middle spmm.Tile[W]
}

func newGathering[W, T matrix.Float](ctx context.Context, p *Operand[T]) (Product[W], error) {
	g, first, second := new(gathering[W]), p.Rows.(*sparse.CSR[T]), p.columns
	if p.Wide {
		first, second = second, first
	}
	return g, cmp.Or(hold(ctx, &g.first, first, p.Scale), hold(ctx, &g.second, second, p.Scale))
}

func (g *gathering[W]) Dims() (rows, cols int) { return g.second.Len(), g.second.Len() }

func (g *gathering[W]) ReleaseScratch() {
	g.input.Release()
	g.middle.Release()
	memory.Release(g.first.scaled)
	memory.Release(g.second.scaled)
}

func (g *gathering[W]) Mul(ctx context.Context, dst, b *matrix.Dense[W]) (err error) {
	strip := spmm.StripWidth[W]()
	for lo := 0; lo < b.Cols() && err == nil; lo += strip {
		hi := min(b.Cols(), lo+strip)
		x := g.input.Whole(linalg.Raw(linalg.Columns(b, lo, hi)))
		middle := g.middle.Shaped(g.first.Len(), x.Cols)
		if err = spmm.Mul(ctx, middle, g.first.Rows, x); err == nil {
			err = spmm.Mul(ctx, linalg.Raw(linalg.Columns(dst, lo, hi)), g.second.Rows, middle)
		}
	}
	return err
}

// centered corrects the Gram operator G of uncentred rows by a term of rank one.
// On the columns' side that is G - v·vᵀ, with v = √n·mean. On the rows' side it is
// P·G·P, with P = I - v·vᵀ and v the constant unit vector.
type centered[W matrix.Float] struct {
	Product[W]
	wide      bool
	v         *matrix.Dense[W]
	projected spmm.Tile[W]
}

func center[W, T matrix.Float](uncentered Product[W], p *Operand[T]) *centered[W] {
	rows, _ := p.A.Dims()
	v := slices.Repeat([]float64{1 / math.Sqrt(float64(rows))}, p.Order())
	if !p.Wide {
		vec.Scale(v, p.Scale*math.Sqrt(float64(rows)), p.Mean)
	}
	column := matrix.New[W](p.Order(), 1)
	vec.Convert(linalg.Raw(column).Data, v)
	return &centered[W]{Product: uncentered, wide: p.Wide, v: column}
}

func (c *centered[W]) Mul(ctx context.Context, dst, b *matrix.Dense[W]) error {
	input, along := b, b
	if c.wide {
		input, along = linalg.FromRaw(c.projected.Shaped(b.Dims())), dst
		if err := linalg.Copy(ctx, input, b); err != nil {
			return err
		}
		if err := c.subtract(ctx, input, b); err != nil {
			return err
		}
	}
	if err := c.Product.Mul(ctx, dst, input); err != nil {
		return err
	}
	return c.subtract(ctx, dst, along)
}

// subtract takes v·vᵀ·x from y.
func (c *centered[W]) subtract(ctx context.Context, y, x *matrix.Dense[W]) error {
	weights, err := linalg.MulTrans(ctx, c.v, x)
	if err != nil {
		return err
	}
	return linalg.Gemm(ctx, false, false, -1, c.v, weights, 1, y)
}
