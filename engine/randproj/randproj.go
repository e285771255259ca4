// Package randproj multiplies rows by a random k×d matrix R. Whatever the data,
// that keeps the squared distances among n rows to within 1 ± ε, with good
// probability, once k is about 8·ln(n)/ε²: see [MinComponents].
//
// Fitting looks only at the data's shape. A Gaussian R takes O(kd) time and memory,
// and O(k) for each stored cell that it projects. The default sparse R takes √k
// in place of k in both.
//
// References: Dasgupta and Gupta, Random Structures & Algorithms 22(1), 2003 (the
// bound); Kane and Nelson, Journal of the ACM 61(1), 2014 (the default matrix);
// Li, Hastie and Church, KDD 2006 (the matrix of a given density).
package randproj

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// Distribution is the law of the random matrix.
type Distribution int

const (
	// Sparse gives each input column ⌈√k⌉ entries, so that no row is lost, however
	// few its cells. With Config.Density it is scikit-learn's sparse matrix.
	Sparse Distribution = iota
	// Gaussian has independent normal entries of variance 1/k, and is scikit-learn's.
	Gaussian
)

var distributions = enum.New[Distribution]("distribution", "sparse", "gaussian")

// String returns the name on the command line.
func (d Distribution) String() string { return distributions.String(d) }

// MarshalText implements encoding.TextMarshaler.
func (d Distribution) MarshalText() ([]byte, error) { return distributions.Marshal(d) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Distribution) UnmarshalText(text []byte) error { return distributions.Unmarshal(d, text) }

// Config controls Fit. The zero value is a sparse projection that keeps squared
// distances to within 10%.
type Config struct {
	Components   int     // 0 means [MinComponents] of the rows and Eps
	Eps          float64 // the distortion allowed when Components is 0; 0 means 0.1
	Distribution Distribution
	// Density, from above 0 to 1, makes each entry of a Sparse matrix non-zero with
	// that probability. A row with few cells may then map to zero.
	Density float64
	Seed    uint32
	// Rand, in place of Seed, is a stream to go on drawing from.
	Rand *nprand.Rand `json:"-"`
}

const defaultEps = 0.1

func (c Config) resolve(rows, cols int) (Config, error) {
	switch {
	case c.Components < 0:
		return c, setting.Errorf("%w: {Components} is %d, want 0 or more", matrix.ErrConfig, c.Components)
	case c.Components > 0 && c.Eps != 0:
		return c, setting.Errorf("%w: {Eps} chooses {Components}, so set only one of them", matrix.ErrConfig)
	case !(0 <= c.Density && c.Density <= 1):
		return c, setting.Errorf("%w: {Density} is %g, want 0 to 1", matrix.ErrConfig, c.Density)
	case c.Density > 0 && c.Distribution == Gaussian:
		return c, setting.Errorf("%w: {Density} is for the sparse distribution only", matrix.ErrConfig)
	case c.Rand != nil && c.Seed != 0:
		return c, setting.Errorf("%w: Rand takes the place of {Seed}, so set only one of them", matrix.ErrConfig)
	case c.Components == 0:
		var err error
		c.Eps = cmp.Or(c.Eps, defaultEps)
		switch c.Components, err = minComponents(rows, c.Eps); {
		case err != nil:
			return c, err
		case c.Components == 0:
			return c, setting.Errorf("%w: one row has no distances to keep, so the automatic dimension is 0; set {Components}", matrix.ErrConfig)
		case c.Components > cols:
			return c, setting.Errorf("%w: %d rows at {Eps} %g need %d dimensions, more than the data's %d columns; raise {Eps} or set {Components}", matrix.ErrConfig,
				rows, c.Eps, c.Components, cols)
		}
	}
	if c.Rand == nil {
		c.Rand = nprand.New(c.Seed)
	}
	return c, distributions.Check(c.Distribution)
}

// MinComponents returns the Johnson-Lindenstrauss bound 4·ln(rows)/(ε²/2 - ε³/3),
// rounded down: the dimension in which squared distances stay within 1 ± eps.
func MinComponents(rows int, eps float64) (int, error) {
	k, err := minComponents(rows, eps)
	return k, named(err)
}

func minComponents(rows int, eps float64) (int, error) {
	switch bound := 4 * math.Log(float64(rows)) / (eps*eps/2 - eps*eps*eps/3); {
	case !(0 < eps && eps < 1):
		return 0, setting.Errorf("%w: {Eps} is %g, want above 0 and below 1", matrix.ErrConfig, eps)
	case rows < 1:
		return 0, fmt.Errorf("%w: the bound needs 1 row or more, not %d", matrix.ErrConfig, rows)
	case !(bound < math.MaxInt):
		return 0, setting.Errorf("%w: the bound for {Eps} %g is %g", matrix.ErrTooLarge, eps, bound)
	default:
		return int(bound), nil
	}
}

// Fit draws the matrix for data of x's shape. It checks the values of a matrix
// that is in memory, and does not read a source that is not.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	m, err := fit(ctx, x, config)
	return m, named(err)
}

// denseFrom is the density from which dense products are faster.
const denseFrom = 0.25

func fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	rows, cols, err := check.Data(x, 1)
	if err != nil {
		return nil, err
	}
	if config, err = config.resolve(rows, cols); err != nil {
		return nil, err
	}
	if held, ok := x.(matrix.Matrix[T]); ok {
		if _, err := held.MaxAbs(ctx); err != nil {
			return nil, err
		}
	}
	m, k := &Model[T]{settings: settings{rows, config.Distribution, config.Density}}, config.Components
	var weights *matrix.Dense[T]
	switch {
	case config.Distribution == Gaussian:
		weights, err = drawGaussian[T](ctx, config.Rand, cols, k)
	case config.Density == 0:
		m.sparse, err = drawEven[T](ctx, config.Rand, cols, k)
	default:
		if m.sparse, err = drawIndependent[T](ctx, config.Rand, cols, k, config.Density); err == nil && config.Density >= denseFrom {
			weights, err = matrix.Collect(ctx, m.sparse)
		}
	}
	if err != nil {
		return nil, err
	}
	if weights != nil {
		m.dense, m.sparse = linear.New(weights, nil, nil), nil
	}
	return m, nil
}

func named(err error) error { return check.Named("randproj", err) }
