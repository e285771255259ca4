package moments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// runRows is how many rows are summed about one origin. It bounds the
// cancellation when the origin is an outlier.
const runRows = 1024

// runEntries is how many entries of sparse rows are summed in order, unless the columns are so
// many that merging them would cost more. It keeps the error from growing with the rows.
const runEntries = 1 << 16

// Of reads src once. NaN or an infinity is a [*matrix.CellError].
func Of[T matrix.Float](ctx context.Context, src matrix.Source[T]) (*Stats, error) {
	return scan(ctx, src, false)
}

// SkippingNaN is [Of] with NaN taken as a missing value.
func SkippingNaN[T matrix.Float](ctx context.Context, src matrix.Source[T]) (*Stats, error) {
	return scan(ctx, src, true)
}

func scan[T matrix.Float](ctx context.Context, src matrix.Source[T], skipNaN bool) (*Stats, error) {
	_, cols := src.Dims()
	if err := matrix.CheckSize[float64](8, cols); err != nil {
		return nil, err
	}
	total := New(cols)
	err := visit(ctx, src, func(_ int, block matrix.Matrix[T]) error {
		return addBlock(ctx, total, block, skipNaN)
	})
	if err != nil {
		return nil, err
	}
	for j := range total.Columns {
		if c := &total.Columns[j]; math.IsNaN(0 * (c.Mean + c.Dev)) {
			return nil, fmt.Errorf("%w: the values of column %d lie too far apart to subtract", matrix.ErrData, j)
		}
	}
	return total, nil
}

// visit is matrix.Visit that also holds the blocks to the source's shape, on which later passes rely.
func visit[T matrix.Float](ctx context.Context, src matrix.Source[T], add func(first int, block matrix.Matrix[T]) error) error {
	rows, cols := src.Dims()
	seen := 0
	err := matrix.Visit(ctx, src, func(first int, block matrix.Matrix[T]) error {
		n, width := block.Dims()
		if width != cols || first != seen || first+n > rows {
			return fmt.Errorf("%w: after %d rows, a %d×%d source gave a %d×%d block at row %d", matrix.ErrShape, seen, rows, cols, n, width, first)
		}
		seen += n
		return add(first, block)
	})
	if err == nil && seen != rows {
		return fmt.Errorf("%w: a source of %d rows ended after %d", matrix.ErrShape, rows, seen)
	}
	return err
}

func addBlock[T matrix.Float](ctx context.Context, total *Stats, block matrix.Matrix[T], skipNaN bool) error {
	rows, cols := block.Dims()
	if rows == 0 || cols == 0 {
		total.Rows += rows
		return nil
	}
	switch x := block.(type) {
	case *sparse.CSR[T]:
		parts := min(parallel.Parts(ctx, x.NNZ(), 2), 1+x.NNZ()/(8*cols)) // each part costs a merge of every column
		runs := 1 + x.NNZ()/parts/max(runEntries, 128*cols)
		return inParts(ctx, total, parts, func(s *Stats, part int) (err error) {
			for run := part * runs; run < (part+1)*runs && err == nil; run++ {
				lo, hi := x.Part(parts*runs, run)
				err = cmp.Or(ctx.Err(), addSparse(s, x, lo, hi, skipNaN))
			}
			return err
		})
	case *matrix.Dense[T]:
		parts := parallel.Parts(ctx, rows, (cols+1)/2)
		return inParts(ctx, total, parts, func(s *Stats, part int) error {
			lo, hi := parallel.Part(rows, parts, part)
			return addDense(ctx, s, linalg.Raw(x), lo, hi, skipNaN)
		})
	default:
		dense, err := matrix.Collect(ctx, block)
		if err != nil {
			return err
		}
		return addBlock(ctx, total, dense, skipNaN)
	}
}

// inParts gives each part statistics of its own, and merges them in order.
func inParts(ctx context.Context, total *Stats, parts int, add func(s *Stats, part int) error) error {
	stats := make([]*Stats, parts)
	err := parallel.For(ctx, parts, func(_, part int) error {
		if stats[part] = total; part > 0 {
			stats[part] = New(len(total.Columns))
		}
		return add(stats[part], part)
	})
	if err != nil {
		return err
	}
	for _, s := range stats[1:] {
		total.Merge(s)
	}
	return nil
}

// runSums holds what [linalg.AddDeviations] finds in a run of rows. Narrow, adjacent rows
// are taken several at a time as one, so that they fill whole vectors.
type runSums[T matrix.Float] struct{ origin, sum, squares, largest []float64 }

func newRunSums[T matrix.Float](x backend.Mat[T]) runSums[T] {
	n := x.Cols
	if n == x.Stride && n < 64 && (n < 16 || n%4 != 0) {
		n *= 4 * (1 + 4/n)
	}
	all := make([]float64, 4*n)
	return runSums[T]{all[:n], all[n : 2*n], all[2*n : 3*n], all[3*n:]}
}

