package nmf

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// side is one half of the problem: X with W, or Xᵀ with Hᵀ. Every solver is
// written for one side and applied to both in turn.
type side[T matrix.Float] struct {
	x       matrix.Matrix[T]
	factor  backend.Mat[T]
	penalty penalty
}

// penalty adds Σ linear[t]·w[t] + ridge[t]·w[t]²/2 to the loss of each row w of a factor.
type penalty struct{ linear, ridge []float64 }

func newSides[T matrix.Float](ctx context.Context, d *data[T], p plan, f *factors[T]) (w, h side[T], err error) {
	rows, cols := d.x.Dims()
	uniform := func(weight float64) penalty {
		// The loss grows as scale^β and a factor as √scale. The cap keeps float32 finite.
		term := func(share, power float64) []float64 {
			value := 0.0
			if weight*share > 0 {
				value = min(weight*share*math.Pow(d.scale, power-p.Loss.beta()), 0x1p80)
			}
			return slices.Repeat([]float64{value}, p.Components)
		}
		return penalty{term(p.L1Ratio, 0.5), term(1-p.L1Ratio, 1)}
	}
	w = side[T]{d.x, f.w, uniform(float64(cols) * p.AlphaW)}
	h = side[T]{nil, f.h, uniform(float64(rows) * p.AlphaH)}
	f.penalty = w.penalty
	h.x, err = transpose(ctx, d.x)
	return w, h, err
}

const (
	blockRows = 192 // a multiple of every kernel's tile
	mostTasks = 64
	taskWork  = 1 << 20
)

// taskCount returns into how many runs of rows to cut a pass over x. It does not
// depend on the threads, so neither do the sums, and the iteration cannot drift with them.
func taskCount[T matrix.Float](x matrix.Matrix[T], k int) int {
	rows, _ := x.Dims()
	return max(1, min(mostTasks, rows/max(blockRows/2, k), (stored(x)+rows*k)*(k+8)/taskWork))
}

func taskRows[T matrix.Float](x matrix.Matrix[T], tasks, task int) (lo, hi int) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.Part(tasks, task)
	}
	const tile = 32 // a tile that is not full costs as much as one that is
	rows, _ := x.Dims()
	lo, hi = parallel.Part((rows+tile-1)/tile, tasks, task)
	return lo * tile, min(rows, hi*tile)
}

// eachBlock calls visit on blocks of at most blockRows rows. The blocks of one
// task come in order, on one worker.
func eachBlock[T matrix.Float](ctx context.Context, x matrix.Matrix[T], tasks int, visit func(worker, task, lo, hi int)) error {
	return parallel.For(ctx, tasks, func(worker, task int) error {
		for lo, end := taskRows(x, tasks, task); lo < end && ctx.Err() == nil; lo += blockRows {
			visit(worker, task, lo, min(end, lo+blockRows))
		}
		return ctx.Err()
	})
}

// sumBlocks adds up two numbers over the blocks of x.
func sumBlocks[T matrix.Float](ctx context.Context, x matrix.Matrix[T], k int, terms func(worker, lo, hi int) (a, b float64)) ([2]float64, error) {
	sums := make([][2]float64, taskCount(x, k))
	err := eachBlock(ctx, x, len(sums), func(worker, task, lo, hi int) {
		a, b := terms(worker, lo, hi)
		sums[task] = [2]float64{sums[task][0] + a, sums[task][1] + b}
	})
	for _, sum := range sums[1:] {
		sums[0] = [2]float64{sums[0][0] + sum[0], sums[0][1] + sum[1]}
	}
	return sums[0], err
}

// pattern returns rows lo to hi-1 as the kernels take them. x must not be a view.
func pattern[T matrix.Float](x *sparse.CSR[T], lo, hi int) simd.Rows[T] {
	offsets, indices, values := x.Raw()
	return simd.Rows[T]{Offsets: offsets[lo : hi+1], Indices: indices, Values: values}
}

