package kpca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/work"
)

// scatterEntries is the size of the blocks in which a scatter matrix is summed.
const scatterEntries = 1 << 22

// solveNystrom is PCA of the features K(x, landmarks)·R, whose inner products
// approximate the kernel when R·Rᵀ is the pseudo-inverse of the landmarks' own.
func solveNystrom[T matrix.Float](ctx context.Context, x, landmarks matrix.Matrix[T], p plan) (*solution[T], error) {
	root, means, err := inverseRoot(ctx, landmarks, p)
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
	s, err := solveFeatures(ctx, k, means, root, p)
	if err == nil {
		s.basis = landmarks
	}
	return s, err
}

// inverseRoot returns that R, with a column of zeros for each direction that is
// lost in rounding or negative, and the column means of the landmarks' kernel.
func inverseRoot[T matrix.Float](ctx context.Context, landmarks matrix.Matrix[T], p plan) (*matrix.Dense[float64], []float64, error) {
	if err := matrix.CheckSize[float64](p.Landmarks, 6*p.Landmarks); err != nil {
		return nil, nil, err
	}
	k, err := pairwise.Matrix(ctx, landmarks, nil, p.Kernel)
	if err != nil {
		return nil, nil, err
	}
	if matrix.FirstNotFinite(linalg.Raw(k).Data) >= 0 {
		return nil, nil, errOverflow
	}
	means := columnMeans(k)
	grand, variation := stat.Mean(means, nil), 0.0 // on the diagonal, once centred
	for i, mean := range means {
		variation += math.Abs(float64(k.At(i, i)) - 2*mean + grand)
	}
	values, vectors, err := linalg.Eigh(ctx, linalg.As[float64](k), p.Landmarks)
	if err != nil {
		return nil, nil, err
	}
	// R magnifies the rounding of the scatter matrix by the inverse of this ratio.
	ratio := max(1e-11, linalg.Epsilon[T]())
	if variation < 10*ratio*values[0] && rowsDiffer(landmarks) {
		return nil, nil, errFlat
	}
	if lost := slices.IndexFunc(values, func(v float64) bool { return v <= max(0, ratio*values[0]) }); lost >= 0 {
		clear(values[lost:])
	}
	return vectors, means, linalg.ScaleColumns(ctx, vectors, moments.Reciprocals(moments.Roots(values)))
}

// solveFeatures is PCA of the rows of f times root, which may be nil. shift is
// near the mean of those rows.
func solveFeatures[T matrix.Float](ctx context.Context, f matrix.Source[T], shift []float64, root *matrix.Dense[float64], p plan) (*solution[T], error) {
	n, m := f.Dims()
	gap := make([]float64, m) // from shift to the mean
	scatter, err := sumScatter(ctx, f, shift, func(_ int, block *matrix.Dense[float64]) error {
		vec.Axpy(gap, float64(block.Rows())/float64(n), columnMeans(block))
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &solution[T]{solver: p.solverFor(m), mean: slices.Clone(shift)}
	vec.Axpy(s.mean, 1, gap)
	for i := range m {
		vec.Axpy(scatter.Row(i), -float64(n)*gap[i], gap)
	}
	var axes *matrix.Dense[float64]
	if s.values, axes, err = principalAxes[T](ctx, scatter, root, p); err != nil {
		return nil, err
	}
	s.weights = linalg.As[T](axes)
	s.scores, err = linear.New(s.weights, s.mean, nil).Transform(work.WithProgress(ctx, nil), f)
	return s, err
}

// sumScatter returns the sum of (row - shift)ᵀ(row - shift) over the dense blocks
// of f, in float64, and shows each shifted block to visit.
func sumScatter[T matrix.Float](ctx context.Context, f matrix.Source[T], shift []float64, visit func(first int, block *matrix.Dense[float64]) error) (*matrix.Dense[float64], error) {
	n, m := f.Dims()
	height := min(n, max(256, scatterEntries/m))
	scatter, buffer := matrix.New[float64](m, m), matrix.New[float64](height, m)
	err := matrix.Chunks(f, height).Blocks(work.WithProgress(ctx, nil), func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		shifted := buffer.Slice(0, rows, 0, m)
		if err := subtract(ctx, shifted, block.(*matrix.Dense[T]), shift); err != nil {
			return err
		}
		work.Report(ctx, "summing the features", first+rows, n)
		return cmp.Or(backend.Gram(ctx, true, linalg.Raw(shifted), 1, linalg.Raw(scatter)), visit(first, shifted))
	})
	if err == nil && math.IsNaN(vec.MaxAbs(linalg.Raw(scatter).Data)) {
		err = errOverflow
	}
	return scatter, err
}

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

// principalAxes returns the leading eigenvalues of Rᵀ·scatter·R, and R times their
// eigenvectors, with zeros for a value of 0. A nil R is the identity.
func principalAxes[T matrix.Float](ctx context.Context, scatter, r *matrix.Dense[float64], p plan) (values []float64, axes *matrix.Dense[float64], err error) {
	if r != nil {
		if scatter, err = congruent(ctx, scatter, r); err != nil {
			return nil, nil, err
		}
	}
	if m := scatter.Rows(); p.solverFor(m) == solver.Full {
		values, axes, err = linalg.Eigh(ctx, scatter, cmp.Or(p.Components, m))
	} else {
		var pairs *lanczos.Eigenpairs[float64]
		if pairs, err = lanczos.Eigen(ctx, scatter, p.Components, lanczos.Config{Seed: p.Seed}); err == nil {
			values, axes = pairs.Values, pairs.Vectors
		}
	}
	if err != nil {
		return nil, nil, err
	}
	noise := max(0, -values[len(values)-1]) // a scatter matrix has no negative eigenvalue of its own
	if values, err = positive[T](values, noise, p); err != nil {
		return nil, nil, err
	}
	kept := make([]float64, len(values))
	for j, v := range values {
		if v > 0 {
			kept[j] = 1
		}
	}
	if axes, err = scaled(ctx, axes, kept); err == nil && r != nil {
		axes, err = linalg.Mul(ctx, r, axes)
	}
	return values, axes, err
}
