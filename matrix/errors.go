package matrix

import (
	"errors"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
)

// Errors from every package of this module wrap one of these, for errors.Is.
var (
	ErrConfig        = errors.New("bad setting")
	ErrShape         = errors.New("wrong shape")
	ErrEmpty         = errors.New("nothing to work on")
	ErrData          = errors.New("bad data")
	ErrNotFinite     = backend.ErrNotFinite
	ErrTooLarge      = backend.ErrTooLarge
	ErrNoConvergence = backend.ErrNoConvergence
)

// CellError is a fault in one entry of a matrix. Row and Col count from 0.
type CellError struct {
	Row, Col int
	Value    float64
	Err      error
}

func (e *CellError) Error() string {
	return fmt.Sprintf("row %d, column %d is %g: %v", e.Row, e.Col, e.Value, e.Err)
}

func (e *CellError) Unwrap() error { return e.Err }

// BudgetError tells that a job does not fit in the memory that it was given. It wraps [ErrTooLarge].
type BudgetError struct {
	Need, Have int64  // bytes
	What       string // needs the memory
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("%v: %s needs %s of memory, and the budget is %s", ErrTooLarge, e.What, memory.Format(float64(e.Need)), memory.Format(float64(e.Have)))
}

func (*BudgetError) Unwrap() error { return ErrTooLarge }

// ConvergenceError says how far an iteration got before it reached its limit. It wraps [ErrNoConvergence].
type ConvergenceError struct {
	Converged, Wanted   int
	Residual, Tolerance float64 // the worst relative residual, and the one asked for
	Restarts, Products  int
}

func (e *ConvergenceError) Error() string {
	return fmt.Sprintf("%v: %d of %d values after %d restarts and %d products; the worst residual is %.2g, and the tolerance %.2g",
		ErrNoConvergence, e.Converged, e.Wanted, e.Restarts, e.Products, e.Residual, e.Tolerance)
}

func (*ConvergenceError) Unwrap() error { return ErrNoConvergence }

// CheckProduct returns an error unless dst can hold the product of a rows × cols
// matrix and b. It is for implementations of [Operator].
func CheckProduct[T Float](rows, cols int, dst, b *Dense[T]) error {
	if b.Rows() != cols || dst.Rows() != rows || dst.Cols() != b.Cols() {
		return fmt.Errorf("%w: %d×%d times %d×%d into %d×%d", ErrShape, rows, cols, b.Rows(), b.Cols(), dst.Rows(), dst.Cols())
	}
	return nil
}
