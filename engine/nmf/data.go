package nmf

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

var (
	errNegative = fmt.Errorf("%w: NMF takes no negative values", matrix.ErrData)
	errZero     = fmt.Errorf("%w: the Itakura-Saito loss takes no zeros; add a small value or declare them missing", matrix.ErrData)
	errNaN      = fmt.Errorf("%w; declare empty cells missing to leave them out", matrix.ErrNotFinite)
)

// data is checked input: a *matrix.Dense, or a *sparse.CSR, which it always is if masked.
type data[T matrix.Float] struct {
	x matrix.Matrix[T]
	units
}

// units is what a fit knows of the data's size.
type units struct {
	masked   bool    // only the stored cells are observed
	scale    float64 // the caller's data is scale·x
	unit     float64 // what counts as 1 in a threshold or a start
	floor    float64 // the least prediction that a loss divides by
	observed float64 // the number of observed cells
	mean     float64 // of those
	squares  float64 // their sum of squares
	nonzeros int
}

func newData[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (*data[T], error) {
	x, largest, err := observe(ctx, x, p.Missing, p.Loss)
	if err != nil {
		return nil, err
	}
	d := &data[T]{x, units{masked: p.Missing != NoneMissing, scale: 1, unit: 1, floor: 0x1p-23}}
	if d.masked && d.stored() == 0 {
		return nil, fmt.Errorf("%w: every cell is missing", matrix.ErrEmpty)
	}
	ordinary := largest == 0 || largest >= 0x1p-20 && (largest <= 0x1p24 || largest <= 0x1p40 && !vec.Single[T]())
	if !ordinary {
		d.scale = math.Ldexp(1, max(math.Ilogb(largest), -1022)&^1) // a power of 4 has an exact root
		d.x = divided(x, d.scale)
	}
	if largest > 0 && !(ordinary && p.dataUnits) {
		d.unit = largest / d.scale
		d.floor = 0x1p-40 * d.unit
	}
	rows, cols := x.Dims()
	d.observed = float64(rows) * float64(cols)
	if d.masked {
		d.observed = float64(d.stored())
	}
	var nonzeros atomic.Int64
	sum, err := sumBlocks(ctx, d.x, 1, func(_, lo, hi int) (sum, squares float64) {
		count := 0
		for i := lo; i < hi; i++ {
			_, values := cells(d.x, i)
			rowSum, rowSquares, rowCount := moments(values)
			sum, squares, count = sum+rowSum, squares+rowSquares, count+rowCount
		}
		nonzeros.Add(int64(count))
		return sum, squares
	})
	d.mean, d.squares, d.nonzeros = sum[0]/d.observed, sum[1], int(nonzeros.Load())
	return d, err
}

func moments[T matrix.Float](values []T) (sum, squares float64, nonzeros int) {
	for _, value := range values {
		v := float64(value)
		sum, squares = sum+v, squares+v*v
		if math.Float64bits(v)<<1 != 0 { // as integers, this needs no branch
			nonzeros++
		}
	}
	return sum, squares, nonzeros
}

func (d *data[T]) stored() int { return stored(d.x) }

// hasUnstoredZeros reports whether cells that a sparse matrix leaves out count in the loss.
func (d *data[T]) hasUnstoredZeros() bool { return float64(d.stored()) < d.observed }

func stored[T matrix.Float](x matrix.Matrix[T]) int {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.NNZ()
	}
	rows, cols := x.Dims()
	return rows * cols
}

// cells returns the stored values of row i, and their columns unless x is dense.
func cells[T matrix.Float](x matrix.Matrix[T], i int) (indices []uint32, values []T) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.Row(i)
	}
	return nil, x.(*matrix.Dense[T]).Row(i)
}

func column(indices []uint32, entry int) int {
	if indices == nil {
		return entry
	}
	return int(indices[entry])
}

