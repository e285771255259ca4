// Package solver names the ways in which a model can find its components.
package solver

import "github.com/lowrank-go/lowrank/internal/enum"

// Solver is a method of decomposition. Each model's Config says which it takes.
type Solver int

const (
	// Auto picks the fastest method that gets every singular value right to within
	// the tolerance, 0.1% by default.
	Auto Solver = iota
	// Randomized makes a fixed number of passes and has no test of convergence.
	// With the same seed it gives scikit-learn's result.
	Randomized
	// Lanczos iterates to full accuracy. It is the counterpart of ARPACK.
	Lanczos
	// Full is LAPACK's dense decomposition.
	Full
	// Covariance decomposes the columns' covariance matrix.
	Covariance
	// Incremental updates a fit batch by batch.
	Incremental
)

var names = enum.New[Solver]("solver", "auto", "randomized", "lanczos", "full", "covariance", "incremental")

// String returns the solver's name on the command line.
func (s Solver) String() string { return names.String(s) }

// MarshalText implements encoding.TextMarshaler.
func (s Solver) MarshalText() ([]byte, error) { return names.Marshal(s) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Solver) UnmarshalText(text []byte) error { return names.Unmarshal(s, text) }
