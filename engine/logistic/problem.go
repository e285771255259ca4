package logistic

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// curvature stands for p(1 - p), the loss's second derivative in a score, which
// starts at 1/4 and falls as the fit improves.
const curvature = 0.04

// problem is the loss as a function of U. A point has a row of weights for each
// column of the data, and a last row for the scores of the mean row. With RᵀR near
// the Hessian, U stands for the point origin + R⁻¹U.
type problem struct {
	codes       []int
	cols, width int     // of the data, and of a point
	penalty     float64 // 1/(C·n)
	config      Config

	mean, devs []float64
	sparse     *sparse.CSR[float64]
	block      func(room *[]float64, lo, hi int) backend.Mat[float64] // rows of dense data, in room if they are not in place
	centredRow func(dst []float64, i int)                             // of any data
	left       []float64                                              // what the rows of a product still have of the mean

	diagonal []float64              // the inverse of a diagonal R
	factor   *matrix.Dense[float64] // in its place, an R for each class alike, or one for all unknowns
	origin   []float64

	point           []float64            // at the last evaluation
	weights, scores backend.Mat[float64] // padded to whole vectors; an evaluation leaves residuals in scores
	parts           []part
}

// part is the share of some rows in an evaluation.
type part struct {
	loss      float64
	biasSlope []float64
	slope     backend.Mat[float64]
	room      []float64
}

func newProblem[T matrix.Float](ctx context.Context, x matrix.Matrix[T], codes []int, width int, config Config) (*problem, error) {
	rows, cols := x.Dims()
	const copies = 16 // the weights, and L-BFGS's vectors and history
	if err := matrix.CheckSize[float64](rows+copies*cols, width); err != nil {
		return nil, err
	}
	stats, err := moments.Of(ctx, x)
	if err != nil {
		return nil, err
	}
	p := &problem{
		codes: codes, cols: cols, width: width, penalty: 1 / (config.C * float64(rows)), config: config,
		mean: stats.Means(), devs: stats.Devs(), left: stats.Means(), point: make([]float64, (cols+1)*width),
	}
	far := false // taking the mean out after a product would lose many digits
	for j, dev := range p.devs {
		p.diagonal = append(p.diagonal, 1/math.Hypot(math.Sqrt(curvature)*dev, math.Sqrt(p.penalty)))
		far = far || math.Abs(p.mean[j])*p.diagonal[j] > 1e3
	}
	p.diagonal = append(p.diagonal, 1/math.Sqrt(curvature))
	if csr, ok := x.(*sparse.CSR[T]); ok {
		p.sparse = sparse.Convert[float64](csr)
		p.centredRow = func(dst []float64, i int) {
			p.sparse.CopyRow(dst, i)
			vec.Axpy(dst, -1, p.mean)
		}
		p.allocate(ctx)
		return p, nil
	}
	dense, ok := x.(*matrix.Dense[T])
	if !ok {
		if dense, err = matrix.Collect(ctx, x); err != nil {
			return nil, err
		}
	}
	p.centredRow = func(dst []float64, i int) {
		vec.Convert(dst, dense.Row(i))
		vec.Axpy(dst, -1, p.mean)
	}
	if far {
		clear(p.left)
	}
	p.block = func(room *[]float64, lo, hi int) backend.Mat[float64] {
		rows := linalg.Raw(dense).Slice(lo, hi, 0, cols)
		if same, ok := any(rows).(backend.Mat[float64]); ok && !far {
			return same
		}
		*room = slices.Grow((*room)[:0], rows.Rows*cols)[:rows.Rows*cols]
		block := backend.Mat[float64]{Rows: rows.Rows, Cols: cols, Stride: cols, Data: *room}
		backend.Copy(block, rows)
		for i := 0; far && i < block.Rows; i++ {
			vec.Axpy(block.Row(i), -1, p.mean)
		}
		return block
	}
	p.allocate(ctx)
	if cols <= min(rows, maxWhitened) {
		err = p.whitenEvenly(ctx)
	}
	return p, err
}

func (p *problem) allocate(ctx context.Context) {
	padded := p.width
	if p.width > 1 && p.sparse == nil {
		padded = vec.Padded[float64](p.width)
	}
	p.weights, p.scores = backend.NewMat[float64](p.cols, padded), backend.NewMat[float64](len(p.codes), padded)
	rowCost := 16 * padded
	if p.sparse == nil {
		rowCost += p.cols * padded / 8
	}
	p.parts = make([]part, parallel.Parts(ctx, len(p.codes), rowCost))
	for i := range p.parts {
		if i == 0 || p.sparse == nil {
			p.parts[i].slope = backend.NewMat[float64](p.cols, padded)
		}
	}
}

// blockRows returns how many dense rows stay in cache between their two products.
func (p *problem) blockRows() int { return min(len(p.codes), 24*max(1, 1024/p.cols)) }

// solve replaces v, which is laid out like a point, with R⁻¹·v, or with trans R⁻ᵀ·v.
func (p *problem) solve(trans bool, v []float64) {
	switch {
	case p.factor == nil:
		for j, factor := range p.diagonal {
			for e := j * p.width; e < (j+1)*p.width; e++ {
				v[e] *= factor
			}
		}
	case p.factor.Rows() == len(v):
		solveVector(trans, p.factor, v)
	default:
		backend.Trsm(trans, linalg.Raw(p.factor), p.firstRows(v, p.cols+1))
	}
}

