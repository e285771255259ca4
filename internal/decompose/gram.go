package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/krylov"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	// EigenRounding is the error of a Gram matrix's eigenvalues, relative to the largest.
	EigenRounding = 1e-15
	// singleRounding is the error of a Gram matrix that was summed in float32 tiles,
	// relative to the norms of the columns that each entry is made of.
	singleRounding = 1e-6
)

// correlationMatrix returns the cosines between the columns of A, with zeros for a column of zeros.
func (m *Matrix[T]) correlationMatrix(ctx context.Context, single bool) (*matrix.Dense[float64], error) {
	if m.correlation != nil {
		return m.correlation, nil
	}
	about := m.Stats
	if !m.centered {
		about = &moments.Stats{Rows: m.shape.Rows}
		for _, spread := range m.Spread {
			about.Columns = append(about.Columns, moments.Column{Count: float64(about.Rows), Dev: spread})
		}
	}
	correlation, _, err := scatter.Correlation(ctx, m.x, about, single)
	if err == nil && !single {
		m.correlation = correlation
	}
	return correlation, err
}

// shares returns the spreads of some columns, for a total of 1.
func (m *Matrix[T]) shares(columns []int) []float64 {
	shares := make([]float64, len(columns))
	for i, j := range columns {
		shares[i] = m.Spread[j] / m.Total
	}
	return shares
}

// Varying returns the columns that take part in a correlation matrix.
func (m *Matrix[T]) Varying(correlation *matrix.Dense[float64]) (columns []int) {
	for j, spread := range m.Spread {
		if spread > 0 && correlation.At(j, j) > 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// Covariance returns the Gram matrix of some columns, for a trace of 1 over all columns.
func (m *Matrix[T]) Covariance(correlation *matrix.Dense[float64], columns []int) *matrix.Dense[float64] {
	covariance := scatter.Select(correlation, columns)
	scatter.Rescale(covariance, m.shares(columns))
	return covariance
}

// byRows returns the wide, dense matrix divided by its Frobenius norm.
func (m *Matrix[T]) byRows() scatter.Wide[T] {
	factors := make([]float64, m.shape.Cols)
	vec.Scale(factors, 1/max(m.Total, 0x1p-1000)/m.rootRows(), m.Factors)
	return scatter.Wide[T]{X: m.x.(*matrix.Dense[T]), Mean: m.means(), Factors: factors}
}

// eigenpairs are those of a Gram matrix with a trace of 1.
type eigenpairs struct {
	values, errors []float64 // singular values of A, and bounds on their relative errors
	vectors        *matrix.Dense[float64]
	columns        []int // the column of A for each row of vectors, unless those are left vectors
	products       int
}

func (j *job[T]) eigenpairs(ctx context.Context, step plan.Step) (*eigenpairs, error) {
	if j.eigen != nil {
		return j.eigen, nil
	}
	e := &eigenpairs{vectors: matrix.New[float64](0, 0)}
	var g *matrix.Dense[float64]
	var err error
	if j.problem.ByRows() {
		g, err = j.byRows().Gram(ctx, step.Single)
	} else if g, err = j.correlationMatrix(ctx, step.Single); err == nil {
		e.columns = j.Varying(g)
		g = j.Covariance(g, e.columns)
	}
	if err != nil || g.Rows() == 0 {
		return e, err
	}
	pairs, err := krylov.Eigen(ctx, g, min(j.count(), g.Rows()), krylov.Config{Tolerance: step.Tolerance / 1000})
	if err != nil {
		return nil, err
	}
	rounding := slices.Repeat([]float64{EigenRounding * pairs.Values[0]}, len(pairs.Values))
	for i := 0; i < g.Rows() && step.Single; i++ {
		for c, v := range pairs.Vectors.Row(i) {
			rounding[c] += singleRounding * g.At(i, i) * v * v
		}
	}
	e.vectors, e.products = pairs.Vectors, pairs.Products
	e.values, e.errors = make([]float64, len(rounding)), slices.Repeat([]float64{1}, len(rounding))
	for c, square := range pairs.Values {
		if square > rounding[c] {
			e.values[c], e.errors[c] = math.Sqrt(square)*j.Total*j.rootRows(), rounding[c]/square
		}
	}
	if !step.Single {
		j.eigen = e
	}
	return e, nil
}

// count returns how many values a direct route must find.
func (j *job[T]) count() int {
	if j.problem.AllValues {
		return min(j.Dims())
	}
	return j.problem.K
}

// gram is the route plan.Gram.
func (j *job[T]) gram(ctx context.Context, step plan.Step) (*Result[T], error) {
	if j.problem.ByRows() && j.Total < 0x1p-1000 || !j.problem.ByRows() && !j.problem.AllValues && j.LastShare(j.problem.K)*step.Tolerance < EigenRounding {
		return nil, nil
	}
	e, err := j.eigenpairs(ctx, step)
	if err != nil {
		return nil, err
	}
	var r *Result[T]
	if j.problem.ByRows() {
		r, err = j.fromLeft(ctx, e, step)
	} else {
		r, err = j.fromColumns(ctx, e)
	}
	if r != nil {
		r.Products = e.products
	}
	return r, err
}

// LastShare bounds eigenvalue k of the varying columns over the first, from
// the columns' spreads alone: it is at most the sum of all but the k-1 largest variances.
func (m *Matrix[T]) LastShare(k int) float64 {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(m.Spread)), func(spread float64) bool { return spread == 0 })
	if len(sorted) == 0 {
		return 1
	}
	share := floats.Norm(sorted[:max(1, len(sorted)-k+1)], 2) / sorted[len(sorted)-1]
	return share * share
}

