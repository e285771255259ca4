package gram

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

// WorthForming reports whether [Form] applies, and in precision W saves a third of
// the time of so many products with single vectors. A must be dense, in rows that
// can be read, and of a size whose square is safe.
func WorthForming[W, T matrix.Float](p *Plan[T], products int) bool {
	_, dense := p.rows.(*matrix.Dense[T])
	if !dense && (!p.Streamed() || p.Wide || p.Sparse) || p.mean != nil || p.Scale <= 0x1p-30 || p.Scale >= 0x1p30 {
		return false
	}
	long, short := p.Tall.Dims()
	formed := float64(short) * float64(long+2*products) * float64(simd.Lanes[T]()/simd.Lanes[W]())
	return 1.5*formed < 4*float64(long)*float64(products)
}

// Formed is a Gram matrix itself.
type Formed[W matrix.Float] struct{ *matrix.Dense[W] }

// Release implements [Product].
func (f Formed[W]) Release() { memory.Release(linalg.Raw(f.Dense).Data) }

// Form returns the Gram matrix as a [Formed], in precision W, which is at least T's.
// Its rounding error is that of its largest entry.
func Form[W, T matrix.Float](ctx context.Context, p *Plan[T]) (Product[W], error) {
	g, err := matrix.Allocate[W](p.Order(), p.Order())
	if err != nil {
		return nil, err
	}
	err = p.rows.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		dense, ok := block.(*matrix.Dense[T])
		if !ok {
			if dense, err = matrix.Collect(ctx, block); err != nil {
				return err
			}
			defer memory.Release(linalg.Raw(dense).Data)
		}
		return addGram(ctx, g, dense, p.Wide)
	})
	if err != nil {
		return nil, err
	}
	return Formed[W]{g}, linalg.ScaleColumns(ctx, g, slices.Repeat([]float64{p.Scale * p.Scale}, g.Cols()))
}

// addGram adds a's Gram matrix to g. A narrower a is widened a piece at a time.
func addGram[W, T matrix.Float](ctx context.Context, g *matrix.Dense[W], a *matrix.Dense[T], wide bool) error {
	if same, ok := any(a).(*matrix.Dense[W]); ok {
		return backend.Gram(ctx, !wide, linalg.Raw(same), 1, linalg.Raw(g))
	}
	var tile spmm.Tile[W]
	defer tile.Release()
	long, step := a.Rows(), max(2048, 1<<20/g.Rows())
	if wide {
		long = a.Cols()
	}
	for lo := 0; lo < long; lo += step {
		var piece *matrix.Dense[T]
		if hi := min(long, lo+step); wide {
			piece = linalg.Columns(a, lo, hi)
		} else {
			piece = a.Slice(lo, hi, 0, a.Cols())
		}
		widened := linalg.FromRaw(tile.Shaped(piece.Dims()))
		if err := linalg.Copy(ctx, widened, piece); err != nil {
			return err
		}
		if err := backend.Gram(ctx, !wide, linalg.Raw(widened), 1, linalg.Raw(g)); err != nil {
			return err
		}
	}
	return nil
}
