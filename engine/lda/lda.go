// Package lda is linear discriminant analysis. It finds the directions v that best
// separate labelled classes, Sb·v = λ·Sw·v for the between-class and within-class
// scatter, and classifies rows as normal distributions with one covariance.
//
// For n rows of d ≤ n columns a fit takes two passes, O(n·d² + d³) time and O(d²)
// memory beside the labels. It works in float64, on columns scaled by their spread
// within the classes, so their offsets and units cost no digits.
//
// References: Hastie, Tibshirani and Friedman, The Elements of Statistical Learning,
// section 4.3; Ledoit and Wolf, Journal of Multivariate Analysis 88(2), 2004.
package lda

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// Solver picks one of scikit-learn's two formulations. With default settings they
// find the same directions and the same classifier.
type Solver int

const (
	// Auto is Eigen with shrinkage, and otherwise SVD.
	Auto Solver = iota
	// SVD pools the classes by their sizes, and centres what it transforms.
	SVD
	// Eigen pools the classes by their priors, can shrink, and does not centre.
	Eigen
)

var solvers = enum.New[Solver]("solver", "auto", "svd", "eigen")

// String returns the solver's name on the command line.
func (s Solver) String() string { return solvers.String(s) }

// MarshalText implements encoding.TextMarshaler.
func (s Solver) MarshalText() ([]byte, error) { return solvers.Marshal(s) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Solver) UnmarshalText(text []byte) error { return solvers.Unmarshal(s, text) }

// Config controls [Fit]. The zero value keeps every discriminant.
type Config struct {
	Components int // at most the number of columns, and fewer than the classes
	Solver     Solver
	// Shrinkage, from 0 to 1, moves each covariance towards a multiple of the identity.
	Shrinkage float64
	// LedoitWolf estimates the shrinkage of each class, on standardised columns.
	LedoitWolf bool
	// Priors holds a weight for each class, in sorted order. nil means their sizes.
	Priors []float64
	// EqualWeights makes Sw the sum of the classes' sample covariances, so that a
	// small class shapes it as much as a large one.
	EqualWeights bool
	// UnitLength scales each direction to length 1, and not to variance 1 within the classes.
	UnitLength bool
	// Tolerance is the spread within the classes, as a share of that of the columns,
	// up to which a direction is left out. Outliers do not count in the latter. 0 means 1e-4.
	Tolerance float64
}

func (c Config) shrinks() bool { return c.Shrinkage != 0 || c.LedoitWolf }

// Check returns the error that [Fit] would give for these settings on any data.
func (c Config) Check() error { return named(c.check()) }

func (c Config) check() error {
	switch {
	case c.Components < 0:
		return setting.Errorf("%w: {Components} is %d, want 0 or more", matrix.ErrConfig, c.Components)
	case !(c.Shrinkage >= 0 && c.Shrinkage <= 1):
		return setting.Errorf("%w: {Shrinkage} is %g, want 0 to 1", matrix.ErrConfig, c.Shrinkage)
	case c.Shrinkage != 0 && c.LedoitWolf:
		return setting.Errorf("%w: set only one of {Shrinkage} and {LedoitWolf}", matrix.ErrConfig)
	case c.shrinks() && c.Solver == SVD:
		return fmt.Errorf("%w: shrinkage is for the eigen solver, not svd", matrix.ErrConfig)
	case !(c.Tolerance >= 0 && c.Tolerance < 1):
		return setting.Errorf("%w: {Tolerance} is %g, want 0 to below 1", matrix.ErrConfig, c.Tolerance)
	case c.Priors != nil && !validPriors(c.Priors):
		return setting.Errorf("%w: {Priors} must be finite, not negative, and not all 0", matrix.ErrConfig)
	}
	return solvers.Check(c.Solver)
}

func validPriors(priors []float64) bool {
	sum := floats.Sum(priors)
	return sum > 0 && !math.IsInf(sum, 1) && slices.Min(priors) >= 0
}

// resolve checks the settings against the data, and fills in the defaults but Components.
func (c Config) resolve(rows, cols, classes int) (Config, error) {
	switch limit := min(classes-1, cols); {
	case rows == classes:
		return c, fmt.Errorf("%w: each of the %d rows is a class of its own", matrix.ErrData, rows)
	case c.Components > limit:
		return c, setting.Errorf("%w: {Components} is %d, want at most %d for %d classes and %d columns", matrix.ErrConfig, c.Components, limit, classes, cols)
	case c.Priors != nil && len(c.Priors) != classes:
		return c, setting.Errorf("%w: %d {Priors} for %d classes", matrix.ErrConfig, len(c.Priors), classes)
	}
	if c.shrinks() {
		c.Solver = Eigen
	}
	c.Solver, c.Tolerance = cmp.Or(c.Solver, SVD), cmp.Or(c.Tolerance, 1e-4)
	return c, nil
}

// Fit finds the discriminants of x, whose row i is of class y[i]. x may be dense,
// sparse, or a stream of row blocks.
func Fit[T matrix.Float, L cmp.Ordered](ctx context.Context, x matrix.Source[T], y []L, config Config) (*Model[T], error) {
	rows, cols, err := check.Data(x, 2)
	if err := cmp.Or(err, config.check()); err != nil {
		return nil, named(err)
	}
	known, codes, err := classes.Code(y, rows)
	if err == nil {
		config, err = config.resolve(rows, cols, known.Len())
	}
	if err != nil {
		return nil, named(err)
	}
	p, err := newProblem(ctx, x, known, codes, config)
	if err != nil {
		return nil, named(err)
	}
	m, err := p.solve(ctx)
	return m, named(err)
}

// StreamMemory returns about how many bytes [Fit] holds for a stream of the given
// shape in all, beside its blocks and the labels.
func StreamMemory(rows, cols, classes int, config Config) int64 {
	order, d := float64(cols), float64(cols)
	if !config.shrinks() && config.Priors == nil && !plan.KeepsCovariance(cols) {
		order = float64(min(rows, cols))
	}
	partialSums := min(128<<20, 8*d*order*float64(runtime.GOMAXPROCS(0)-1)) // of the threads
	return int64(min(1<<62, 8*d*(10*order+12*float64(classes))+partialSums+32*float64(rows)+16<<20))
}

func named(err error) error { return check.Named("lda", err) }