// solveVector is Trsm for one vector, where packing R would cost more than the solve.
func solveVector(trans bool, r *matrix.Dense[float64], v []float64) {
	for step := range v {
		if i := len(v) - 1 - step; !trans {
			v[i] = (v[i] - vec.Dot(r.Row(i)[i+1:], v[i+1:])) / r.At(i, i)
		} else {
			v[step] /= r.At(step, step)
			vec.Axpy(v[step+1:], -v[step], r.Row(step)[step+1:])
		}
	}
}

// firstRows views the start of a point as a matrix.
func (p *problem) firstRows(v []float64, rows int) backend.Mat[float64] {
	return backend.Mat[float64]{Rows: rows, Cols: p.width, Stride: p.width, Data: v[:rows*p.width]}
}

func (p *problem) coefficients() *matrix.Dense[float64] {
	return linalg.FromRaw(p.firstRows(p.point, p.cols))
}

func (p *problem) bias() []float64 { return p.point[p.cols*p.width:] }

// shifted returns bias - mean·weights, the intercept for rows with that mean.
func (p *problem) shifted(mean []float64) []float64 {
	b := slices.Clone(p.bias())
	for j, v := range mean {
		for c, w := range p.point[j*len(b):][:len(b)] {
			b[c] -= v * w
		}
	}
	return b
}

// subtractOuter takes column·rowᵀ from the first rows of a point.
func subtractOuter(point, column, row []float64) {
	for j, v := range column {
		for c, w := range row {
			point[j*len(row)+c] -= v * w
		}
	}
}

// evaluate returns the loss at u, and writes its gradient.
func (p *problem) evaluate(ctx context.Context, u, gradient []float64) (loss float64, err error) {
	copy(p.point, u)
	p.solve(false, p.point)
	vec.Axpy(p.point, 1, p.origin)
	backend.Copy(p.weights.Slice(0, p.cols, 0, p.width), linalg.Raw(p.coefficients()))
	if err := p.sumParts(ctx); err != nil {
		return 0, err
	}
	w, biasSlope, share := linalg.Raw(p.coefficients()).Data, gradient[p.cols*p.width:], 1/float64(len(p.codes))
	backend.Copy(p.firstRows(gradient, p.cols), p.parts[0].slope.Slice(0, p.cols, 0, p.width))
	copy(biasSlope, p.parts[0].biasSlope)
	subtractOuter(gradient, p.left, biasSlope)
	vec.Scale(gradient, share, gradient)

	loss = share*p.parts[0].loss + p.penalty/2*vec.Dot(w, w)
	vec.Axpy(gradient, p.penalty, w)
	if p.config.PenalizeIntercept {
		b := p.shifted(p.mean)
		loss += p.penalty / 2 * vec.Dot(b, b)
		vec.Scale(b, p.penalty, b)
		vec.Axpy(biasSlope, 1, b)
		subtractOuter(gradient, p.mean, b)
	}
	p.solve(true, gradient)
	return loss, nil
}

// sumParts leaves in the first part the summed loss of all rows, and its derivatives.
func (p *problem) sumParts(ctx context.Context) error {
	if p.sparse != nil {
		if err := p.sparse.Mul(ctx, linalg.FromRaw(p.scores), linalg.FromRaw(p.weights)); err != nil {
			return err
		}
	}
	intercept, first := p.shifted(p.left), &p.parts[0]
	err := parallel.For(ctx, len(p.parts), func(_, i int) error {
		own := &p.parts[i]
		own.loss, own.biasSlope = 0, make([]float64, p.width, p.width+8) // a cache line apart from other parts'
		lo, hi := parallel.Part(len(p.codes), len(p.parts), i)
		if p.sparse != nil {
			own.loss = residuals(p.scores.Slice(lo, hi, 0, p.width), intercept, p.codes[lo:hi], own.biasSlope)
			return nil
		}
		clear(own.slope.Data)
		for ; lo < hi && ctx.Err() == nil; lo += p.blockRows() {
			p.addBlock(own, intercept, lo, min(hi, lo+p.blockRows()))
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	for _, other := range p.parts[1:] {
		first.loss += other.loss
		vec.Axpy(first.biasSlope, 1, other.biasSlope)
		vec.Axpy(first.slope.Data, 1, other.slope.Data)
	}
	if p.sparse != nil {
		return p.sparse.MulTrans(ctx, linalg.FromRaw(first.slope), linalg.FromRaw(p.scores))
	}
	return nil
}

// addBlock adds dense rows lo to hi-1 to a part, reading them from memory once.
func (p *problem) addBlock(own *part, intercept []float64, lo, hi int) {
	x, scores := p.block(&own.room, lo, hi), p.scores.Slice(lo, hi, 0, p.scores.Cols)
	backend.Gemm(false, false, 1, x, p.weights, 0, scores)
	own.loss += residuals(scores, intercept, p.codes[lo:hi], own.biasSlope)
	backend.Gemm(true, false, 1, x, scores, 1, own.slope)
}
