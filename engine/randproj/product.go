package randproj

import (
	"context"
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/sparse"
)

// denseProduct sets dst = X·Aᵀ. It transposes a few rows of X at a time, so that
// each entry of A meets all of them in whole vectors.
func denseProduct[T matrix.Float](ctx context.Context, dst, x *matrix.Dense[T], a *sparse.CSR[T]) error {
	offsets, indices, values := a.Raw()
	rows, width := simd.Rows[T]{Offsets: offsets, Indices: indices, Values: values}, simd.PanelWidth[T]()
	if x.Cols() <= 1024 {
		width *= 2
	}
	type tiles struct{ in, out native.Mat[T] }
	scratch := make([]tiles, parallel.Workers(ctx))
	return parallel.Ranges(ctx, x.Rows(), width*parallel.Grain(width*(x.Cols()+a.NNZ())/8), func(worker, lo, end int) error {
		s := &scratch[worker]
		if s.in.Data == nil {
			*s = tiles{native.NewMat[T](x.Cols(), width), native.NewMat[T](a.Rows(), width)}
		}
		for ; lo < end; lo += width {
			n := min(width, end-lo)
			if _, err := x.Slice(lo, lo+n, 0, x.Cols()).MaxAbs(ctx); err != nil {
				_, err = x.MaxAbs(ctx) // to count the row from the top
				return err
			}
			native.Transpose(s.in.Slice(0, x.Cols(), 0, n), x.Raw().Slice(lo, lo+n, 0, x.Cols()))
			simd.Gather(s.out.Data, width, rows, s.in.Data, width, width)
			native.Transpose(dst.Raw().Slice(lo, lo+n, 0, a.Rows()), s.out.Slice(0, a.Rows(), 0, n))
		}
		return nil
	})
}

// addRow adds v times row j of w to sum.
func addRow[T matrix.Float](sum []T, v T, w *sparse.CSR[T], j int) {
	indices, values := w.Row(j)
	for e, t := range indices {
		sum[t] += v * values[e]
	}
}

// rowProduct sets dst to a sparse row times w.
func rowProduct[T matrix.Float](dst []T, indices []uint32, values []T, w *sparse.CSR[T]) {
	clear(dst)
	for e, j := range indices {
		addRow(dst, values[e], w, int(j))
	}
}

// rowCost returns the rough number of operations in a row of x·w.
func rowCost[T matrix.Float](x, w *sparse.CSR[T]) int {
	return (1 + x.NNZ()/max(1, x.Rows())) * (8 + w.NNZ()/w.Rows())
}

// sparseProduct returns x·w, by one pass that counts each row's entries and one
// that sums them. A bitmap of the columns that a row reaches gives them in order.
func sparseProduct[T matrix.Float](ctx context.Context, x, w *sparse.CSR[T]) (*sparse.CSR[T], error) {
	const apart = 16 // words that keep the workers' bitmaps out of each other's cache lines
	rows, k := x.Rows(), w.Cols()
	words := (k + 63) / 64
	grain, bitmaps := parallel.Grain(rowCost(x, w)+words), make([]uint64, parallel.Workers(ctx)*(words+apart))
	offsets := make([]int64, rows+1)
	err := parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		reached := bitmaps[worker*(words+apart):][:words]
		for i := lo; i < hi; i++ {
			columns, _ := x.Row(i)
			mark(reached, columns, w)
			for _, word := range reached {
				offsets[i+1] += int64(bits.OnesCount64(word))
			}
			clear(reached)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		offsets[i+1] += offsets[i]
	}
	if err := matrix.CheckSize[T](int(offsets[rows]), 2); err != nil {
		return nil, err
	}
	indices, values := memory.Make[uint32](int(offsets[rows])), memory.Make[T](int(offsets[rows]))
	sums := make([][]T, parallel.Workers(ctx))
	err = parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		if sums[worker] == nil {
			sums[worker] = make([]T, k)
		}
		reached, sum := bitmaps[worker*(words+apart):][:words], sums[worker]
		for i := lo; i < hi; i++ {
			columns, cells := x.Row(i)
			accumulate(sum, reached, columns, cells, w)
			drain(indices[offsets[i]:offsets[i+1]], values[offsets[i]:], sum, reached)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sparse.New(rows, k, offsets, indices, values)
}

func mark[T matrix.Float](reached []uint64, columns []uint32, w *sparse.CSR[T]) {
	for _, j := range columns {
		indices, _ := w.Row(int(j))
		for _, t := range indices {
			reached[t/64] |= 1 << (t % 64)
		}
	}
}

func accumulate[T matrix.Float](sum []T, reached []uint64, columns []uint32, cells []T, w *sparse.CSR[T]) {
	for at, j := range columns {
		indices, values := w.Row(int(j))
		for e, t := range indices {
			sum[t] += cells[at] * values[e]
			reached[t/64] |= 1 << (t % 64)
		}
	}
}

// drain moves the reached sums out, and leaves sum and reached zero.
func drain[T matrix.Float](indices []uint32, values, sum []T, reached []uint64) {
	e := 0
	for at, word := range reached {
		for ; word != 0; word, e = word&(word-1), e+1 {
			t := 64*at + bits.TrailingZeros64(word)
			indices[e], values[e], sum[t] = uint32(t), sum[t], 0
		}
	}
	clear(reached)
}
