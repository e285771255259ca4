package kpca

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// Config controls Fit. The zero value keeps every component of the linear kernel.
type Config struct {
	// Components is the number to keep; 0 means all that have a positive eigenvalue.
	Components int
	Kernel     pairwise.Kernel
	// Precomputed says that the data is itself the n×n kernel matrix. A row to
	// transform is then the kernel between a new sample and the n fitted ones.
	Precomputed bool
	// Solver is Auto, Full or Lanczos. All three are exact.
	Solver solver.Solver
	// Landmarks, if not 0, approximates the kernel through so many random rows.
	Landmarks int
	// Memory is the most bytes of the kernel matrix to keep; the rest is computed
	// again for each product. For the linear kernel it is pca.Config.Memory. 0 means
	// half of the machine's memory.
	Memory int64
	// Inverse learns a map from scores back to rows, by kernel ridge regression.
	Inverse bool
	// Alpha is that regression's penalty; 0 means 1.
	Alpha float64
	// Seed picks the landmarks, and the start of Lanczos.
	Seed uint32
}

// settled is a checked Config with its defaults filled in.
type settled struct {
	Config
	epsilon float64 // the relative rounding of the kernel's entries
}

func (c Config) resolve(rows, cols int) (p settled, err error) {
	bad := func(format string, args ...any) (settled, error) {
		return p, setting.Errorf("%w: "+format, append([]any{matrix.ErrConfig}, args...)...)
	}
	switch limit := cmp.Or(c.Landmarks, rows); {
	case c.Landmarks < 0 || c.Landmarks > rows:
		return bad("{Landmarks} is %d, want 0 to %d", c.Landmarks, rows)
	case c.Components < 0 || c.Components > limit:
		return bad("{Components} is %d, want 0 to %d", c.Components, limit)
	case c.Solver != solver.Auto && c.Solver != solver.Full && c.Solver != solver.Lanczos:
		return bad("{Solver} is %v, want auto, full or lanczos", c.Solver)
	case c.Solver == solver.Lanczos && c.Components == 0:
		return bad("the lanczos solver needs a number of {Components}")
	case c.Memory < 0:
		return bad("{Memory} is %d, want 0 or more", c.Memory)
	case !(c.Alpha >= 0 && c.Alpha <= math.MaxFloat64):
		return bad("{Alpha} is %g, want a positive number", c.Alpha)
	case c.Alpha != 0 && !c.Inverse:
		return bad("{Alpha} is set, but {Inverse} is not")
	case c.Precomputed && (c.Kernel != pairwise.Kernel{} || c.Landmarks != 0 || c.Inverse):
		return bad("a Precomputed kernel allows no {Kernel}, {Landmarks} or {Inverse}")
	case c.Precomputed && rows != cols:
		return p, fmt.Errorf("%w: the precomputed kernel is %d×%d, not square", matrix.ErrShape, rows, cols)
	}
	if c.Inverse {
		c.Alpha = cmp.Or(c.Alpha, 1)
	}
	c.Memory = cmp.Or(c.Memory, memory.Limit()/2)
	c.Kernel, err = c.Kernel.Resolve(cols)
	return settled{Config: c}, err
}

func bytesOf[T matrix.Float]() int { return int(unsafe.Sizeof(T(0))) }

// fits reports whether a rows × cols matrix of T is within Memory.
func fits[T matrix.Float](p settled, rows, cols int) bool {
	return float64(rows)*float64(cols)*float64(bytesOf[T]()) <= float64(p.Memory)
}

// checkSquare returns an error unless the n×n matrices of a dense factorisation fit.
func checkSquare[T matrix.Float](p settled, n, copies int, purpose, remedy string) error {
	if fits[T](p, n, n) && matrix.CheckSize[T](n, copies*n) == nil {
		return nil
	}
	size := memory.Format(float64(n) * float64(n) * float64(bytesOf[T]()))
	return setting.Errorf("%w: %s needs a %d×%[3]d matrix of %s; "+remedy, matrix.ErrTooLarge, purpose, n, size)
}
