package logistic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/moments"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/sparse"
)

// curvature stands for p(1 - p), the loss's second derivative in a score, which
// starts at 1/4 and falls as the fit improves.
const curvature = 0.01

// problem is the loss as a function of U, which has a row for each column of the
// data and one more. With RᵀR near the Hessian, the weights are R⁻¹U, and the last
// row is √curvature times the score of the mean row. After [problem.rebase], one R
// covers all unknowns.
type problem struct {
	x       matrix.Matrix[float64]
	codes   []int
	penalty float64 // 1/(C·n)
	config  Config

	mean, left []float64              // the data's mean, and what x still has of it
	factor     *matrix.Dense[float64] // R, or nil if it is diagonal
	diagonal   []float64              // the inverse of a diagonal R
	exact      *matrix.Dense[float64] // R after a rebase
	origin     []float64

	weights *matrix.Dense[float64] // at the last evaluation
	bias    []float64
	scores  *matrix.Dense[float64]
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
		codes: codes, penalty: 1 / (config.C * float64(rows)), config: config, mean: stats.Means(), left: stats.Means(),
		weights: matrix.New[float64](cols, width), bias: make([]float64, width), scores: matrix.New[float64](rows, width),
	}
	p.diagonal = stats.Devs()
	for j, dev := range p.diagonal {
		p.diagonal[j] = 1 / math.Hypot(math.Sqrt(curvature)*dev, math.Sqrt(p.penalty))
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		p.x = sparse.Convert[float64](csr)
		return p, nil
	}
	dense, ok := any(x).(*matrix.Dense[float64])
	if !ok || p.farFromOrigin() {
		if dense, err = centered(ctx, x, p.mean); err != nil {
			return nil, err
		}
		clear(p.left)
	}
	p.x = dense
	if cols <= min(rows, 1024) {
		err = p.whiten(ctx, dense)
	}
	return p, err
}

// farFromOrigin reports whether taking the mean out after a product would lose many digits.
func (p *problem) farFromOrigin() bool {
	for j, mean := range p.mean {
		if math.Abs(mean)*p.diagonal[j] > 1e3 {
			return true
		}
	}
	return false
}

func centered[T matrix.Float](ctx context.Context, x matrix.Matrix[T], mean []float64) (*matrix.Dense[float64], error) {
	dst, err := matrix.Allocate[float64](x.Dims())
	if err != nil {
		return nil, err
	}
	return dst, parallel.Each(ctx, dst.Rows(), dst.Cols(), func(lo, hi int) {
		row := make([]T, len(mean))
		for i := lo; i < hi; i++ {
			x.CopyRow(row, i)
			simd.Convert(dst.Row(i), row)
			simd.Axpy(dst.Row(i), -1, mean)
		}
	})
}

// whiten sets R to the Cholesky factor of curvature·covariance + penalty·I. If
// that fails through overflow or rounding, R stays diagonal.
func (p *problem) whiten(ctx context.Context, x *matrix.Dense[float64]) error {
	hessian, err := linalg.Gram(ctx, x)
	if err != nil || matrix.FirstNotFinite(hessian.Raw().Data) >= 0 {
		return err
	}
	for j, mean := range p.left {
		row := hessian.Row(j)
		simd.Scale(row, curvature/float64(x.Rows()), row)
		simd.Axpy(row, -curvature*mean, p.left)
		row[j] += p.penalty + 1e-9*row[j] // so that equal columns stay definite
	}
	definite, err := linalg.Cholesky(ctx, hessian)
	if definite {
		p.factor = hessian
	}
	return err
}

// solve replaces v, which is laid out like U, with R⁻¹·v, or with trans R⁻ᵀ·v.
func (p *problem) solve(trans bool, v []float64) {
	if p.exact != nil {
		solveVector(trans, p.exact, v)
		return
	}
	cols, width := p.weights.Dims()
	floats.Scale(1/math.Sqrt(curvature), v[cols*width:])
	if p.factor != nil {
		native.Trsm(trans, p.factor.Raw(), p.asWeights(v).Raw())
		return
	}
	for j, factor := range p.diagonal {
		for e := j * width; e < (j+1)*width; e++ {
			v[e] *= factor
		}
	}
}

// solveVector is Trsm for one vector, where packing R would cost more than the solve.
func solveVector(trans bool, r *matrix.Dense[float64], v []float64) {
	for step := range v {
		if i := len(v) - 1 - step; !trans {
			v[i] = (v[i] - simd.Dot(r.Row(i)[i+1:], v[i+1:])) / r.At(i, i)
		} else {
			v[step] /= r.At(step, step)
			simd.Axpy(v[step+1:], -v[step], r.Row(step)[step+1:])
		}
	}
}