// observe checks x, drops its missing cells, and returns its largest value too.
func observe[T matrix.Float](ctx context.Context, x matrix.Matrix[T], missing Missing, loss Loss) (matrix.Matrix[T], float64, error) {
	var err error
	switch concrete := x.(type) {
	case *matrix.Dense[T]:
	case *sparse.CSR[T]:
		_, _, values := concrete.Raw()
		x = sparse.WithValues(concrete, values) // not a view, so that Raw costs nothing
	default:
		if x, err = matrix.Collect(ctx, x); err != nil {
			return nil, 0, err
		}
	}
	if missing != NoneMissing {
		if x, err = dropMissing(ctx, x, missing); err != nil {
			return nil, 0, err
		}
	}
	rows, cols := x.Dims()
	largest := make([]T, parallel.Workers(ctx))
	err = parallel.Ranges(ctx, rows, parallel.Grain(stored(x)/max(rows, 1)), func(worker, lo, hi int) error {
		var found T
		for i := lo; i < hi; i++ {
			indices, values := cells(x, i)
			rowLargest, fault := checkRow(indices, values, cols, missing, loss)
			if fault != nil {
				fault.Row = i
				return fault
			}
			found = max(found, rowLargest)
		}
		largest[worker] = max(largest[worker], found)
		return nil
	})
	return x, float64(slices.Max(largest)), err
}

// checkRow returns the largest of a row's observed values, or its first fault.
func checkRow[T matrix.Float](indices []uint32, values []T, cols int, missing Missing, loss Loss) (T, *matrix.CellError) {
	if loss == ItakuraSaito && missing == NoneMissing && len(values) < cols {
		absent := 0
		for absent < len(indices) && int(indices[absent]) == absent {
			absent++
		}
		return 0, &matrix.CellError{Col: absent, Err: errZero}
	}
	largest := vec.MaxAbs(values)
	finite := !math.IsNaN(float64(largest))
	for e, v := range values {
		if v >= 0 && finite && loss != ItakuraSaito {
			continue
		}
		if err := checkValue(float64(v), loss); err != nil {
			return 0, &matrix.CellError{Col: column(indices, e), Value: float64(v), Err: err}
		}
	}
	return largest, nil
}

func checkValue(v float64, loss Loss) error {
	switch {
	case math.IsNaN(v):
		return errNaN
	case math.IsInf(v, 0):
		return matrix.ErrNotFinite
	case v < 0:
		return errNegative
	case v == 0 && loss == ItakuraSaito:
		return errZero
	}
	return nil
}

// hides reports whether a cell of value v is unobserved.
func (m Missing) hides(v float64) bool {
	return m == ZeroMissing && v == 0 || m != NoneMissing && math.IsNaN(v)
}

// dropMissing returns the observed cells of x as a sparse matrix.
func dropMissing[T matrix.Float](ctx context.Context, x matrix.Matrix[T], missing Missing) (*sparse.CSR[T], error) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		if _, _, values := csr.Raw(); !slices.ContainsFunc(values, func(v T) bool { return missing.hides(float64(v)) }) {
			return csr, nil
		}
	}
	rows, cols := x.Dims()
	offsets, columns, kept := make([]int64, rows+1), []uint32{}, []T{}
	for i := 0; i < rows && ctx.Err() == nil; i++ {
		indices, values := cells(x, i)
		for e, v := range values {
			if !missing.hides(float64(v)) {
				columns, kept = append(columns, uint32(column(indices, e))), append(kept, v)
			}
		}
		offsets[i+1] = int64(len(kept))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return sparse.New(rows, cols, offsets, columns, kept)
}

func divided[T matrix.Float](x matrix.Matrix[T], by float64) matrix.Matrix[T] {
	csr, ok := x.(*sparse.CSR[T])
	if !ok {
		return scaled(x.(*matrix.Dense[T]), 1/by)
	}
	_, _, values := csr.Raw()
	values = slices.Clone(values)
	multiplyBy(values, 1/by)
	return sparse.WithValues(csr, values)
}

func convertData[U, T matrix.Float](ctx context.Context, d *data[T]) (*data[U], error) {
	if same, ok := any(d).(*data[U]); ok {
		return same, nil
	}
	if csr, ok := d.x.(*sparse.CSR[T]); ok {
		return &data[U]{sparse.Convert[U](csr), d.units}, nil
	}
	converted, err := matrix.Allocate[U](d.x.Dims())
	if err != nil {
		return nil, err
	}
	return &data[U]{converted, d.units}, linalg.Copy(ctx, converted, d.x.(*matrix.Dense[T]))
}

func transpose[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.Transpose(ctx)
	}
	rows, cols := x.Dims()
	transposed, err := matrix.Allocate[T](cols, rows)
	if err != nil {
		return nil, err
	}
	t, source := linalg.Raw(transposed), linalg.Raw(x.(*matrix.Dense[T]))
	return transposed, parallel.Ranges(ctx, rows, roundUp(parallel.Grain(cols), 64), func(_, lo, hi int) error {
		backend.Transpose(t.Slice(0, cols, lo, hi), rowsOf(source, lo, hi))
		return nil
	})
}
