// Package plan decides how to decompose a matrix. It holds every threshold with its
// reason, and does no arithmetic on data: package decompose has the routes themselves.
package plan

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
)

// Route is one way to the leading singular values and right vectors of a matrix A.
type Route int

const (
	// Gram takes the eigenpairs of AᵀA, or of AAᵀ for wide, dense rows in memory.
	Gram Route = iota
	// Cholesky takes the SVD of the Cholesky factor of AᵀA, which the columns' units do not harm.
	Cholesky
	// Refined is Gram, and a second pass over the data for the components that squaring lost.
	Refined
	// Staged takes the eigenpairs of AAᵀ for a wide A, then those of what is left of A, and so on.
	Staged
	// QR takes the SVD of A itself, after reducing a tall A to a triangle.
	QR
	// Lanczos iterates on products with A and Aᵀ until it converges.
	Lanczos
	// RandomizedGram is Randomized with its power iterations on the Gram matrix.
	RandomizedGram
	// Randomized makes a fixed number of power iterations on products with A and Aᵀ.
	Randomized
)

func (r Route) String() string {
	return [...]string{"Gram", "Cholesky", "Refined", "Staged", "QR", "Lanczos", "RandomizedGram", "Randomized"}[r]
}

// Step is one attempt at a problem.
type Step struct {
	Route     Route
	Single    bool    // it multiplies in float32
	Tolerance float64 // the relative error in a singular value up to which its answer stands
}

// Storage says how the entries of a matrix can be had.
type Storage int

const (
	// InMemory rows can be read in any order.
	InMemory Storage = iota
	// Streamed rows can be read from the first to the last, any number of times.
	Streamed
	// Operator offers only products.
	Operator
	// Summary offers only the correlation matrix, or a root of it.
	Summary
)

// Problem is all that the choice of route depends on.
type Problem struct {
	Rows, Cols int
	Entries    int // stored ones, if Sparse
	Sparse     bool
	Single     bool // the data is float32
	Storage    Storage

	K         int
	AllValues bool // the spectrum will decide how many to keep, and K is a first guess
	Left      bool // the left vectors are wanted too, which only the randomized routes find
	Solver    solver.Solver
	Tolerance float64 // 0 is the solver's default
	// Exact asks Auto for a direct route wherever scikit-learn's PCA takes one.
	Exact                   bool
	Iterations, Oversamples int // of the randomized solver, with their defaults filled in

	// DirectMemory and IterativeMemory are the bytes that such routes may take.
	DirectMemory, IterativeMemory float64
}

// AutoTolerance is the relative error in a singular value that solver.Auto allows by default.
const AutoTolerance = 1e-3

// EstimateMargin is the share of the tolerance that an iteration aims for, since it only
// estimates the residual that is then measured on the data.
const EstimateMargin = 0.9

// FullTolerance is the default tolerance of solver.Lanczos.
func FullTolerance(single bool) float64 {
	if single {
		return 1e-5
	}
	return 1e-10
}

// DirectTolerance is how near to an SVD's the values of a direct route must be.
func DirectTolerance(single bool) float64 {
	if single {
		return 1e-4
	}
	return 1e-9
}

// Routes lists the steps that solve p within its memory, cheapest first. Each later one
// tolerates a wider spectrum. It also returns those that were left out for lack of memory.
func Routes(p Problem) (steps, tooLarge []Step) {
	for _, step := range p.candidates() {
		if p.Bytes(step) <= p.MemoryFor(step) {
			steps = append(steps, step)
		} else {
			tooLarge = append(tooLarge, step)
		}
	}
	return steps, tooLarge
}

func (p Problem) short() int { return min(p.Rows, p.Cols) }
func (p Problem) long() int  { return max(p.Rows, p.Cols) }
func (p Problem) wide() bool { return p.Rows < p.Cols }

// directWork is about the multiply-adds of a direct route.
func (p Problem) directWork() float64 {
	return float64(p.long()) * float64(p.short()) * float64(p.short())
}

// ByRows reports whether the Gram matrix of p is AAᵀ, which takes the rows in any order.
func (p Problem) ByRows() bool { return p.wide() && p.Storage == InMemory && !p.Sparse }

const (
	// tinyWork takes well under a millisecond by any route.
	tinyWork = 2e5
	// singleWork is the work from which float32 sums repay the risk of a second pass.
	singleWork = 1e7
	// singleTolerance is the least for which an iteration on float64 data is first tried in float32.
	singleTolerance = 1e-4
	// fallbackWork takes minutes. Beyond it, a fit that iteration cannot resolve is an error.
	fallbackWork = 1e13
)

func (p Problem) candidates() []Step {
	qr := []Step{{Route: QR, Tolerance: DirectTolerance(p.Single)}}
	switch {
	case p.Solver == solver.Full, p.Solver == solver.Auto && !p.Exact && p.directWork() <= tinyWork && p.Storage != Operator:
		return qr
	case p.Solver == solver.Covariance || p.Storage == Summary:
		return append(p.gram(), p.stable()...)
	case p.Solver == solver.Randomized:
		return append(p.randomized(), p.fallback()...)
	case !p.directSuits():
		return append(p.lanczos(), p.fallback()...)
	case p.short() > 1000 && 16*p.K < p.short() && !p.AllValues: // iteration costs less than an SVD of that order
		return slices.Concat(p.gram(), p.lanczos(), p.fallback())
	}
	return slices.Concat(p.gram(), p.stable(), p.lanczos())
}

