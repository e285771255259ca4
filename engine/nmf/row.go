package nmf

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/nnls"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// rowProblem is the fit of one row of W to the observed cells of its row of X.
// It reuses its memory from row to row.
type rowProblem struct {
	nnls.Solver
	k      int
	design backend.Mat[float64] // the design matrix. For each cell: its row of Hᵀ, its value, and padding
	gram   backend.Mat[float64] // of the design matrix, so column k is H·x
	b, w   []float64
	buffer struct{ design, gram, weighted, linear, ridge, target, p, change, downhill, denominator []float64 }
}

// load makes the design matrix of the cells for which keep holds. h has k columns or more.
func load[T matrix.Float](r *rowProblem, k int, h backend.Mat[T], indices []uint32, values []T, keep func(float64) bool) {
	r.k, r.b, r.w = k, grow(&r.b, k), grow(&r.w, k)
	r.design = growMat(&r.buffer.design, len(values), vec.Padded[float64](k+1))
	kept := 0
	for e, v := range values {
		if keep == nil || keep(float64(v)) {
			row := r.design.Data[kept*r.design.Stride:]
			vec.Convert(row, h.Data[column(indices, e)*h.Stride:][:k])
			row[k] = float64(v)
			kept++
		}
	}
	r.design.Rows = kept
}

// formGram sets r.gram to the Gram matrix of the first k+1 columns of a design.
func (r *rowProblem) formGram(design backend.Mat[float64]) {
	r.gram = growMat(&r.buffer.gram, r.k+1, design.Cols)
	backend.Gemm(true, false, 1, design.Slice(0, design.Rows, 0, r.k+1), design, 0, r.gram)
}

// leastSquares improves r.w to the minimum of the Frobenius loss, given r.gram.
func (r *rowProblem) leastSquares(p penalty) {
	for t := range r.k {
		row := r.gram.Row(t)
		row[t], r.b[t] = row[t]+p.ridge[t], row[r.k]-p.linear[t]
	}
	r.Solve(r.w, r.gram, r.b)
}

const (
	rowFloor     = 0x1p-100 // of the row's largest value
	warmUpSteps  = 4
	newtonSteps  = 200
	rowTolerance = 1e-14 // the least decrease worth a step, for each unit of the loss's scale
)

// divergence sets r.w to the minimum of the Kullback-Leibler or Itakura-Saito loss,
// by projected Newton steps. For the first, the design matrix may leave out zeros if sums
// holds the sum of Hᵀ's rows over all cells.
func (r *rowProblem) divergence(loss Loss, p penalty, sums []float64) {
	k, w := r.k, r.w
	clear(w)
	largest := r.normalise()
	if largest == 0 {
		return
	}
	own := penalty{grow(&r.buffer.linear, k), grow(&r.buffer.ridge, k)}
	vec.Scale(own.linear, math.Pow(largest, 1-loss.beta()), p.linear)
	for t, ridge := range p.ridge {
		if own.ridge[t] = 0; ridge > 0 {
			own.ridge[t] = min(ridge*math.Pow(largest, 2-loss.beta()), 0x1p300)
		}
	}
	vec.Axpy(own.linear, 1, sums)
	for e := 0; e < r.design.Rows && loss == KullbackLeibler && sums == nil; e++ {
		vec.Axpy(own.linear, 1, r.design.Row(e)[:k])
	}
	r.warmUp(loss, own)
	for step := 0; step < newtonSteps && r.newtonStep(loss, own); {
		step++
	}
	vec.Scale(w, largest, w)
}

// normalise divides the values by the largest, which it returns, and drops the
// cells that no component reaches.
func (r *rowProblem) normalise() (largest float64) {
	kept := 0
	for e := range r.design.Rows {
		if row := r.design.Row(e); vec.MaxAbs(row[:r.k]) > 0 {
			largest = max(largest, row[r.k])
			copy(r.design.Row(kept), row)
			kept++
		}
	}
	r.design.Rows = kept
	for e := 0; e < kept && largest > 0; e++ {
		r.design.Row(e)[r.k] /= largest
	}
	return largest
}

// predict sets dst to the product of each cell's row of Hᵀ with w.
func (r *rowProblem) predict(dst, w []float64) {
	linalg.MulVector(dst, r.design.Slice(0, r.design.Rows, 0, r.k), w)
}

