package logistic

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	maxWhitened    = 1024 // dense columns that are whitened before the search
	maxExactDense  = 8192 // unknowns for which the whole Hessian is worth factoring
	maxExactSparse = 2048
	negligible     = 0.03 // of the mean weight: a row that a Gram matrix may leave out
)

// weightedGram returns the mean of weight·x·xᵀ, where x is a centred row with a 1 appended.
func (p *problem) weightedGram(ctx context.Context, weights []float64) (*matrix.Dense[float64], error) {
	n := float64(len(weights))
	least := max(negligible*floats.Sum(weights)/n, 1e-40) // products of smaller ones would be subnormal, and slow
	var heavy []int
	for i, w := range weights {
		if w > least {
			heavy = append(heavy, i)
		}
	}
	const tileRows = 1024
	gram, buffer := matrix.New[float64](p.cols+1, p.cols+1), backend.NewMat[float64](min(tileRows, len(heavy)), p.cols+1)
	for rows := range slices.Chunk(heavy, tileRows) {
		for at, i := range rows {
			x := buffer.Row(at)
			p.centredRow(x[:p.cols], i)
			x[p.cols] = 1
			vec.Scale(x, math.Sqrt(weights[i]/n), x)
		}
		if err := backend.Gram(ctx, true, buffer.Slice(0, len(rows), 0, buffer.Cols), 1, linalg.Raw(gram)); err != nil {
			return nil, err
		}
	}
	return gram, nil
}

// adopt adds the penalty to the curvature of so many classes, and makes its Cholesky
// factor R. If that fails through overflow or rounding, it reports false and R stays.
func (p *problem) adopt(ctx context.Context, hessian *matrix.Dense[float64], classes int) (bool, error) {
	intercept := make([]float64, p.cols+1) // its derivatives
	vec.Scale(intercept, -1, p.mean)
	intercept[p.cols] = 1
	for a := range hessian.Rows() {
		row, j := hessian.Row(a), a/classes
		for l := 0; l <= p.cols && p.config.PenalizeIntercept; l++ {
			row[l*classes+a%classes] += p.penalty * intercept[j] * intercept[l]
		}
		if row[a] *= 1 + 1e-10; j < p.cols { // so that equal columns stay definite
			row[a] += p.penalty
		}
	}
	if matrix.FirstNotFinite(linalg.Raw(hessian).Data) >= 0 {
		return false, nil
	}
	definite, err := linalg.Cholesky(ctx, hessian)
	if definite {
		p.factor = hessian
	}
	return definite, err
}

// whitenEvenly sets R from the covariance of a sample of the rows.
func (p *problem) whitenEvenly(ctx context.Context) error {
	const leastRows, rowsPerColumn = 8192, 64
	weights := make([]float64, len(p.codes))
	share, draws := float64(max(leastRows, rowsPerColumn*p.cols))/float64(len(weights)), rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		if draws.Float64() < share {
			weights[i] = curvature / min(1, share)
		}
	}
	gram, err := p.weightedGram(ctx, weights)
	if err != nil {
		return err
	}
	for j, dev := range p.devs { // the sample may have missed a column's rare values
		if whole := curvature * dev * dev; gram.At(j, j) < whole/2 {
			gram.Set(j, j, whole)
		}
	}
	_, err = p.adopt(ctx, gram, 1)
	return err
}

// rebaseCost returns about how many iterations a rebase is worth, or 0 if there can be none.
func (p *problem) rebaseCost() int {
	size := len(p.point)
	if size > maxExactDense || size > maxExactSparse && p.sparse != nil || matrix.CheckSize[float64](size, 4*size) != nil {
		return 0
	}
	const overhead = 300 // of an iteration, in rows
	summing, factoring := max(size/40, p.cols/12), size*size/(24*(len(p.codes)+overhead))
	if p.origin != nil && p.factor != nil { // the solves with the last factor now outweigh the products
		factoring = 0
	}
	return 10 + max(summing, factoring)
}

// rebase makes the point of the last evaluation the origin, and the Hessian there
// the identity. When some classes are all but separable, their curvature is far
// below the others', and whitening the columns alone leaves the search crawling.
// It reports false, and changes nothing, if the Hessian cannot be factored.
func (p *problem) rebase(ctx context.Context) (changed bool, err error) {
	find := p.softmaxHessian
	if p.width == 1 {
		find = p.binaryHessian
	}
	hessian, err := find(ctx)
	if err != nil {
		return false, err
	}
	if changed, err = p.adopt(ctx, hessian, p.width); changed {
		p.origin = slices.Clone(p.point)
	}
	return changed, err
}

func (p *problem) binaryHessian(ctx context.Context) (*matrix.Dense[float64], error) {
	weights := make([]float64, len(p.codes))
	for i, residual := range p.scores.Data {
		weights[i] = math.Abs(residual) * (1 - math.Abs(residual))
	}
	return p.weightedGram(ctx, weights)
}

// softmaxHessian sums q[a]·q[b]·x·xᵀ ⊗ (eₐ - e_b)(eₐ - e_b)ᵀ over the rows x, with
// their probabilities q, and the pairs of classes. Few rows weigh in any one pair.
func (p *problem) softmaxHessian(ctx context.Context) (*matrix.Dense[float64], error) {
	width := p.width
	q, hessian := linalg.FromRaw(p.scores).Transpose(), matrix.New[float64](len(p.point), len(p.point))
	for i, code := range p.codes {
		q.Row(code)[i]++
	}
	err := parallel.For(ctx, width, func(_, a int) error {
		weights := make([]float64, len(p.codes))
		for b := a + 1; b < width; b++ {
			copy(weights, q.Row(a))
			vec.Multiply(weights, q.Row(b))
			gram, err := p.weightedGram(ctx, weights)
			if err != nil {
				return err
			}
			for j := range gram.Rows() {
				fromA, fromB := hessian.Row(j*width+a), hessian.Row(j*width+b)
				for l, v := range gram.Row(j) {
					fromA[l*width+b], fromB[l*width+a] = -v, -v
				}
			}
		}
		return nil
	})
	for a := range hessian.Rows() {
		for block := range slices.Chunk(hessian.Row(a), width) {
			var sum float64
			for _, v := range block {
				sum += v
			}
			block[a%width] = -sum
		}
	}
	// Adding the same to every class changes no probability. The search never
	// goes that way, so the flat direction may be given any curvature.
	for first := 0; first < hessian.Rows(); first += width {
		block := hessian.Slice(first, first+width, first, first+width)
		level := block.At(0, 0)
		for a := range width {
			floats.AddConst(level, block.Row(a))
		}
	}
	return hessian, err
}
