package nmf

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/nnls"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	fitStage   = "factorising"
	mostSweeps = 5
	leastShare = 0.01 // of the tolerance that a fit may have to meet
	// The first iterations pick the local minimum. They stay plain, so that it is as
	// a rule scikit-learn's, until there have been this many or they move this little.
	plainIterations = 12
	plainWhenFlat   = 30
	plainMovement   = 4e-3
)

// descend runs coordinate descent on all cells. It also reports whether it
// stopped because T has no digits left, and not by the tolerance.
//
// Acceleration is Nesterov's momentum on the whole iteration: W starts from its
// extrapolation and is fitted to that of H, but H is fitted to the plain W.
// Handing on both extrapolations diverges once the momentum passes 1/2.
func descend[T matrix.Float](ctx context.Context, d *data[T], p settled, f *factors[T]) (atRounding bool, err error) {
	wSide, hSide, err := newSides(ctx, d, p, f)
	if err != nil {
		return false, err
	}
	w, h := newDescent(ctx, wSide, p.Components), newDescent(ctx, hSide, p.Components)
	if h.gram, err = gramOf(ctx, h.factor); err != nil {
		return false, err
	}
	// All lengths here are squared. The residual is a difference of sums, whose rounding is about ε‖X‖².
	rounding := 4 * linalg.Epsilon[T]() * d.squares
	// Rounding alone moves this share of ‖WH‖² in every iteration. The products add long sums in pieces, which bounds it.
	rows, cols := d.x.Dims()
	roundingDrift := linalg.Epsilon[T]() * linalg.Epsilon[T]() * float64(min(max(rows, cols), 1<<16)) / 8
	run, momentum, objectives := 0.0, 0.0, []float64(nil)
	for f.converged = false; f.iterations < p.MaxIterations && !f.converged; {
		first, err := w.update(ctx, h, momentum, true)
		if err != nil {
			return false, err
		}
		residual := d.squares - 2*first.cross + vec.Dot(w.gram.Data, h.gram.Data)
		if w.last != nil {
			objectives = append(objectives, residual+2*(w.penaltyValue()+h.penaltyValue()))
			// Momentum builds up until the objective rises or a step turns against it.
			if n := len(objectives); n > 1 && objectives[n-1] > objectives[n-2]+rounding {
				run /= 2
			}
			momentum = run / (run + 3)
		}
		second, err := h.update(ctx, w, momentum, false)
		if err != nil {
			return false, err
		}
		if run++; second.agreement < 0 {
			run /= 2
		}
		f.iterations, f.loss = f.iterations+1, (residual+rounding)/2
		work.Report(ctx, fitStage, f.iterations, p.MaxIterations)
		moved := first.moved + second.moved
		atRounding = moved <= 4*linalg.Epsilon[T]()*rounding
		// Where the components explain little, as in text, the error is nearly flat, and
		// the iteration crosses long plateaus. The tolerance then shrinks with the square of their share.
		tolerance, plain := p.Tolerance, plainIterations
		if share := (d.squares - residual) / residual; share < 1 {
			tolerance, plain = tolerance*max(share*share, leastShare), plainWhenFlat
		}
		if p.accelerated && w.last == nil && (f.iterations >= plain || moved <= plainMovement*plainMovement*residual) {
			w.accelerate(d.nonzeros)
			h.accelerate(d.nonzeros)
			run = 0
		}
		stalled := spread(objectives)+rounding <= 2*tolerance*min(residual, d.squares-residual)
		still := moved <= max(tolerance*tolerance*residual, min(roundingDrift*(d.squares-residual), p.Tolerance*p.Tolerance*residual))
		f.converged = p.Iterations == 0 && (atRounding || stalled || still)
	}
	return atRounding, nil
}

// spread returns the range of the objective over the last checkEvery iterations.
func spread(objectives []float64) float64 {
	if len(objectives) <= checkEvery {
		return math.Inf(1)
	}
	recent := objectives[len(objectives)-checkEvery-1:]
	return slices.Max(recent) - slices.Min(recent)
}

// descent is one side of coordinate descent. It works on tiles of rows laid out
// by component, so that a vector holds the same coordinate of several rows.
type descent[T matrix.Float] struct {
	side[T]
	k, sweeps int
	gram      backend.Mat[float64]
	shares    gramSums[T]
	step      *nnls.Descent[T]
	last      [][]T // with acceleration: each task's tiles one iteration ago
	scratch   []descentScratch[T]
}

type descentScratch[T matrix.Float] struct{ product, tiles []T }

