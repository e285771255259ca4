// Package check holds the tests of input that all methods share. The caller adds
// its package name to the error, with [Named].
package check

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/matrix"
)

// Named puts a package's name before err, unless that is nil.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Shaped is anything with rows and columns.
type Shaped interface{ Dims() (rows, cols int) }

// Dims returns the shape of x, which for nil is 0×0.
func Dims(x Shaped) (rows, cols int) {
	if x == nil {
		return 0, 0
	}
	return x.Dims()
}

// Data returns the shape of data to fit on, which needs a column and minRows rows.
func Data(x Shaped, minRows int) (rows, cols int, err error) {
	rows, cols = Dims(x)
	switch {
	case rows == 0 || cols == 0:
		err = fmt.Errorf("%w: the data is %d×%d", matrix.ErrEmpty, rows, cols)
	case rows < minRows:
		err = fmt.Errorf("%w: at least %d rows are needed, and the data has %d", matrix.ErrShape, minRows, rows)
	}
	return rows, cols, err
}

// Components returns an error unless k is from 1 to the shorter side of the data.
func Components(k, rows, cols int) error {
	if limit := min(rows, cols); k < 1 || k > limit {
		return fmt.Errorf("%w: %d components asked of %d×%d data, want 1 to %d", matrix.ErrConfig, k, rows, cols, limit)
	}
	return nil
}

// Width returns an error unless x has the columns that a model takes.
func Width(x Shaped, want int) error {
	if _, cols := Dims(x); cols != want {
		return fmt.Errorf("%w: the data has %d columns, and the model takes %d", matrix.ErrShape, cols, want)
	}
	return nil
}

// Rows returns an error unless x is finite and has the columns that a model takes.
func Rows[T matrix.Float](ctx context.Context, x matrix.Matrix[T], want int) error {
	if err := Width(x, want); err != nil {
		return err
	}
	_, err := x.MaxAbs(ctx)
	return err
}

// Destination returns an error unless dst is rows × cols.
func Destination(dst Shaped, rows, cols int) error {
	if r, c := Dims(dst); r != rows || c != cols {
		return fmt.Errorf("%w: the destination is %d×%d, want %d×%d", matrix.ErrShape, r, c, rows, cols)
	}
	return nil
}

// Into checks the shapes given to the TransformInto method of a model with these dims.
func Into(dst, x Shaped, dims func() (in, out int)) error {
	in, out := dims()
	rows, _ := Dims(x)
	return cmp.Or(Width(x, in), Destination(dst, rows, out))
}

// Transform allocates the result of a model with these dims, and has its
// TransformInto set every cell. named is for the errors that come before that.
func Transform[T matrix.Float](
	ctx context.Context, x matrix.Matrix[T], dims func() (in, out int),
	into func(context.Context, *matrix.Dense[T], matrix.Matrix[T]) error, named func(error) error,
) (*matrix.Dense[T], error) {
	in, out := dims()
	if err := Width(x, in); err != nil {
		return nil, named(err)
	}
	rows, _ := x.Dims()
	dst, err := matrix.Allocate[T](rows, out)
	if err != nil {
		return nil, named(err)
	}
	if err := into(ctx, dst, x); err != nil {
		return nil, err
	}
	return dst, nil
}

// Inverse is [Transform] for the way back.
func Inverse[T matrix.Float](
	ctx context.Context, z *matrix.Dense[T], dims func() (in, out int),
	into func(ctx context.Context, dst, z *matrix.Dense[T]) error, named func(error) error,
) (*matrix.Dense[T], error) {
	fill := func(ctx context.Context, dst *matrix.Dense[T], _ matrix.Matrix[T]) error { return into(ctx, dst, z) }
	return Transform(ctx, z, Backward(dims), fill, named)
}

// Backward returns the dims of a map's inverse.
func Backward(dims func() (in, out int)) func() (in, out int) {
	return func() (in, out int) {
		out, in = dims()
		return in, out
	}
}

// Row checks the arguments of a TransformRow method, without allocating if they are right.
func Row[T matrix.Float](dst, row []T, in, out int) error {
	if len(row) != in || len(dst) != out {
		return fmt.Errorf("%w: a row of %d values into %d, want %d into %d", matrix.ErrShape, len(row), len(dst), in, out)
	}
	if j := matrix.FirstNotFinite(row); j >= 0 {
		return &matrix.CellError{Col: j, Value: float64(row[j]), Err: matrix.ErrNotFinite}
	}
	return nil
}

// Entries is [Row] for a sparse row.
func Entries[T matrix.Float](dst []T, indices []uint32, values []T, in, out int) error {
	if len(indices) != len(values) || len(dst) != out {
		return fmt.Errorf("%w: %d indices and %d values into %d, want as many of each into %d", matrix.ErrShape, len(indices), len(values), len(dst), out)
	}
	for _, j := range indices {
		if int(j) >= in {
			return fmt.Errorf("%w: an entry in column %d, and the model takes %d columns", matrix.ErrShape, j, in)
		}
	}
	if e := matrix.FirstNotFinite(values); e >= 0 {
		return &matrix.CellError{Col: int(indices[e]), Value: float64(values[e]), Err: matrix.ErrNotFinite}
	}
	return nil
}
