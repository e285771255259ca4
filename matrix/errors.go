package matrix

import (
	"errors"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/backend"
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

// CheckProduct returns an error unless dst can hold the product of a rows × cols
// matrix and b. It is for implementations of [Operator].
func CheckProduct[T Float](rows, cols int, dst, b *Dense[T]) error {
	if b.Rows() != cols || dst.Rows() != rows || dst.Cols() != b.Cols() {
		return fmt.Errorf("%w: %d×%d times %d×%d into %d×%d", ErrShape, rows, cols, b.Rows(), b.Cols(), dst.Rows(), dst.Cols())
	}
	return nil
}
