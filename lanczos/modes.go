package lanczos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// Which chooses the eigenvalues that [Eigen] finds.
type Which int

// The choices, with ARPACK's names for them.
const (
	Largest          Which = iota // "LA": the algebraically largest, descending
	Smallest                      // "SA": the algebraically smallest, ascending
	LargestMagnitude              // "LM": those farthest from 0, by descending magnitude
)

// Solver sets dst = (A - shift·I)⁻¹·b for a block of columns. It must leave b as it is.
type Solver[T matrix.Float] func(ctx context.Context, dst, b *matrix.Dense[T]) error

// EigenNear returns the k eigenvalues of A that are nearest to shift, the nearest first, and their
// eigenvectors. It is ARPACK's shift-invert mode: it iterates on the caller's solver, most often a
// factorisation of A - shift·I, and then takes the values and residuals from A itself.
//
// A solver that is less accurate than Config.Tolerance gives a [ConvergenceError].
// The result's Products counts the solver's columns too.
func EigenNear[T matrix.Float](ctx context.Context, a Symmetric[T], k int, shift float64, solve Solver[T], config Config) (*Eigenpairs[T], error) {
	pairs, err := eigenNear(ctx, a, k, shift, solve, config)
	return pairs, check.Named("lanczos", err)
}

func eigenNear[T matrix.Float](ctx context.Context, a Symmetric[T], k int, shift float64, solve Solver[T], config Config) (*Eigenpairs[T], error) {
	p, err := newTransformed(a, k, config)
	switch {
	case err != nil:
		return nil, err
	case config.Which != Largest || config.Squared:
		return nil, setting.Errorf("%w: {Which} and {Squared} do not apply to a shift", matrix.ErrConfig)
	case solve == nil || shift*0 != 0:
		return nil, fmt.Errorf("%w: shift-invert needs a solver and a finite shift", matrix.ErrConfig)
	}
	p.shift = shift
	return p.byMagnitude(ctx, p.counted(solve), func(x, y float64) int { return cmp.Compare(math.Abs(x-shift), math.Abs(y-shift)) })
}

// operator is a symmetric map of order n.
type operator[T matrix.Float] struct {
	n   int
	mul func(ctx context.Context, dst, b *matrix.Dense[T]) error
}

func (o operator[T]) Dims() (rows, cols int) { return o.n, o.n }

