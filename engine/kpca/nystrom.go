package kpca

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/work"
)

// solveNystrom is PCA of the features K(x, landmarks)·R, whose inner products
// approximate the kernel when R·Rᵀ is the pseudo-inverse of the landmarks' own.
// It leaves the basis to its caller.
func solveNystrom[T matrix.Float](ctx context.Context, x, landmarks matrix.Matrix[T], p settled) (*solution[T], error) {
	own, err := decomposeLandmarks(ctx, landmarks, p)
	if err != nil {
		return nil, err
	}
	var k matrix.Source[T]
	if n, _ := x.Dims(); fits[T](p, n, p.Landmarks) {
		k, err = pairwise.Matrix(ctx, x, landmarks, p.Kernel)
	} else {
		k, err = pairwise.Stream(ctx, x, landmarks, p.Kernel)
	}
	if err != nil {
		return nil, err
	}
	if s, err := solveByScatter(ctx, k, own, p); vec.Single[T]() || !errors.Is(err, errInaccurate) {
		return s, err
	}
	return solveByFeatures(ctx, x, k, own, p)
}

// landmarkKernel is the kernel among the landmarks, as D·V·diag(values)·Vᵀ·D.
type landmarkKernel struct {
	values  []float64
	vectors *matrix.Dense[float64]
	factors []float64 // the diagonal of D⁻¹, which brings outliers down to the other rows; nil without any
	means   []float64 // of its columns
}

func decomposeLandmarks[T matrix.Float](ctx context.Context, landmarks matrix.Matrix[T], p settled) (*landmarkKernel, error) {
	m, _ := landmarks.Dims()
	if err := matrix.CheckSize[float64](m, 6*m); err != nil {
		return nil, err
	}
	own, err := kernelOf(ctx, landmarks, p)
	if err != nil {
		return nil, err
	}
	k := linalg.As[float64](own)
	if matrix.FirstNotFinite(linalg.Raw(k).Data) >= 0 {
		return nil, errOverflow
	}
	l := &landmarkKernel{means: linalg.ColumnMeans(k)}
	grand, d, variation := stat.Mean(l.means, nil), make(diagonal, m), 0.0 // on the diagonal, once centred
	for i, mean := range l.means {
		d[i], variation = math.Abs(k.At(i, i)), variation+math.Abs(k.At(i, i)-2*mean+grand)
	}
	// Scaling changes the approximation only if the kernel is indefinite.
	if d.hasOutliers() && (p.Precomputed || p.Kernel.Kind == pairwise.Polynomial) {
		typical := d.typical()
		for _, square := range d {
			l.factors = append(l.factors, 1/math.Sqrt(max(square, typical)))
		}
		scatter.Rescale(k, l.factors)
	}
	if l.values, l.vectors, err = linalg.Eigh(ctx, k, m); err != nil {
		return nil, err
	}
	switch {
	case l.factors != nil && l.values[m-1] < -1e3*p.epsilon*l.values[0]:
		return nil, errOutliers
	case l.factors == nil && variation < 10*scatterCutOff[T]()*l.values[0] && rowsDiffer(landmarks):
		return nil, errFlat
	}
	return l, nil
}

// scatterCutOff returns the cut-off for an R that multiplies a scatter matrix, whose rounding it magnifies by the inverse of that.
func scatterCutOff[T matrix.Float]() float64 { return max(1e-11, linalg.Epsilon[T]()) }

// inverseRoot returns R, without the directions whose eigenvalue is at most cutOff times the first.
// If that is all of them, it is one column of zeros.
func (l *landmarkKernel) inverseRoot(ctx context.Context, cutOff float64) (*matrix.Dense[float64], error) {
	kept := l.values
	if lost := slices.IndexFunc(kept, func(v float64) bool { return v <= max(0, cutOff*kept[0]) }); lost == 0 {
		kept = []float64{0}
	} else if lost > 0 {
		kept = kept[:lost]
	}
	root, err := scaled(ctx, l.vectors, moments.Reciprocals(moments.Roots(kept)))
	for i, factor := range l.factors {
		vec.Scale(root.Row(i), factor, root.Row(i))
	}
	return root, err
}