// take sums the run about the origin's first row, into the first row of the others.
func (s runSums[T]) take(run backend.Mat[T]) {
	d, fold := run.Cols, len(s.origin)/run.Cols
	clear(s.sum)
	clear(s.squares)
	clear(s.largest)
	for j := d; j < len(s.origin); j += d {
		copy(s.origin[j:], s.origin[:d])
	}
	linalg.AddDeviations(s.sum, s.squares, s.largest, s.origin, backend.Mat[T]{Rows: run.Rows / fold, Cols: fold * d, Stride: fold * run.Stride, Data: run.Data})
	if rest := run.Rows % fold; rest > 0 {
		linalg.AddDeviations(s.sum, s.squares, s.largest, s.origin, backend.Mat[T]{Rows: 1, Cols: rest * d, Stride: rest * d, Data: run.Data[(run.Rows-rest)*d:]})
	}
	for j := len(s.origin) - 1; j >= d; j-- {
		s.sum[j-d] += s.sum[j]
		s.squares[j-d] += s.squares[j]
		s.largest[j-d] = max(s.largest[j-d], s.largest[j])
	}
}

func addDense[T matrix.Float](ctx context.Context, s *Stats, x backend.Mat[T], lo, end int, skipNaN bool) error {
	d := x.Cols
	sums := newRunSums(x)
	origin, sum, squares, largest := sums.origin[:d], sums.sum[:d], sums.squares[:d], sums.largest[:d]
	var values []float64
	for ; lo < end && ctx.Err() == nil; lo += runRows {
		run := x.Slice(lo, min(end, lo+runRows), 0, d)
		for j, c := range s.Columns {
			if origin[j] = c.Mean; c.Count == 0 {
				origin[j] = float64(run.Data[j])
			}
		}
		sums.take(run)
		checked := false
		for j, q := range squares {
			if q < largeSquare && (q > smallSquare || largest[j] == 0) {
				s.Columns[j] = s.Columns[j].Merge(fromSums(float64(run.Rows), origin[j], sum[j], q))
				continue
			}
			for i := 0; i < run.Rows && !checked; i++ {
				if at := firstRefused(run.Row(i), skipNaN); at >= 0 {
					return notFinite(lo+i, at, run.Row(i)[at])
				}
			}
			checked, values = true, values[:0]
			for i := range run.Rows {
				values = append(values, float64(run.Data[i*run.Stride+j]))
			}
			s.Columns[j] = s.Columns[j].Merge(describe(values))
		}
		s.Rows += run.Rows
	}
	return ctx.Err()
}

// addSparse sums about zero, which cancels little unless a column is nearly
// full. The columns for which that fails are gathered and described with care.
func addSparse[T matrix.Float](s *Stats, x *sparse.CSR[T], lo, hi int, skipNaN bool) error {
	sums := memory.Make[struct{ sum, squares float64 }](x.Cols())
	_, indices, values := x.Slice(lo, hi).Raw()
	for e, j := range indices {
		v, c := float64(values[e]), &sums[j]
		c.sum += v
		c.squares += v * v
		if v*v < smallSquare && v != 0 {
			c.squares = math.NaN()
		}
	}
	n := float64(hi - lo)
	count := max(n, 1)
	hard := map[uint32][]float64{}
	for j, c := range sums {
		switch column := &s.Columns[j]; {
		case !(c.squares < largeSquare && c.sum*c.sum <= 0.99*n*c.squares):
			hard[uint32(j)], sums[j].squares = nil, -1
		case column.Count == 0:
			mean := c.sum / count
			column.Count, column.Mean, column.Dev = n, mean, math.Sqrt(c.squares/count-mean*mean)
		default:
			*column = column.Merge(fromSums(n, 0, c.sum, c.squares))
		}
	}
	for i := lo; i < hi && len(hard) > 0; i++ {
		indices, values := x.Row(i)
		if e := firstRefused(values, skipNaN); e >= 0 {
			return notFinite(i, int(indices[e]), values[e])
		}
		for e, j := range indices {
			if sums[j].squares < 0 {
				hard[j] = append(hard[j], float64(values[e]))
			}
		}
	}
	for j, stored := range hard {
		zeros := Column{Count: n - float64(len(stored))}
		s.Columns[j] = s.Columns[j].Merge(zeros.Merge(describe(stored)))
	}
	s.Rows += hi - lo
	return nil
}

// fromSums describes count values by the sums of their distances from origin
// and of the squares of those.
func fromSums(count, origin, sum, squares float64) Column {
	if count == 0 {
		return Column{}
	}
	offset := sum / count
	return about(count, origin, offset, math.Sqrt(max(0, squares/count-offset*offset)))
}

// describe takes two passes over rescaled values, without NaN. It destroys them.
func describe(values []float64) Column {
	values = slices.DeleteFunc(values, math.IsNaN)
	_, exponent := math.Frexp(vec.MaxAbs(values))
	exponent = max(-1000, min(1000, exponent))
	vec.Scale(values, math.Ldexp(1, -exponent), values)
	var c Column
	for range 2 {
		var sum, squares float64
		for _, v := range values {
			sum, squares = sum+(v-c.Mean), squares+(v-c.Mean)*(v-c.Mean)
		}
		c = fromSums(float64(len(values)), c.Mean, sum, squares)
	}
	unit := math.Ldexp(1, exponent)
	return Column{c.Count, unit * c.Mean, unit * c.Low, unit * c.Dev}
}

// firstRefused returns the index of the first infinity or unwanted NaN, or -1.
func firstRefused[T matrix.Float](x []T, skipNaN bool) int {
	if !skipNaN {
		return matrix.FirstNotFinite(x)
	}
	return slices.IndexFunc(x, func(v T) bool { return math.IsInf(float64(v), 0) })
}

func notFinite[T matrix.Float](row, col int, v T) error {
	return &matrix.CellError{Row: row, Col: col, Value: float64(v), Err: matrix.ErrNotFinite}
}
