package scatter

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// stripWidth is how many columns of wide data are centred at a time.
const stripWidth = 256

// Wide is the matrix A = (X - Mean)·diag(Factors), read in strips of columns with no copy of X.
type Wide[T matrix.Float] struct {
	X             *matrix.Dense[T]
	Mean, Factors []float64
}

// Gram returns A·Aᵀ, summed in float32 tiles if single is set.
func (w Wide[T]) Gram(ctx context.Context, single bool) (*matrix.Dense[float64], error) {
	if single {
		return sumStrips(ctx, newStrips[float32](w))
	}
	return sumStrips(ctx, newStrips[float64](w))
}

func sumStrips[P, T matrix.Float](ctx context.Context, s strips[P, T]) (*matrix.Dense[float64], error) {
	origin := &moments.Stats{Rows: s.x.Cols, Columns: make([]moments.Column, s.x.Rows)}
	sums, _, err := Sum[P](ctx, s, Terms{Groups: []*moments.Stats{origin}, Units: slices.Repeat([]float64{1}, s.x.Rows), Rough: vec.Single[P]()})
	return sums, err
}

// MulTrans returns Aᵀ·B.
func (w Wide[T]) MulTrans(ctx context.Context, b *matrix.Dense[float64]) (*matrix.Dense[float64], error) {
	rows, cols := w.X.Dims()
	product, err := matrix.Allocate[float64](cols, b.Cols())
	if err != nil {
		return nil, err
	}
	s, parts := newStrips[float64](w), parallel.Parts(ctx, cols, rows*b.Cols())
	return product, parallel.For(ctx, parts, func(_, part int) error {
		room := s.room(rows)
		for lo, end := parallel.Part(cols, parts, part); lo < end && ctx.Err() == nil; lo += stripWidth {
			hi := min(end, lo+stripWidth)
			backend.Gemm(true, false, 1, s.read(room, 0, rows, lo, hi), linalg.Raw(b), 0, linalg.Raw(product).Slice(lo, hi, 0, b.Cols()))
		}
		return ctx.Err()
	})
}

// strips reads a [Wide] in precision P.
type strips[P, T matrix.Float] struct {
	x             backend.Mat[T]
	mean, factors []float64
	places        []int
}

func newStrips[P, T matrix.Float](w Wide[T]) strips[P, T] {
	s := strips[P, T]{linalg.Raw(w.X), w.Mean, w.Factors, make([]int, stripWidth/4)}
	for quad := range s.places {
		s.places[quad] = 4 * quad
	}
	return s
}

// room returns scratch space for so many rows of a strip.
func (s strips[P, T]) room(rows int) backend.Mat[P] {
	return backend.NewMat[P](rows, simd.Padded[P](min(s.x.Cols, stripWidth))|simd.PanelWidth[P]())
}

// read returns rows i0 to i1-1 of columns j0 to j1-1, in room.
func (s strips[P, T]) read(room backend.Mat[P], i0, i1, j0, j1 int) backend.Mat[P] {
	simd.Pack(room.Data, s.places, room.Stride, s.x.Data[i0*s.x.Stride+j0:], s.x.Stride, i1-i0, s.mean[j0:j1], s.factors[j0:j1])
	return room.Slice(0, i1-i0, 0, j1-j0)
}

// Dims is that of the transpose, whose rows Blocks visits.
func (s strips[P, T]) Dims() (rows, cols int) { return s.x.Cols, s.x.Rows }

func (s strips[P, T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[P]) error) error {
	const tileRows, blockCells = 32, 1 << 20
	rows, cols := s.x.Rows, s.x.Cols
	block, err := matrix.Allocate[P](min(cols, max(parallel.Workers(ctx), blockCells/stripWidth/rows)*stripWidth), rows)
	rooms := make([]backend.Mat[P], parallel.Workers(ctx))
	for first := 0; err == nil && first < cols; first += block.Rows() {
		block = block.Slice(0, min(block.Rows(), cols-first), 0, rows)
		err = parallel.Ranges(ctx, block.Rows(), stripWidth, func(worker, lo, hi int) error {
			if rooms[worker].Data == nil {
				rooms[worker] = s.room(tileRows)
			}
			for i := 0; i < rows; i += tileRows {
				end := min(rows, i+tileRows)
				backend.Transpose(linalg.Raw(block).Slice(lo, hi, i, end), s.read(rooms[worker], i, end, first+lo, first+hi))
			}
			return nil
		})
		if err == nil {
			err = visit(first, block)
		}
	}
	return err
}
