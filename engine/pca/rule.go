package pca

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// Rule is a way to let the spectrum decide how many components to keep.
type Rule int

const (
	// NoRule leaves the choice to Components or Variance.
	NoRule Rule = iota
	// MLE keeps the number that is most probable by Minka's estimate. It needs a
	// direct solver, and no fewer rows than columns.
	MLE
	// Kaiser keeps the components that explain at least as much as an average column.
	// With Standardize those have an eigenvalue of 1 or more.
	Kaiser
)

var rules = enum.New[Rule]("rule", "none", "mle", "kaiser")

// String returns the rule's name.
func (r Rule) String() string { return rules.String(r) }

// MarshalText implements encoding.TextMarshaler.
func (r Rule) MarshalText() ([]byte, error) { return rules.Marshal(r) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rule) UnmarshalText(text []byte) error { return rules.Unmarshal(r, text) }

// firstGuess is how many components a search for their number starts from.
const firstGuess = 16

// searches reports whether the leading values decide how many components to keep.
func (c Config) searches() bool { return c.Variance != 0 || c.Rule == Kaiser }

// search asks find for more and more components, until their number is settled.
func (p *problem[T]) search(find func(k int) (*decompose.Result[T], error)) (*decompose.Result[T], error) {
	k := cmp.Or(p.Components, p.limit())
	if p.searches() {
		k = min(k, firstGuess)
	}
	for {
		svd, err := find(k)
		if err != nil {
			return nil, err
		}
		if _, settled := p.keep(svd.Values); settled {
			return svd, nil
		}
		if k, err = p.nextGuess(p.ratios(svd.Values)); err != nil {
			return nil, err
		}
	}
}

// nextGuess returns how many components to find next, given the shares of those that were
// too few. If no number that might do fits in memory, the error has the size of one that will.
func (p *problem[T]) nextGuess(ratios []float64) (int, error) {
	k, sum := float64(len(ratios)), floats.Sum(ratios)
	// None of the other components is larger than the last, and the next ones are above their average.
	least, most := k+(p.Variance-sum)/ratios[len(ratios)-1], k+(p.Variance-sum)/(1-sum)*(float64(p.limit())-k)
	if p.Rule == Kaiser {
		least, most = k, k+(1-sum)*float64(p.cols)
	}
	count := func(k float64) int { return int(min(k+1, float64(p.limit()))) }
	problem := func(k int) plan.Problem {
		options := p.request(k)
		if p.Solver == solver.Incremental {
			options.Solver = solver.Lanczos
		}
		return options.Problem(p.Shape())
	}
	fewest, wish := count(least), count(min(most, k+max(k, 2*(least-k))))
	fitting := sort.Search(wish-fewest+1, func(more int) bool {
		steps, _ := plan.Routes(problem(fewest + more))
		return len(steps) == 0
	})
	if fitting > 0 || wish < fewest {
		return max(fewest, fewest+fitting-1), nil
	}
	enough := problem(count(most))
	what := fmt.Sprintf("finding the %d to %d components that this takes", fewest, enough.K)
	short := &matrix.BudgetError{Need: int64(min(enough.LeastBytes(), 1<<62)), Have: int64(enough.IterativeMemory), What: what}
	return 0, setting.Errorf("%w; or ask with {Components} for the first %d, which explain %.1f%%", short, len(ratios), 100*sum)
}

// keep returns how many of the leading values to keep, and whether later ones could not change that.
func (p *problem[T]) keep(values []float64) (k int, settled bool) {
	ratios := p.ratios(values)
	switch {
	case p.Rule == MLE:
		return minka(ratios, p.rows), true
	case p.Rule == Kaiser:
		columns := float64(p.cols)
		if p.Standardize {
			columns = p.Total * p.Total // those that vary
		}
		k = floats.Count(func(r float64) bool { return r*columns >= 1-64*linalg.Epsilon[T]() }, ratios)
		return max(k, 1), k < len(values) || k == p.limit()
	case p.Variance != 0:
		var sum float64
		for i, r := range ratios {
			if r == 0 {
				return max(i, 1), true
			}
			if sum += r; sum > p.Variance {
				return i + 1, true
			}
		}
		return len(values), len(values) == p.limit()
	}
	return cmp.Or(p.Components, p.limit()), true
}

func (p *problem[T]) ratios(values []float64) []float64 { return ratios(values, p.rows, p.Total) }

// ratios returns each singular value's share of the variance, which is total² a row.
func ratios(values []float64, rows int, total float64) []float64 {
	shares := make([]float64, len(values))
	for i := 0; i < len(values) && total > 0; i++ {
		shares[i] = (values[i] / total) * (values[i] / total) / float64(rows)
	}
	return shares
}

// minka returns the rank with the most evidence, given all
// eigenvalues as shares of their sum. Running sums make it O(d²).
func minka(shares []float64, rows int) int {
	const floor = 1e-15
	n, d := float64(rows), float64(len(shares))
	best, most := 1, math.Inf(-1)
	var kept float64 // the terms of a component that do not depend on the noise
	for r := 1; r < len(shares) && shares[r-1] >= floor; r++ {
		last, rank := shares[r-1], float64(r)
		half := (d - rank + 1) / 2
		gamma, _ := math.Lgamma(half)
		kept += gamma - half*math.Log(math.Pi) - math.Ln2 - n/2*math.Log(last)
		noise, crossed := max(floor, floats.Sum(shares[r:])/(d-rank)), 0.0
		for j, other := range shares {
			if j < r-1 {
				kept -= math.Log(1/last-1/other) / 2
			} else if j >= r {
				kept -= math.Log(last-other) / 2
			}
			if j < r {
				crossed += math.Log(1/noise - 1/other)
			}
		}
		free := d*rank - rank*(rank+1)/2
		evidence := kept - (d-rank)/2*(crossed+n*math.Log(noise)) + (free+rank)/2*math.Log(2*math.Pi/n)
		if evidence > most && !math.IsInf(evidence, 1) { // equal eigenvalues make it infinite
			best, most = r, evidence
		}
	}
	return best
}
