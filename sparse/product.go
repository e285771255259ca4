package sparse

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

func (m *CSR[T]) rows() spmm.Rows[T] {
	return spmm.Rows[T]{Offsets: m.offsets, Indices: m.indices, Values: m.values}
}

// Mul implements [matrix.Operator].
func (m *CSR[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	if err := matrix.CheckProduct(m.Rows(), m.cols, dst, b); err != nil || b.Cols() == 0 {
		return err
	}
	return spmm.Mul(ctx, linalg.Raw(dst), m.rows(), linalg.Raw(b))
}

// MulTrans implements [matrix.Operator], without a transposed copy.
func (m *CSR[T]) MulTrans(ctx context.Context, dst, b *matrix.Dense[T]) error {
	if err := matrix.CheckProduct(m.cols, m.Rows(), dst, b); err != nil || b.Cols() == 0 || m.cols == 0 {
		return err
	}
	scatterer := spmm.Scatterer[T]{Cols: m.cols, Entries: m.NNZ()}
	defer scatterer.Release()
	if spmm.HasLongSums[T](m.Rows()) {
		counts := make(spmm.Counts, m.cols)
		counts.Add(m.indices[m.offsets[0]:m.offsets[m.Rows()]])
		scatterer.Frequent = spmm.Frequent[T](counts)
	}
	return scatterer.Strips(ctx, b.Cols(), func(sums *spmm.Sums[T], j0, j1 int) error {
		err := sums.Add(ctx, m.rows(), func(tile *spmm.Tile[T], lo, hi int) backend.Mat[T] {
			return tile.Whole(linalg.Raw(b).Slice(lo, hi, j0, j1))
		})
		if err != nil {
			return err
		}
		return sums.Drain(ctx, linalg.Raw(dst).Slice(0, m.cols, j0, j1))
	})
}