// directSuits reports whether a direct route is the better first attempt.
func (p Problem) directSuits() bool {
	short, auto := p.short(), p.Solver == solver.Auto
	switch {
	case p.Storage == Operator:
		return false
	case auto && p.K == short:
		return true
	case p.wide() && !p.ByRows():
		return false
	case p.Sparse:
		// Summing products of pairs of entries is as cheap as one block product. The
		// eigenproblem then dominates, unless the entries outnumber its cells.
		few := p.Entries/p.Rows <= 4*p.K+100 && p.Entries >= 4*short*short
		return auto && (4*p.K >= short || p.Exact && short <= 1000 || few)
	case auto && p.Exact:
		return p.AllValues && short <= 10_000 || short <= 1000+32*p.K
	}
	// Narrow products wait on memory, so they count half as much again.
	products := 6*p.K + 190
	if short <= 2*products {
		products = max(products, short)
	}
	return p.worthForming(products)
}

// worthForming reports whether the Gram matrix saves a third of the time of so many
// products of A and Aᵀ with single vectors.
func (p Problem) worthForming(products int) bool {
	short, long := float64(p.short()), float64(p.long())
	return 1.5*short*(long+2*float64(products)) < 4*long*float64(products)
}

// directTolerance is what a direct route must reach. Where an iteration would have
// done, it is that iteration's usual error, which is about its residual squared.
func (p Problem) directTolerance() float64 {
	switch {
	case p.Solver == solver.Lanczos || p.Tolerance != 0:
		return min(cmp.Or(p.Tolerance, FullTolerance(p.Single)), max(1e-6, DirectTolerance(p.Single)))
	case p.Solver == solver.Auto && !p.Exact && !p.small():
		return max(AutoTolerance*AutoTolerance, DirectTolerance(p.Single))
	}
	return DirectTolerance(p.Single)
}

// small reports whether full accuracy costs no time that anyone would notice.
func (p Problem) small() bool {
	entries := float64(p.Rows) * float64(p.Cols)
	if p.Sparse {
		entries = float64(p.Entries)
	}
	return entries <= 2e5 && p.short() <= 300
}

// gram lists the steps that decompose the Gram matrix and nothing else.
func (p Problem) gram() (steps []Step) {
	if p.wide() && p.K == p.Rows && p.Storage != Summary {
		return nil // centring leaves the last vector undefined
	}
	// The last components of wide data are too small for float32.
	if p.Single && p.Storage != Summary && p.directWork() >= singleWork && (!p.wide() || 4*p.K <= p.Rows) {
		steps = append(steps, Step{Gram, true, p.directTolerance()})
	}
	return append(steps, Step{Gram, false, p.directTolerance()})
}

// stable lists the direct steps that resolve what the Gram matrix's eigenvalues do not.
func (p Problem) stable() []Step {
	routes := []Route{Cholesky, QR}
	switch {
	case p.Storage == Summary:
	case p.wide():
		routes = []Route{Staged}
	case p.AllValues || p.K == p.Cols:
		routes = []Route{Cholesky, Refined, QR}
	}
	steps := make([]Step, len(routes))
	for i, route := range routes {
		steps[i] = Step{route, false, p.directTolerance()}
	}
	return steps
}

// fallback lists the direct steps that may follow an iteration.
func (p Problem) fallback() []Step {
	if p.Storage == Operator || p.Left || p.directWork() > fallbackWork {
		return nil
	}
	return p.stable()
}

func (p Problem) lanczos() (steps []Step) {
	tolerance := cmp.Or(p.Tolerance, FullTolerance(p.Single))
	if p.Solver == solver.Auto && p.Tolerance == 0 {
		// With so many values the iteration is one dense eigenproblem, whatever the tolerance.
		if p.small() || p.Sparse && 4*p.K >= p.short() {
			steps = p.lanczosAt(tolerance)
		}
		tolerance = AutoTolerance
	}
	return append(steps, p.lanczosAt(tolerance)...)
}

func (p Problem) lanczosAt(tolerance float64) []Step {
	switch {
	case p.Storage == Operator:
		return []Step{{Lanczos, p.Single, tolerance}}
	case p.Single || p.Sparse && tolerance >= singleTolerance: // sparse products wait on memory, so float32 is twice as fast
		return []Step{{Lanczos, true, tolerance}, {Lanczos, false, tolerance}}
	}
	return []Step{{Lanczos, false, tolerance}}
}

func (p Problem) randomized() (steps []Step) {
	readable := p.Storage != Operator && !p.Sparse && (!p.wide() || p.ByRows())
	if readable && p.worthForming((p.Iterations+1)*(p.K+p.Oversamples)) {
		if p.Single {
			steps = append(steps, Step{RandomizedGram, true, AutoTolerance})
		}
		steps = append(steps, Step{RandomizedGram, false, AutoTolerance})
	}
	steps = append(steps, Step{Randomized, p.Single, AutoTolerance})
	if p.Single && p.Storage != Operator {
		steps = append(steps, Step{Randomized, false, AutoTolerance})
	}
	if p.Storage == Operator || p.Left {
		steps[len(steps)-1].Tolerance = 1 // nothing can follow, and rounding is all that is tested
	}
	return steps
}