// combine returns, in the memory of buffer, the sum of the cells' rows of Hᵀ times their weights.
func (r *rowProblem) combine(buffer *[]float64, weights []float64) []float64 {
	sum := growMat(buffer, 1, r.design.Cols)
	backend.Gemm(false, false, 1, oneRow(weights), r.design, 0, sum)
	return sum.Data[:r.k]
}

// warmUp makes a few multiplicative updates, which find the size of each entry from any start.
func (r *rowProblem) warmUp(loss Loss, p penalty) {
	inverses, ratios := grow(&r.buffer.p, r.design.Rows), grow(&r.buffer.change, r.design.Rows)
	for t := range r.w {
		r.w[t] = 1
	}
	for range warmUpSteps {
		r.predict(inverses, r.w)
		for e, predicted := range inverses {
			inverses[e] = 1 / (predicted + rowFloor)
			ratios[e] = r.design.Data[e*r.design.Stride+r.k] * inverses[e]
		}
		denominator := r.b
		if clear(denominator); loss == ItakuraSaito {
			vec.Multiply(ratios, inverses)
			denominator = r.combine(&r.buffer.denominator, inverses)
		}
		for t, v := range r.w {
			denominator[t] += p.linear[t] + p.ridge[t]*v
		}
		vec.Multiply(r.w, r.combine(&r.buffer.downhill, ratios))
		vec.Quotient(r.w, r.w, denominator, 0x1p-1000)
	}
}

// newtonStep moves r.w towards the minimum of a quadratic model of the loss, and
// reports whether another step is worth it.
func (r *rowProblem) newtonStep(loss Loss, p penalty) bool {
	k, cells := r.k, r.design.Rows
	weighted, predicted := growMat(&r.buffer.weighted, cells, r.design.Cols), grow(&r.buffer.p, cells)
	slopes, size := grow(&r.buffer.change, cells), 0.0
	r.predict(predicted, r.w)
	for e := range predicted {
		row := r.design.Data[e*r.design.Stride:][:weighted.Cols]
		predicted[e] += rowFloor
		x, inverse := row[k], 1/predicted[e]
		slope, curvature := x*inverse, x
		if loss == ItakuraSaito { // where the true curvature is small or negative, a safe one
			slope, curvature = (x*inverse-1)*inverse, max(2*x*inverse-1, 0.5)
		}
		slopes[e], size = slope, size+curvature
		vec.Scale(weighted.Data[e*weighted.Stride:], math.Sqrt(curvature)*inverse, row)
	}
	downhill := r.combine(&r.buffer.downhill, slopes) // minus the gradient
	for t, v := range r.w {
		downhill[t] -= p.linear[t] + p.ridge[t]*v
	}
	r.formGram(weighted)
	direction := grow(&r.buffer.target, k)
	for t := range k {
		r.gram.Row(t)[t] += p.ridge[t]
		r.b[t], direction[t] = downhill[t]+vec.Dot(r.w, r.gram.Row(t)), r.w[t]
	}
	r.Solve(direction, r.gram, r.b)
	vec.Axpy(direction, -1, r.w)
	promised := vec.Dot(downhill, direction)
	length := r.search(loss, p, direction, promised)
	vec.Axpy(r.w, length, direction)
	return length > 0 && promised > rowTolerance*size
}

// search returns the longest of the steps 1, 1/2, … that keeps a share of the
// promised decrease and lets no prediction collapse, or 0.
func (r *rowProblem) search(loss Loss, p penalty, direction []float64, promised float64) float64 {
	change, length := grow(&r.buffer.change, r.design.Rows), 1.0
	r.predict(change, direction)
	for e, predicted := range r.buffer.p[:len(change)] {
		if change[e] /= predicted; change[e]*length < -0.9 {
			length = -0.9 / change[e]
		}
	}
	for range 30 {
		rise := 0.0
		for t, d := range direction {
			rise += length * d * (p.linear[t] + p.ridge[t]*(r.w[t]+length*d/2))
		}
		for e, predicted := range r.buffer.p[:r.design.Rows] {
			x, growth := r.design.Data[e*r.design.Stride+r.k], length*change[e]
			if loss == KullbackLeibler {
				rise -= x * math.Log1p(growth)
			} else {
				rise += math.Log1p(growth) - x/predicted*growth/(1+growth)
			}
		}
		if rise <= -0.01*length*promised {
			return length
		}
		length /= 2
	}
	return 0
}