// asWeights views all of v but its last row as a matrix.
func (p *problem) asWeights(v []float64) *matrix.Dense[float64] {
	view := p.weights.Raw()
	view.Data = v[:len(view.Data)]
	return matrix.FromRaw(view)
}

func (p *problem) size() int { return (p.weights.Rows() + 1) * p.weights.Cols() }

// shifted returns bias - mean·weights, the intercept for rows with that mean.
func (p *problem) shifted(mean []float64) []float64 {
	b := slices.Clone(p.bias)
	native.Gemm(true, false, -1, p.weights.Raw(), column(mean), 1, column(b))
	return b
}

func column(v []float64) native.Mat[float64] {
	return native.Mat[float64]{Rows: len(v), Cols: 1, Stride: 1, Data: v}
}

// evaluate returns the loss at u, and writes its gradient.
func (p *problem) evaluate(ctx context.Context, u, gradient []float64) (float64, error) {
	cols, width := p.weights.Dims()
	w, biasSlope := p.weights.Raw().Data, gradient[cols*width:]
	point := gradient // free until the products are done
	copy(point, u)
	p.solve(false, point)
	simd.Axpy(point, 1, p.origin)
	copy(w, point)
	copy(p.bias, point[len(w):])

	if err := p.x.Mul(ctx, p.scores, p.weights); err != nil {
		return 0, err
	}
	loss, err := p.residuals(ctx, p.shifted(p.left), biasSlope)
	if err != nil {
		return 0, err
	}
	slope := p.asWeights(gradient)
	if err := p.x.MulTrans(ctx, slope, p.scores); err != nil {
		return 0, err
	}
	native.Gemm(false, true, -1, column(p.left), column(biasSlope), 1, slope.Raw())

	loss += p.penalty / 2 * simd.Dot(w, w)
	simd.Axpy(gradient, p.penalty, w)
	if p.config.PenalizeIntercept {
		b := p.shifted(p.mean)
		loss += p.penalty / 2 * simd.Dot(b, b)
		simd.Axpy(biasSlope, p.penalty, b)
		native.Gemm(false, true, -p.penalty, column(p.mean), column(b), 1, slope.Raw())
	}
	p.solve(true, gradient)
	return loss, nil
}

// residuals returns the mean log loss of scores + intercept. It replaces each
// score with the loss's derivative in it, and writes their column sums to total.
func (p *problem) residuals(ctx context.Context, intercept, total []float64) (float64, error) {
	rows, width := p.scores.Dims()
	grain := parallel.Grain(40 + 8*width)
	sums := matrix.New[float64]((rows+grain-1)/grain, width+1) // for each task, and its loss last
	err := parallel.Ranges(ctx, rows, grain, func(_, lo, hi int) error {
		scores, sum := p.scores.Raw().Data[lo*width:hi*width], make([]float64, width+1)
		if width == 1 {
			sum[width] = binaryLoss(scores, intercept[0], p.codes[lo:hi])
		} else {
			sum[width] = softmaxLoss(scores, intercept, p.codes[lo:hi])
		}
		for row := range slices.Chunk(scores, width) {
			for c, v := range row {
				sum[c] += v
			}
		}
		simd.Scale(scores, 1/float64(rows), scores)
		simd.Scale(sums.Row(lo/grain), 1/float64(rows), sum)
		return nil
	})
	for c := range total {
		total[c] = floats.Sum(sums.Col(c))
	}
	return floats.Sum(sums.Col(width)), err
}

// binaryLoss returns the summed loss of one score a row, and leaves the derivatives in their place.
func binaryLoss(scores []float64, intercept float64, codes []int) (loss float64) {
	for i, score := range scores {
		sign := float64(1 - 2*codes[i])
		wrong := sign * (score + intercept)
		odds := math.Exp(-math.Abs(wrong))
		loss += max(wrong, 0) + math.Log1p(odds)
		scores[i] = sign / (1 + odds)
		if wrong < 0 {
			scores[i] *= odds
		}
	}
	return loss
}

// softmaxLoss is binaryLoss for a score a class. It takes all exponentials in one call.
func softmaxLoss(scores, intercept []float64, codes []int) (loss float64) {
	width := len(intercept)
	for i, code := range codes {
		row, largest := scores[i*width:][:width], math.Inf(-1)
		for c, b := range intercept {
			row[c] += b
			largest = max(largest, row[c])
		}
		for c := range row {
			row[c] = largest - row[c]
		}
		loss += row[code]
	}
	simd.Decay(scores, 1)
	for i, code := range codes {
		row := scores[i*width:][:width]
		sum := floats.Sum(row)
		loss += math.Log(sum)
		floats.Scale(1/sum, row)
		row[code]--
	}
	return loss
}