// product sets dst to rows lo to hi-1 of X·other.
func product[T matrix.Float](dst backend.Mat[T], x matrix.Matrix[T], lo, hi int, other backend.Mat[T]) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		simd.Gather(dst.Data, dst.Stride, pattern(csr, lo, hi), other.Data, other.Stride, other.Cols)
		return
	}
	slimProduct(dst, false, rowsOf(linalg.Raw(x.(*matrix.Dense[T])), lo, hi), other, false)
}

// slimProduct sets C to A·B or Aᵀ·B, or adds that to it. For the few columns that
// are usual here, it skips the packing that a BLAS library would not earn back.
func slimProduct[T matrix.Float](c backend.Mat[T], trans bool, a, b backend.Mat[T], add bool) {
	const widest, depth = 12, 1024 // vectors, and rows of B that stay in cache
	if b.Rows == 0 || b.Cols%simd.Lanes[T]() != 0 || b.Cols > widest*simd.Lanes[T]() || simd.Kernels() != "avx2" {
		var beta T
		if add {
			beta = 1
		}
		backend.Gemm(trans, false, 1, a, b, beta, c)
		return
	}
	aRow, aCol := a.Stride, 1
	if trans {
		aRow, aCol = 1, a.Stride
	}
	for k := 0; k < b.Rows; k += depth {
		simd.Panel(c.Data, c.Stride, a.Data[k*aCol:], aRow, aCol, b.Data[k*b.Stride:], b.Stride, c.Rows, min(depth, b.Rows-k), b.Cols, 1, add || k > 0)
	}
}

// rowsOf returns a view of rows lo to hi-1.
func rowsOf[T matrix.Float](m backend.Mat[T], lo, hi int) backend.Mat[T] {
	return m.Slice(lo, hi, 0, m.Cols)
}

// gramOf returns FᵀF, summed over blocks in float64.
func gramOf[T matrix.Float](ctx context.Context, f backend.Mat[T]) (backend.Mat[float64], error) {
	x := linalg.FromRaw(f)
	sums := newGramSums[T](taskCount(x, f.Cols), f.Cols)
	err := eachBlock(ctx, x, len(sums), func(_, task, lo, hi int) { sums.add(task, rowsOf(f, lo, hi)) })
	return sums.total(), err
}

// gramSums holds each task's share of FᵀF.
type gramSums[T matrix.Float] []backend.Mat[T]

func newGramSums[T matrix.Float](tasks, width int) gramSums[T] {
	sums := make(gramSums[T], tasks)
	for task := range sums {
		sums[task] = backend.NewMat[T](width, width)
	}
	return sums
}

func (g gramSums[T]) add(task int, block backend.Mat[T]) {
	slimProduct(g[task], true, block, block, true)
}

// total returns the sum, and clears the shares.
func (g gramSums[T]) total() backend.Mat[float64] {
	total := backend.NewMat[float64](g[0].Rows, g[0].Cols)
	for _, share := range g {
		for i, v := range share.Data {
			total.Data[i] += float64(v)
		}
		clear(share.Data)
	}
	return total
}

// columnSums returns the sum of the rows of f.
func columnSums[T matrix.Float](f backend.Mat[T]) []float64 {
	sums, row := make([]float64, f.Cols), make([]float64, f.Cols)
	for i := range f.Rows {
		vec.Convert(row, f.Row(i))
		vec.Axpy(sums, 1, row)
	}
	return sums
}

// grow returns a buffer of n elements, reusing the memory of *buffer if it can.
func grow[E any](buffer *[]E, n int) []E {
	if cap(*buffer) < n {
		*buffer = make([]E, n, max(n, 2*cap(*buffer)))
	}
	return (*buffer)[:n]
}

// growMat is grow for a matrix.
func growMat[T matrix.Float](buffer *[]T, rows, cols int) backend.Mat[T] {
	return backend.Mat[T]{Rows: rows, Cols: cols, Stride: cols, Data: grow(buffer, rows*cols)}
}