// progress is what one update did. moved is the sum of the squared changes that
// its single steps made to WH, and cross is ⟨X, WH⟩ after it.
type progress struct{ moved, cross, agreement float64 }

func newDescent[T matrix.Float](ctx context.Context, s side[T], k int) *descent[T] {
	return &descent[T]{
		side: s, k: k, sweeps: 1, shares: newGramSums[T](taskCount(s.x, k), s.factor.Cols),
		step: nnls.NewDescent[T](k), scratch: make([]descentScratch[T], parallel.Workers(ctx)),
	}
}

// accelerate makes room for momentum, which must be 0 in the next update. It also
// adds sweeps, which cost little beside the product while the rows are long. Counting
// those without their zeros gives dense and sparse copies of the data the same result.
func (d *descent[T]) accelerate(nonzeros int) {
	tasks, tileRows := len(d.shares), nnls.TileRows[T]()
	d.sweeps, d.last = min(mostSweeps, 1+nonzeros/(d.factor.Rows*d.k)), make([][]T, tasks)
	room := memory.Make[T]((d.factor.Rows + tasks*tileRows) * d.k)
	for task := range d.last {
		lo, hi := taskRows(d.x, tasks, task)
		size := roundUp(hi-lo, tileRows) * d.k
		d.last[task], room = room[:size], room[size:]
	}
}

func (d *descent[T]) penaltyValue() (value float64) {
	if d.penalty.linear[0] > 0 {
		value = vec.Dot(d.penalty.linear, columnSums(d.factor))
	}
	for t, ridge := range d.penalty.ridge {
		value += ridge * d.gram.Row(t)[t] / 2
	}
	return value
}

// update improves the factor, and its Gram matrix with it, while other is held.
// With acceleration it extrapolates before its sweeps if leading, and else after them.
func (d *descent[T]) update(ctx context.Context, other *descent[T], momentum float64, leading bool) (total progress, err error) {
	d.step.Set(other.gram, d.penalty.linear, d.penalty.ridge)
	width, tileRows := d.factor.Cols, nnls.TileRows[T]()
	sums, rowsSeen := make([]progress, len(d.shares)), make([]int, len(d.shares))
	err = eachBlock(ctx, d.x, len(d.shares), func(worker, task, lo, hi int) {
		scratch, sum := &d.scratch[worker], sums[task]
		products, block := growMat(&scratch.product, hi-lo, width), rowsOf(d.factor, lo, hi)
		product(products, d.x, lo, hi, other.factor)
		tiles, size := grow(&scratch.tiles, 3*width*tileRows), d.k*tileRows
		b, w, spare := tiles[:width*tileRows], tiles[width*tileRows:2*width*tileRows], tiles[2*width*tileRows:][:size]
		for i := 0; i < block.Rows; i += tileRows {
			end := min(block.Rows, i+tileRows)
			nnls.Pack(b, rowsOf(products, i, end))
			nnls.Pack(w, rowsOf(block, i, end))
			switch at := (rowsSeen[task] + i) * d.k; {
			case d.last == nil:
				sum.moved += d.step.Sweep(w, b, d.sweeps)
			case leading:
				extrapolate(w, d.last[task][at:], w[:size], T(momentum))
				sum.moved += d.step.Sweep(w, b, d.sweeps)
			default:
				copy(spare, w)
				sum.moved += d.step.Sweep(spare, b, d.sweeps)
				sum.agreement += extrapolate(w, d.last[task][at:], spare, T(momentum))
			}
			sum.cross += float64(vec.Dot(w[:size], b))
			nnls.Unpack(rowsOf(block, i, end), w)
		}
		d.shares.add(task, block)
		sums[task], rowsSeen[task] = sum, rowsSeen[task]+block.Rows
	})
	for _, sum := range sums {
		total = progress{total.moved + sum.moved, total.cross + sum.cross, total.agreement + sum.agreement}
	}
	d.gram = d.shares.total()
	return total, err
}

// extrapolate records a step from ahead to next. It sets ahead to max(0, next + momentum·(next - last)),
// and last to next. It returns the inner product of the step with next - last, which is negative if
// the momentum overshot.
func extrapolate[T matrix.Float](ahead, last, next []T, momentum T) float64 {
	var agreement T
	ahead, last = ahead[:len(next)], last[:len(next)]
	for i, v := range next {
		change := v - last[i]
		agreement += (v - ahead[i]) * change
		ahead[i], last[i] = max(0, v+momentum*change), v
	}
	return float64(agreement)
}