func (o operator[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	return o.mul(ctx, dst, b)
}

func (o operator[T]) times(ctx context.Context, b *matrix.Dense[T]) (*matrix.Dense[T], error) {
	dst := matrix.New[T](b.Dims())
	return dst, o.mul(ctx, dst, b)
}

func (o operator[T]) scaled(factor float64) operator[T] {
	return operator[T]{o.n, func(ctx context.Context, dst, b *matrix.Dense[T]) error {
		if err := o.mul(ctx, dst, b); err != nil {
			return err
		}
		return linalg.ScaleColumns(ctx, dst, slices.Repeat([]float64{factor}, dst.Cols()))
	}}
}

// transformed is a call for other eigenvalues than the largest. Each mode finds the largest of some
// function of A, which has the same eigenvectors, and then projects A onto those.
type transformed[T matrix.Float] struct {
	a        operator[T]
	k        int
	config   Config
	shift    float64
	noise    float64 // the residual that rounding accounts for
	products int
	rng      *nprand.Rand
}

func newTransformed[T matrix.Float](a Symmetric[T], k int, config Config) (*transformed[T], error) {
	n, config, err := checkEigen(a, k, config)
	if err != nil {
		return nil, err
	}
	p := &transformed[T]{a: operator[T]{n: n}, k: k, config: config, rng: nprand.New(config.Seed)}
	p.a, p.config.Which = p.counted(a.Mul), Largest
	return p, nil
}

func (p *transformed[T]) counted(mul Solver[T]) operator[T] {
	return operator[T]{p.a.n, func(ctx context.Context, dst, b *matrix.Dense[T]) error {
		p.products += b.Cols()
		return mul(ctx, dst, b)
	}}
}

func (p *transformed[T]) random(cols int) *matrix.Dense[T] {
	x := matrix.New[T](p.a.n, cols)
	data, _ := x.Data()
	for i := range data {
		data[i] = T(p.rng.Float64() - 0.5)
	}
	return x
}

// largest iterates on op, which is a function of A. A failure is told in the caller's terms, and not in op's.
func (p *transformed[T]) largest(ctx context.Context, op operator[T], config Config) (*Eigenpairs[T], error) {
	pairs, err := eigen(ctx, op, p.k, config)
	if failure, ok := errors.AsType[*ConvergenceError](err); ok && failure.Tolerance == config.Tolerance {
		failure.Residual *= p.config.Tolerance / failure.Tolerance
		failure.Tolerance, failure.Products = p.config.Tolerance, p.products
	}
	return pairs, err
}

// otherEigen is Eigen for the modes other than Largest.
func otherEigen[T matrix.Float](ctx context.Context, a Symmetric[T], k int, config Config) (*Eigenpairs[T], error) {
	p, err := newTransformed(a, k, config)
	switch {
	case err != nil:
		return nil, err
	case config.Squared:
		return nil, setting.Errorf("%w: {Squared} applies only to the largest eigenvalues", matrix.ErrConfig)
	case config.Which == Smallest:
		return p.smallest(ctx)
	case config.Which == LargestMagnitude:
		return p.byMagnitude(ctx, p.a, byDescendingMagnitude)
	}
	return nil, setting.Errorf("%w: {Which} is %d, want Largest, Smallest or LargestMagnitude", matrix.ErrConfig, config.Which)
}

// byDescendingMagnitude puts the positive one first among two of the same magnitude.
func byDescendingMagnitude(x, y float64) int {
	return cmp.Or(cmp.Compare(math.Abs(y), math.Abs(x)), cmp.Compare(y, x))
}

// byMagnitude finds the eigenvectors for op's values of largest magnitude, as the largest of op².
func (p *transformed[T]) byMagnitude(ctx context.Context, op operator[T], order func(x, y float64) int) (*Eigenpairs[T], error) {
	low, high, err := p.spectrum(ctx, 8)
	if err != nil {
		return nil, err
	}
	p.noise = 64 * linalg.Epsilon[T]() * max(-low, high, math.Abs(p.shift))
	sample, err := op.times(ctx, p.random(1))
	if err != nil {
		return nil, err
	}
	size, err := sample.MaxAbs(ctx)
	if err != nil {
		return nil, fmt.Errorf("the solver gave a value that is %w: is the shift an eigenvalue?", matrix.ErrNotFinite)
	}
	op = op.scaled(1 / cmp.Or(size, 1)) // so that its square stays in range
	config := p.config
	config.Squared, config.Tolerance = true, config.Tolerance/4
	found, err := p.largest(ctx, operator[T]{op.n, func(ctx context.Context, dst, b *matrix.Dense[T]) error {
		half, err := op.times(ctx, b)
		if err != nil {
			return err
		}
		return op.mul(ctx, dst, half)
	}}, config)
	if err != nil {
		return nil, err
	}
	candidates := []func() (*matrix.Dense[T], error){
		func() (*matrix.Dense[T], error) { return found.Vectors, nil },
		// One more solve damps the errors along the eigenvalues far from a shift, which A magnifies.
		func() (*matrix.Dense[T], error) { return orthonormalImage(ctx, op, found.Vectors) },
		func() (*matrix.Dense[T], error) { return separateSigns(ctx, op, found.Vectors) },
	}
	var pairs *Eigenpairs[T]
	for _, candidate := range candidates {
		basis, err := candidate()
		if err == nil {
			pairs, err = p.project(ctx, basis, order)
		}
		if err != nil || slices.Max(pairs.Residuals) <= p.config.Tolerance {
			return pairs, err
		}
	}
	return p.accept(pairs)
}

func orthonormalImage[T matrix.Float](ctx context.Context, op operator[T], x *matrix.Dense[T]) (*matrix.Dense[T], error) {
	image, err := op.times(ctx, x)
	if err == nil {
		_, err = linalg.QR(ctx, image)
	}
	return image, err
}

// separateSigns turns eigenvectors of op² into those of op. One may be a mixture of the vectors for λ
// and -λ, if only one of those is among the k wanted. Together with its image it then spans both.
func separateSigns[T matrix.Float](ctx context.Context, op operator[T], x *matrix.Dense[T]) (*matrix.Dense[T], error) {
	n, k := x.Dims()
	both := matrix.New[T](n, 2*k)
	if err := linalg.Copy(ctx, linalg.Columns(both, 0, k), x); err != nil {
		return nil, err
	}
	if err := op.mul(ctx, linalg.Columns(both, k, 2*k), x); err != nil {
		return nil, err
	}
	both = linalg.Columns(both, 0, min(n, 2*k)).Clone()
	if _, err := linalg.QR(ctx, both); err != nil {
		return nil, err
	}
	_, vectors, err := ritz(ctx, op, both, k, byDescendingMagnitude)
	if err != nil {
		return nil, err
	}
	return orthonormalImage(ctx, op, vectors)
}

// ritz returns the first k Ritz pairs, in the given order, of op on an orthonormal basis.
func ritz[T matrix.Float](ctx context.Context, op operator[T], basis *matrix.Dense[T], k int, order func(x, y float64) int) ([]float64, *matrix.Dense[T], error) {
	image, err := op.times(ctx, basis)
	if err != nil {
		return nil, nil, err
	}
	projected, err := linalg.MulTrans(ctx, basis, image)
	if err != nil {
		return nil, nil, err
	}
	all, rotation, err := linalg.Eigh(ctx, projected, basis.Cols())
	if err != nil {
		return nil, nil, err
	}
	chosen := make([]int, len(all))
	for i := range chosen {
		chosen[i] = i
	}
	slices.SortStableFunc(chosen, func(i, j int) int { return order(all[i], all[j]) })
	values := make([]float64, k)
	for to := range values {
		values[to] = all[chosen[to]]
	}
	vectors, err := linalg.Mul(ctx, basis, rotation.Transpose().SelectRows(chosen[:k]).Transpose())
	return values, vectors, err
}

// project returns A's Ritz pairs on k orthonormal vectors, with residuals that come from A itself.
func (p *transformed[T]) project(ctx context.Context, basis *matrix.Dense[T], order func(x, y float64) int) (*Eigenpairs[T], error) {
	values, vectors, err := ritz(ctx, p.a, basis, p.k, order)
	if err != nil {
		return nil, err
	}
	image, err := p.a.times(ctx, vectors)
	if err != nil {
		return nil, err
	}
	pairs, images, own := &Eigenpairs[T]{Values: values, Vectors: vectors, Products: p.products}, image.Transpose(), vectors.Transpose()
	for i, value := range values {
		residual, size := images.Row(i), cmp.Or(max(math.Abs(value), math.Abs(value-p.shift), p.noise/p.config.Tolerance), 1)
		vec.Axpy(residual, T(-value), own.Row(i))
		vec.Scale(residual, T(1/size), residual)
		pairs.Residuals = append(pairs.Residuals, math.Sqrt(float64(vec.Dot(residual, residual))))
	}
	return pairs, nil
}

// accept returns an error if the residuals are too large to come from the estimate of their rounding.
func (p *transformed[T]) accept(pairs *Eigenpairs[T]) (*Eigenpairs[T], error) {
	failure := &ConvergenceError{Wanted: p.k, Tolerance: p.config.Tolerance, Products: p.products, Residual: slices.Max(pairs.Residuals)}
	for _, residual := range pairs.Residuals {
		if residual <= 10*p.config.Tolerance {
			failure.Converged++
		}
	}
	if failure.Converged < p.k {
		return nil, failure
	}
	return pairs, nil
}
