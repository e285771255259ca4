package gram

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Image returns Tall·q. A q of another precision is converted a few columns at a time.
func Image[T, W matrix.Float](ctx context.Context, p *Operand[T], q *matrix.Dense[W]) (*matrix.Dense[T], error) {
	long, _ := p.Tall().Dims()
	image, err := matrix.Allocate[T](long, q.Cols())
	if err != nil {
		return nil, err
	}
	strip := q.Cols()
	if p.Wide && p.Streamed() { // a stream's transposed product holds its result twice more
		strip = 32
	} else if vec.Single[T]() != vec.Single[W]() {
		strip = spmm.StripWidth[T]()
	}
	var tile spmm.Tile[T]
	defer tile.Release()
	for lo := 0; lo < q.Cols() && err == nil; lo += strip {
		hi := min(q.Cols(), lo+strip)
		columns, same := any(linalg.Columns(q, lo, hi)).(*matrix.Dense[T])
		if !same {
			columns = linalg.FromRaw(tile.Shaped(q.Rows(), hi-lo))
			err = linalg.Copy(ctx, columns, linalg.Columns(q, lo, hi))
		}
		err = cmp.Or(err, p.Tall().Mul(ctx, linalg.Columns(image, lo, hi), columns))
	}
	return image, err
}

// ImageFactor returns the R of Tall·q = Q·R, without holding the product whole
// if Tall's rows can be read.
func (p *Operand[T]) ImageFactor(ctx context.Context, q *matrix.Dense[T]) (*matrix.Dense[float64], error) {
	image := &imageSource[T]{operand: p, q: q}
	defer image.tile.Release()
	sum := matrix.New[float64](q.Cols(), q.Cols())
	err := image.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		term, err := linalg.Gram(ctx, block.(*matrix.Dense[T]))
		if err != nil {
			return err
		}
		return backend.Accumulate(ctx, linalg.Raw(sum), linalg.Raw(term))
	})
	if err != nil {
		return nil, err
	}
	factor, err := linalg.FactorGram(ctx, linalg.As[T](sum))
	if err != nil {
		return nil, err
	}
	if factor.Accurate() {
		return factor.R, nil
	}
	r, err := linalg.Triangle(ctx, image)
	if err != nil {
		return nil, err
	}
	return linalg.As[float64](r), nil
}

// imageSource is the rows of Tall·q.
type imageSource[T matrix.Float] struct {
	operand *Operand[T]
	q       *matrix.Dense[T]
	tile    spmm.Tile[T]
}

func (s *imageSource[T]) Dims() (rows, cols int) {
	rows, _ = s.operand.Tall().Dims()
	return rows, s.q.Cols()
}

func (s *imageSource[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	first := 0
	return s.operand.eachBlock(ctx, s.q.Cols(), func(block matrix.Operator[T]) error {
		rows, _ := block.Dims()
		image := linalg.FromRaw(s.tile.Shaped(rows, s.q.Cols()))
		if err := block.Mul(ctx, image, s.q); err != nil {
			return err
		}
		first += rows
		return visit(first-rows, image)
	})
}
