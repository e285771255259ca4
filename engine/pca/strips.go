package pca

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

// stripWidth is how many columns of wide data are centred at a time.
const stripWidth = 256

// strips reads a dense matrix to decompose, divided by its total, in precision P.
type strips[P, T matrix.Float] struct {
	x             backend.Mat[T]
	mean, factors []float64
	places        []int
}

func newStrips[P, T matrix.Float](p *problem[T]) strips[P, T] {
	s := strips[P, T]{linalg.Raw(p.x.(*matrix.Dense[T])), p.stats.Means(), slices.Clone(p.factors), make([]int, stripWidth/4)}
	floats.Scale(1/p.total, s.factors)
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
