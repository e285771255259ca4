package nmf

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	acceleratedLimit = 200
	plainLimit       = 400
	defaultTolerance = 1e-4
)

// Config controls Fit. The zero value minimises ‖X - WH‖ by the fastest route.
//
// Naming a Solver, an Init, a given start or Iterations selects the plain
// iteration, whose every step is scikit-learn's.
type Config struct {
	Components int // 0 means those of the given start, or else one for each column
	Solver     Solver
	Loss       Loss
	Init       Init
	// StartW (rows × k) and StartH (k × columns) are a given start, in place of Init.
	StartW, StartH *matrix.Dense[float64] `json:"-"`
	Seed           uint32

	// Tolerance ends the fit once progress is below that share of the error; 0 means 1e-4.
	// Progress is how far one iteration of coordinate descent moves WH, or how much
	// ten iterations change the error. Where the components explain little, as in
	// text, coordinate descent goes on to as little as a hundredth of it.
	Tolerance     float64
	MaxIterations int // 0 means 200 on the fastest route, and otherwise 400; see [Model.HitLimit]
	// Iterations replaces both of the numerator by an exact count. The factors are then
	// scikit-learn's for max_iter=Iterations and tol=0.
	Iterations int

	// AlphaW and AlphaH weigh a penalty on each factor, of which L1Ratio is the share
	// of the L1 norm and the rest L2. Unlike in scikit-learn, AlphaH does not follow AlphaW.
	AlphaW, AlphaH, L1Ratio float64

	Missing Missing
	// NoShrinkage fits the observed cells as closely as it can. Otherwise a fit with
	// Missing, coordinate descent and no Alpha learns a penalty from the noise, which
	// keeps rows and columns with few observations near the average.
	NoShrinkage bool
}

// settled is a checked Config with its defaults filled in.
type settled struct {
	Config
	accelerated bool // extrapolate, and iterate in float32 where that repays
	shrink      bool
	dataUnits   bool // keep scikit-learn's thresholds and start, which depend on the units
}

func badConfig(format string, args ...any) error {
	return setting.Errorf("%w: "+format, append([]any{matrix.ErrConfig}, args...)...)
}

func (c Config) resolve(rows, cols int) (settled, error) {
	if err := cmp.Or(solvers.Check(c.Solver), losses.Check(c.Loss), inits.Check(c.Init), missings.Check(c.Missing), c.checkNumbers()); err != nil {
		return settled{}, err
	}
	given, penalised := c.StartW != nil || c.StartH != nil, c.AlphaW > 0 || c.AlphaH > 0
	p := settled{Config: c, dataUnits: given || c.Init != AutoInit || c.Iterations > 0}
	if p.Solver == Auto {
		p.accelerated, p.Solver = !p.dataUnits && c.Missing == NoneMissing && c.Loss == Frobenius, CoordinateDescent
		if c.Loss != Frobenius {
			p.Solver = Multiplicative
		}
	}
	p.shrink = c.Missing != NoneMissing && p.Solver == CoordinateDescent && !penalised && !c.NoShrinkage
	limit := plainLimit
	if p.accelerated {
		limit = acceleratedLimit
	}
	p.MaxIterations = cmp.Or(c.Iterations, c.MaxIterations, limit)
	p.Tolerance = cmp.Or(c.Tolerance, defaultTolerance)
	startComponents, _ := c.StartH.Dims()
	p.Components = cmp.Or(c.Components, startComponents, cols)
	switch {
	case p.Solver == CoordinateDescent && c.Loss != Frobenius:
		return p, badConfig("{Solver} cd cannot minimise the %s loss; use mu", c.Loss)
	case c.Iterations > 0 && (c.MaxIterations > 0 || c.Tolerance > 0):
		return p, badConfig("{Iterations} is an exact count, so {MaxIterations} and {Tolerance} must be 0")
	case c.L1Ratio > 0 && !penalised:
		return p, badConfig("{L1Ratio} needs {AlphaW} or {AlphaH}")
	case c.NoShrinkage && c.Missing == NoneMissing:
		return p, badConfig("{NoShrinkage} needs {Missing}")
	case given && c.Init != AutoInit:
		return p, badConfig("{Init} is %s, but StartW and StartH give the start", c.Init)
	case given:
		return p, p.checkStartShapes(rows, cols)
	case c.Init == AutoInit && p.Components > min(rows, cols):
		p.Init = Random
	case c.Init == AutoInit:
		p.Init = NNDSVDA
	case c.Init != Random:
		if err := check.Components(p.Components, rows, cols); err != nil {
			return p, setting.Errorf("%w, with {Init} %s; random has no limit", err, c.Init)
		}
	}
	return p, nil
}

func (c Config) checkNumbers() error {
	for _, field := range []struct {
		name  setting.Name
		value float64
	}{
		{"Components", float64(c.Components)}, {"Tolerance", c.Tolerance},
		{"MaxIterations", float64(c.MaxIterations)}, {"Iterations", float64(c.Iterations)},
		{"AlphaW", c.AlphaW}, {"AlphaH", c.AlphaH},
	} {
		if !(field.value >= 0) || math.IsInf(field.value, 1) {
			return badConfig("%s is %g, want 0 or more", field.name, field.value)
		}
	}
	if !(0 <= c.L1Ratio && c.L1Ratio <= 1) {
		return badConfig("{L1Ratio} is %g, want 0 to 1", c.L1Ratio)
	}
	return nil
}

func (p settled) checkStartShapes(rows, cols int) error {
	if r, c := p.StartW.Dims(); r != rows || c != p.Components {
		return fmt.Errorf("%w: StartW is %d×%d, want %d×%d", matrix.ErrShape, r, c, rows, p.Components)
	}
	if r, c := p.StartH.Dims(); r != p.Components || c != cols {
		return fmt.Errorf("%w: StartH is %d×%d, want %d×%d", matrix.ErrShape, r, c, p.Components, cols)
	}
	return nil
}