// fromLeft finds the right vectors as Aᵀ·U·S⁻¹.
func (j *job[T]) fromLeft(ctx context.Context, e *eigenpairs, step plan.Step) (*Result[T], error) {
	k := j.wanted(e.values)
	if slices.Max(e.errors[:k]) > step.Tolerance {
		return nil, nil
	}
	left, factors := linalg.Columns(e.vectors, 0, k), moments.Reciprocals(e.values[:k])
	floats.Scale(j.Total*j.rootRows(), factors)
	if err := linalg.ScaleColumns(ctx, left, factors); err != nil {
		return nil, err
	}
	right, err := j.byRows().MulTrans(ctx, left)
	if err == nil && e.values[0] > 8*e.values[k-1] { // they lose orthogonality with the square of that ratio
		_, err = linalg.QR(ctx, right)
	}
	if err != nil {
		return nil, err
	}
	return j.direct(ctx, solver.Covariance, e.values, right, e.errors)
}

// fromColumns completes the spectrum of the varying columns. Each other column is a component of no variance.
func (j *job[T]) fromColumns(ctx context.Context, e *eigenpairs) (*Result[T], error) {
	k := max(len(e.values), j.count())
	values, errors, vectors := make([]float64, k), make([]float64, k), matrix.New[float64](j.shape.Cols, k)
	copy(values, e.values)
	next := copy(errors, e.errors)
	for i, col := 0, 0; col < j.shape.Cols; col++ {
		if i < len(e.columns) && e.columns[i] == col {
			copy(vectors.Row(col), e.vectors.Row(i))
			i++
		} else if next < k {
			vectors.Set(col, next, 1)
			next++
		}
	}
	return j.direct(ctx, solver.Covariance, values, vectors, errors)
}

// cholesky is the route plan.Cholesky. The correlation matrix is accurate entry by entry,
// so its factor is as accurate as its own condition allows, whatever the columns' units.
func (j *job[T]) cholesky(ctx context.Context, step plan.Step) (*Result[T], error) {
	correlation, err := j.correlationMatrix(ctx, false)
	if err != nil {
		return nil, err
	}
	e := &eigenpairs{columns: j.Varying(correlation)}
	if len(e.columns) == 0 {
		return j.fromColumns(ctx, e)
	}
	factor, err := linalg.FactorGram(ctx, scatter.Select(correlation, e.columns))
	if err != nil || factor == nil || factor.Growth*EigenRounding > step.Tolerance {
		return nil, err
	}
	if err := linalg.ScaleColumns(ctx, factor.R, j.shares(e.columns)); err != nil {
		return nil, err
	}
	e.vectors, e.errors = factor.R.Transpose(), slices.Repeat([]float64{factor.Growth * EigenRounding}, len(e.columns))
	if e.values, err = linalg.StagedSVD(ctx, e.vectors); err != nil {
		return nil, err
	}
	floats.Scale(j.Total*j.rootRows(), e.values)
	return j.fromColumns(ctx, e)
}

// refined is the route plan.Refined. The eigenvectors whose values were lost in squaring
// still span the right space, so the SVD of the scores there tells them apart.
func (j *job[T]) refined(ctx context.Context, step plan.Step) (*Result[T], error) {
	e, err := j.eigenpairs(ctx, step)
	if err != nil {
		return nil, err
	}
	head, end := slices.IndexFunc(e.values, func(v float64) bool { return v < e.values[0]/256 }), len(e.values)
	if 3*head < end { // the pass would cost as much as QR
		return nil, nil
	}
	tail, spread := linalg.Columns(e.vectors, head, end), matrix.New[float64](j.shape.Cols, end-head)
	for i, col := range e.columns {
		copy(spread.Row(col), tail.Row(i))
	}
	values, turn, err := gradedSVD(ctx, linalg.Product(j.Rows(), spread))
	if err != nil {
		return nil, err
	}
	// The tail's vectors overlap the others by rounding, which adds this much to their scores.
	leak := EigenRounding * e.values[0] * (e.values[0] / e.values[head-1])
	for i, v := range values {
		e.values[head+i], e.errors[head+i] = min(v, e.values[head-1]), min(1, (leak/v)*(leak/v))
	}
	if _, err := linalg.Rotate(ctx, tail, turn); err != nil {
		return nil, err
	}
	return j.fromColumns(ctx, e)
}
