package randproj

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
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

// denseIsFaster reports whether multiplying by all of a sparse R, zeros too, costs less
// than [denseProduct] and this many further multiply-adds a row. R is then small.
func denseIsFaster[T matrix.Float](r *sparse.CSR[T], further int) bool {
	const transposing, gathering = 8, 3 // a value or an entry, in multiply-adds for each lane
	in, out := r.Dims()
	return float64(in)*float64(simd.Padded[T](out)) <= float64(transposing*simd.Lanes[T]()*(in+out)+gathering*r.NNZ()+further) && in <= 1<<22/out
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

// sparseProduct returns x·w. Each task writes from where the products of all entries
// before it would end, and then the gaps that met products have left are closed.
func sparseProduct[T matrix.Float](ctx context.Context, x, w *sparse.CSR[T]) (*sparse.CSR[T], error) {
	const apart = 16 // words that keep the workers' scratch out of each other's cache lines
	rows, k := x.Rows(), w.Cols()
	words := (k + 63) / 64
	grain := parallel.Grain(rowCost(x, w) + words)
	starts := make([]int, (rows+grain-1)/grain+1)
	err := parallel.Ranges(ctx, rows, grain, func(_, lo, hi int) error {
		starts[lo/grain+1] = countProducts(x.Slice(lo, hi), w)
		return nil
	})
	for task := range len(starts) - 1 {
		starts[task+1] += starts[task]
	}
	room := starts[len(starts)-1]
	if err := cmp.Or(err, matrix.CheckSize[T](room, 2)); err != nil {
		return nil, err
	}
	z := simd.Rows[T]{Offsets: make([]int64, rows+1), Indices: memory.Uncleared[uint32](room), Values: memory.Uncleared[T](room)}
	sums, bitmaps := make([][]T, parallel.Workers(ctx)), make([][]uint64, parallel.Workers(ctx))
	err = parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		if sums[worker] == nil {
			sums[worker], bitmaps[worker] = make([]T, k, k+2*apart), make([]uint64, words, words+apart)
		}
		at := starts[lo/grain]
		multiplyRows(z.Offsets[lo+1:hi+1], z.Indices[at:], z.Values[at:], x.Slice(lo, hi), w, sums[worker], bitmaps[worker])
		return nil
	})
	if err != nil {
		return nil, err
	}
	for lo := 0; lo < rows; lo += grain {
		ends, from, to := z.Offsets[lo+1:min(rows, lo+grain)+1], starts[lo/grain], z.Offsets[lo]
		n := int(ends[len(ends)-1])
		copy(z.Indices[to:], z.Indices[from:from+n])
		copy(z.Values[to:], z.Values[from:from+n])
		for i := range ends {
			ends[i] += to
		}
	}
	n := z.Offsets[rows]
	memory.Release(z.Indices[n:])
	memory.Release(z.Values[n:])
	return sparse.FromKernel(k, spmm.Rows[T]{Offsets: z.Offsets, Indices: z.Indices[:n:n], Values: z.Values[:n:n]}), nil
}

// countProducts returns a bound on the entries of x·w.
func countProducts[T matrix.Float](x, w *sparse.CSR[T]) (bound int) {
	offsets, columns, _ := x.Raw()
	starts, _, _ := w.Raw()
	for i, end := range offsets[1:] {
		var products int64
		for _, j := range columns[offsets[i]:end] {
			products += starts[j+1] - starts[j]
		}
		bound += int(min(products, int64(w.Cols())))
	}
	return bound
}

// multiplyRows writes the entries of x·w, and where each row ends. A bitmap of the
// columns that a row reaches gives them in order. It and sum are zero between rows.
func multiplyRows[T matrix.Float](ends []int64, indices []uint32, values []T, x, w *sparse.CSR[T], sum []T, reached []uint64) {
	offsets, columns, cells := x.Raw()
	starts, targets, weights := w.Raw()
	n := 0
	for i := range ends {
		touched := false
		for at := offsets[i]; at < offsets[i+1]; at++ {
			j := columns[at]
			for e, end := starts[j], starts[j+1]; e < end; e++ {
				t := targets[e]
				sum[t] += cells[at] * weights[e]
				reached[t/64] |= 1 << (t % 64)
				touched = true
			}
		}
		if touched {
			n += drain(indices[n:], values[n:], sum, reached)
		}
		ends[i] = int64(n)
	}
}

// drain moves the reached sums out, counts them, and leaves sum and reached zero.
func drain[T matrix.Float](indices []uint32, values, sum []T, reached []uint64) (e int) {
	for at, word := range reached {
		for ; word != 0; word, e = word&(word-1), e+1 {
			t := 64*at + bits.TrailingZeros64(word)
			indices[e], values[e], sum[t] = uint32(t), sum[t], 0
		}
	}
	clear(reached)
	return e
}