// solveByScatter takes the features' scatter matrix as Rᵀ·S·R, for the scatter S of the rows
// of k. That is a third of the work of [solveByFeatures], but only good for large eigenvalues.
func solveByScatter[T matrix.Float](ctx context.Context, k matrix.Source[T], own *landmarkKernel, p settled) (*solution[T], error) {
	n, m := k.Dims()
	root, err := own.inverseRoot(ctx, scatterCutOff[T]())
	if err != nil {
		return nil, err
	}
	if p.Components == 0 || p.Components > root.Cols() || own.factors != nil {
		return nil, errInaccurate
	}
	gap := make([]float64, m) // from the landmarks' mean to that of all rows
	sum, err := sumScatter(ctx, k, own.means, func(_ int, block *matrix.Dense[float64]) error {
		vec.Axpy(gap, 1/float64(n), linalg.ColumnSums(block))
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &solution[T]{solver: plan.KernelSolver(p.Solver, root.Cols(), p.Components), mean: slices.Clone(own.means)}
	vec.Axpy(s.mean, 1, gap)
	for i := range m {
		vec.Axpy(sum.Row(i), -float64(n)*gap[i], gap)
	}
	if sum, err = congruent(ctx, sum, root); err != nil {
		return nil, err
	}
	var axes *matrix.Dense[float64]
	if s.values, axes, err = leadingPairs(ctx, sum, s.solver, p); err != nil {
		return nil, err
	}
	leftOut := scatterCutOff[T]() * own.values[0] * float64(n) / float64(m) // about the largest eigenvalue that R may have dropped
	if noise := leftOut + 8*linalg.Epsilon[T]()*s.values[0]; !(noise < tolerance[T]()*s.values[p.Components-1]) {
		return nil, errInaccurate
	}
	if axes, err = linalg.Mul(ctx, root, axes); err != nil {
		return nil, err
	}
	s.weights = linalg.As[T](axes)
	if s.scores, err = project(ctx, k, s.weights, s.mean); err != nil {
		return nil, err
	}
	for j, value := range s.values { // the scores come from the rows, and not from S
		column := linalg.Vector[float64](s.scores.Col(j))
		if !(math.Abs(vec.Dot(column, column)-value) <= tolerance[T]()*value) {
			return nil, errInaccurate
		}
	}
	return s, nil
}

// leadingPairs returns the wanted eigenpairs of a symmetric matrix, which it may destroy.
func leadingPairs(ctx context.Context, a *matrix.Dense[float64], by solver.Solver, p settled) ([]float64, *matrix.Dense[float64], error) {
	if by == solver.Full {
		return linalg.Eigh(ctx, a, p.Components)
	}
	pairs, err := lanczos.Eigen(ctx, a, p.Components, lanczos.Config{Seed: p.Seed})
	if err != nil {
		return nil, nil, err
	}
	return pairs.Values, pairs.Vectors, nil
}

// sumScatter returns the sum of (row - shift)ᵀ(row - shift) over the dense blocks
// of f, in float64, and shows each shifted block to visit.
func sumScatter[T matrix.Float](ctx context.Context, f matrix.Source[T], shift []float64, visit func(first int, block *matrix.Dense[float64]) error) (*matrix.Dense[float64], error) {
	n, m := f.Dims()
	height := min(n, blockRows(m))
	sum, buffer := matrix.New[float64](m, m), matrix.New[float64](height, m)
	err := matrix.Chunks(f, height).Blocks(work.WithProgress(ctx, nil), func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		shifted := buffer.Slice(0, rows, 0, m)
		if err := subtract(ctx, shifted, block.(*matrix.Dense[T]), shift); err != nil {
			return err
		}
		work.Report(ctx, "summing the features", first+rows, n)
		return cmp.Or(backend.Gram(ctx, true, linalg.Raw(shifted), 1, linalg.Raw(sum)), visit(first, shifted))
	})
	if err == nil && math.IsNaN(vec.MaxAbs(linalg.Raw(sum).Data)) {
		err = errOverflow
	}
	return sum, err
}

// blockRows returns how many rows of the kernel with m landmarks are handled at a time.
func blockRows(m int) int { return max(256, 1<<20/m) }

// congruent returns Rᵀ·A·R.
func congruent(ctx context.Context, a, r *matrix.Dense[float64]) (*matrix.Dense[float64], error) {
	half, err := linalg.Mul(ctx, a, r)
	if err != nil {
		return nil, err
	}
	both, err := linalg.MulTrans(ctx, r, half)
	if err == nil {
		backend.Mirror(linalg.Raw(both))
	}
	return both, err
}
