package nmf

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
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

func newSides[T matrix.Float](ctx context.Context, d *data[T], p settled, f *factors[T]) (w, h side[T], err error) {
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

// sparseRows returns rows lo to hi-1 of x, which must not be a view.
func sparseRows[T matrix.Float](x *sparse.CSR[T], lo, hi int) spmm.Rows[T] {
	offsets, indices, values := x.Raw()
	return spmm.Rows[T]{Offsets: offsets[lo : hi+1], Indices: indices, Values: values}
}

// product sets dst to rows lo to hi-1 of X·other.
func product[T matrix.Float](dst backend.Mat[T], x matrix.Matrix[T], lo, hi int, other backend.Mat[T]) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		sparseRows(csr, lo, hi).Gather(dst, other)
		return
	}
	backend.Gemm(false, false, 1, rowsOf(linalg.Raw(x.(*matrix.Dense[T])), lo, hi), other, 0, dst)
}

// rowsOf returns a view of rows lo to hi-1.
func rowsOf[T matrix.Float](m backend.Mat[T], lo, hi int) backend.Mat[T] {
	return m.Slice(lo, hi, 0, m.Cols)
}

func oneRow[T matrix.Float](values []T) backend.Mat[T] {
	return backend.Mat[T]{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}

// gramOf returns FᵀF, summed over blocks in float64.
func gramOf[T matrix.Float](ctx context.Context, f backend.Mat[T]) (backend.Mat[float64], error) {
	x := linalg.FromRaw(f)
	sums := newGramSums[T](taskCount(x, f.Cols), f.Cols)
	err := eachBlock(ctx, x, len(sums), func(_, task, lo, hi int) { sums.add(task, rowsOf(f, lo, hi)) })
	return sums.total(), err
}

// runningSum adds up many matrices of precision T, with an error that does not grow with their number.
// Terms go to recent, which moves into a sum in float64 after every few.
type runningSum[T matrix.Float] struct {
	recent  backend.Mat[T]
	terms   int
	earlier []float64
}

const mostTerms = 16

// added follows each addition to recent.
func (s *runningSum[T]) added() {
	if s.terms++; s.terms%mostTerms != 0 {
		return
	}
	if s.terms == mostTerms {
		clear(grow(&s.earlier, len(s.recent.Data)))
	}
	vec.Accumulate(s.earlier[:len(s.recent.Data)], s.recent.Data)
	clear(s.recent.Data)
}

// finish leaves the whole sum in recent, and starts the count anew.
func (s *runningSum[T]) finish() {
	if s.terms >= mostTerms {
		vec.Accumulate(s.earlier[:len(s.recent.Data)], s.recent.Data)
		vec.Convert(s.recent.Data, s.earlier[:len(s.recent.Data)])
	}
	s.terms = 0
}

// gramSums holds each task's share of FᵀF.
type gramSums[T matrix.Float] []runningSum[T]

func newGramSums[T matrix.Float](tasks, width int) gramSums[T] {
	sums := make(gramSums[T], tasks)
	for task := range sums {
		sums[task].recent = backend.NewMat[T](width, width)
	}
	return sums
}

func (g gramSums[T]) add(task int, block backend.Mat[T]) {
	backend.Gemm(true, false, 1, block, block, 1, g[task].recent)
	g[task].added()
}

// total returns the sum, and clears the shares.
func (g gramSums[T]) total() backend.Mat[float64] {
	total := backend.NewMat[float64](g[0].recent.Rows, g[0].recent.Cols)
	for task := range g {
		g[task].finish()
		vec.Accumulate(total.Data, g[task].recent.Data)
		clear(g[task].recent.Data)
	}
	return total
}

func columnSums[T matrix.Float](f backend.Mat[T]) []float64 {
	return linalg.ColumnSums(linalg.FromRaw(f))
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
