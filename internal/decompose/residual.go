package decompose

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/krylov"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// probes is how many vectors one product of a check takes: a cache line of float64.
const probes = 8

// checker measures residuals on the data in float64, by products that share nothing with
// the route under test. For an operator it has only that operator's precision, P.
type checker[P, E matrix.Float] struct {
	normal  krylov.Symmetric[P] // scale²·AᵀA
	scale   float64
	width   int // of one product
	values  []float64
	vectors *matrix.Dense[E]
}

// measureResiduals returns ‖AᵀA·v - σ²·v‖ / σ² for the vectors from first on, and 0 for
// the others and for null ones. With allowed nil, it measures each vector alone.
//
// Otherwise it measures sums of vectors with random signs, which takes one product
// whatever their number (Freivalds, 1977). Each vector gets the residual of its sum, and
// is measured alone only if that is more than it is allowed.
func measureResiduals[E, T matrix.Float](ctx context.Context, m *Matrix[T], values []float64, vectors *matrix.Dense[E], first int, allowed []float64) ([]float64, error) {
	if m.x == nil {
		return measureIn[T](ctx, m, values, vectors, first, allowed)
	}
	return measureIn[float64](ctx, m, values, vectors, first, allowed)
}

func measureIn[P, E, T matrix.Float](ctx context.Context, m *Matrix[T], values []float64, vectors *matrix.Dense[E], first int, allowed []float64) ([]float64, error) {
	a, err := operand[P](ctx, m)
	if err != nil {
		return nil, err
	}
	onColumns := *a
	onColumns.Wide = false
	normal, err := gram.New[P](ctx, &onColumns)
	if err != nil {
		return nil, err
	}
	defer normal.ReleaseScratch()
	return (&checker[P, E]{normal, a.Scale, probes, values, vectors}).residuals(ctx, first, allowed)
}

// Residual returns the largest residual of an iteration whose data is elsewhere, as a route
// here would report it. normal is scale²·AᵀA, and takes width vectors at a time.
func Residual(ctx context.Context, normal krylov.Symmetric[float64], scale float64, width int, values []float64, vectors *matrix.Dense[float64], tolerance float64) (float64, error) {
	allowed := allowedResiduals[float64](values, 0, tolerance, false)
	residuals, err := (&checker[float64, float64]{normal, scale, width, values, vectors}).residuals(ctx, 0, allowed)
	return excuseRounding(residuals, allowed, tolerance), err
}

func (c *checker[P, E]) residuals(ctx context.Context, first int, allowed []float64) ([]float64, error) {
	residuals, sums := make([]float64, len(c.values)), make([][]int, c.width)
	var alone [][]int
	for i := first; i < len(c.values) && c.values[i] > 0; i++ {
		if alone = append(alone, []int{i}); allowed != nil {
			sums[i%c.width] = append(sums[i%c.width], i) // the last vectors converge last, and no two share a sum
		}
	}
	if allowed != nil && len(alone) > c.width {
		if err := c.measure(ctx, residuals, sums, allowed); err != nil {
			return nil, err
		}
		alone = slices.DeleteFunc(alone, func(i []int) bool { return residuals[i[0]] <= allowed[i[0]] })
	}
	for groups := range slices.Chunk(alone, c.width) {
		if err := c.measure(ctx, residuals, groups, allowed); err != nil {
			return nil, err
		}
	}
	return residuals, nil
}

// measure sets the residual of each vector in the groups to that of its group's sum.
func (c *checker[P, E]) measure(ctx context.Context, residuals []float64, groups [][]int, allowed []float64) error {
	n, rng := len(groups), rand.New(rand.NewPCG(0, 0))
	weights := matrix.New[float64](len(c.values), 2*n)
	for g, group := range groups {
		for _, i := range group {
			sign, value := float64(2*rng.IntN(2)-1), c.values[i]*c.scale
			weights.Row(i)[g], weights.Row(i)[n+g] = sign/(value*value), sign
		}
	}
	// With x = Σ ±v/σ², the sum of the residuals is AᵀA·x - Σ ±v.
	x, r := matrix.New[P](c.vectors.Rows(), n), matrix.New[float64](c.vectors.Rows(), n)
	defer memory.Release(linalg.Raw(x).Data)
	defer memory.Release(linalg.Raw(r).Data)
	err := linalg.MulWidened(ctx, c.vectors, weights, func(lo int, sums *matrix.Dense[float64]) {
		backend.Copy(linalg.Raw(x).Slice(lo, lo+sums.Rows(), 0, n), linalg.Raw(linalg.Columns(sums, 0, n)))
		backend.Copy(linalg.Raw(r).Slice(lo, lo+sums.Rows(), 0, n), linalg.Raw(linalg.Columns(sums, n, 2*n)))
	})
	image := matrix.New[P](x.Dims())
	defer memory.Release(linalg.Raw(image).Data)
	if err := cmp.Or(err, c.normal.Mul(ctx, image, x)); err != nil {
		return err
	}
	vec.Axpy(linalg.Raw(r).Data, -1, linalg.Raw(linalg.As[float64](image)).Data)

	squares := columnSquares(r)
	exceeds := allowed == nil
	for g, group := range groups {
		exceeds = exceeds || len(group) == 1 && !(math.Sqrt(squares[g]) <= allowed[group[0]])
	}
	if exceeds {
		if squares, err = c.discountLarger(ctx, r, groups); err != nil {
			return err
		}
	}
	for g, group := range groups {
		for _, i := range group {
			residuals[i] = math.Sqrt(squares[g])
		}
	}
	return nil
}

// discountLarger returns the squared norms of residuals whose part along each larger
// vector is divided by the ratio of the two singular values. AᵀA magnifies rounding
// in that direction by the ratio's square, and the scores suffer only the ratio.
func (c *checker[P, E]) discountLarger(ctx context.Context, r *matrix.Dense[float64], groups [][]int) ([]float64, error) {
	along := matrix.New[float64](len(c.values), r.Cols())
	err := converted[float64, E]{c.vectors}.Blocks(ctx, func(first int, block matrix.Matrix[float64]) error {
		v := block.(*matrix.Dense[float64])
		return linalg.Gemm(ctx, true, false, 1, v, r.Slice(first, first+v.Rows(), 0, r.Cols()), 1, along)
	})
	if err != nil {
		return nil, err
	}
	err = linalg.MulWidened(ctx, c.vectors, along, func(lo int, part *matrix.Dense[float64]) {
		for i := range part.Rows() {
			vec.Axpy(r.Row(lo+i), -1, part.Row(i))
		}
	})
	squares := columnSquares(r)
	for g, group := range groups {
		for j, value := range c.values {
			part := along.At(j, g) * c.values[group[0]] / max(value, c.values[group[0]])
			squares[g] += part * part
		}
	}
	return squares, err
}

func columnSquares(m *matrix.Dense[float64]) []float64 {
	squares := make([]float64, m.Cols())
	for i := range m.Rows() {
		for j, v := range m.Row(i) {
			squares[j] += v * v
		}
	}
	return squares
}
