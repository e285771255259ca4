package randproj

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Model is a drawn matrix R. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	settings settings
	// One of these two holds Rᵀ.
	dense  *linear.Map[T]
	sparse *sparse.CSR[T]

	// These are worked out when first needed.
	byComponent   atomic.Pointer[sparse.CSR[T]]
	filled        atomic.Pointer[linear.Map[T]]
	pseudoInverse atomic.Pointer[linear.Map[T]]
	inverseGram   atomic.Pointer[linear.Map[T]]

	sums sync.Pool // of *[]float64, all zeros, for one row
}

type settings struct {
	Samples      int          `json:"n_samples"`
	Distribution Distribution `json:"distribution"`
	Density      float64      `json:"density,omitempty"`
}

// cached returns the value in slot, after computing it if it is not there yet.
func cached[V any](slot *atomic.Pointer[V], compute func() (*V, error)) (*V, error) {
	if v := slot.Load(); v != nil {
		return v, nil
	}
	v, err := compute()
	if err == nil {
		slot.Store(v)
	}
	return v, err
}

// Dims returns the numbers of input and output columns.
func (m *Model[T]) Dims() (in, out int) {
	if m.dense != nil {
		return m.dense.Dims()
	}
	return m.sparse.Dims()
}

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Distribution returns the kind of matrix that was drawn.
func (m *Model[T]) Distribution() Distribution { return m.settings.Distribution }

// Components returns a dense copy of R, which is k × d.
func (m *Model[T]) Components() *matrix.Dense[T] {
	if m.dense != nil {
		return m.dense.Components()
	}
	r := matrix.New[T](m.sparse.Cols(), m.sparse.Rows())
	for j := range r.Cols() {
		indices, values := m.sparse.Row(j)
		for e, t := range indices {
			r.Set(int(t), j, values[e])
		}
	}
	return r
}

// SparseComponents returns R of a model that [Model.KeepsSparse].
func (m *Model[T]) SparseComponents(ctx context.Context) (*sparse.CSR[T], error) {
	if !m.KeepsSparse() {
		return nil, errDense
	}
	r, err := m.transposed(ctx)
	return r, named(err)
}

func (m *Model[T]) transposed(ctx context.Context) (*sparse.CSR[T], error) {
	return cached(&m.byComponent, func() (*sparse.CSR[T], error) { return m.sparse.Transpose(ctx) })
}

// asDense returns the map by R with its zeros filled in.
func (m *Model[T]) asDense(ctx context.Context) (*linear.Map[T], error) {
	if m.dense != nil {
		return m.dense, nil
	}
	return cached(&m.filled, func() (*linear.Map[T], error) {
		weights, err := matrix.Collect(ctx, m.sparse)
		return linear.New(weights, nil, nil), err
	})
}

var errDense = named(fmt.Errorf("%w: only a sparse projection of a density below %g has sparse results", matrix.ErrConfig, denseFrom))

// KeepsSparse reports whether [Model.TransformSparse] works. It does for the
// Sparse distribution, unless Config.Density is 1/4 or more.
func (m *Model[T]) KeepsSparse() bool { return m.sparse != nil }

// Transform returns X·Rᵀ.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is Transform into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if m.dense != nil {
		return named(m.dense.TransformInto(ctx, dst, x))
	}
	return named(m.transformBySparse(ctx, dst, x))
}

func (m *Model[T]) transformBySparse(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) (err error) {
	in, out := m.Dims()
	if err := check.Width(x, in); err != nil {
		return err
	}
	rows, _ := x.Dims()
	if err := check.Destination(dst, rows, out); err != nil {
		return err
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		if _, err := csr.MaxAbs(ctx); err != nil {
			return err
		}
		return parallel.Each(ctx, rows, out+rowCost(csr, m.sparse), func(lo, hi int) {
			for i := lo; i < hi; i++ {
				indices, values := csr.Row(i)
				m.rowProduct(dst.Row(i), indices, values)
			}
		})
	}
	dense, ok := x.(*matrix.Dense[T])
	if !ok {
		if dense, err = matrix.Collect(ctx, x); err != nil {
			return err
		}
	}
	if denseIsFaster(m.sparse, 0) {
		filled, err := m.asDense(ctx)
		if err != nil {
			return err
		}
		return filled.TransformInto(ctx, dst, dense)
	}
	r, err := m.transposed(ctx)
	if err != nil {
		return err
	}
	return denseProduct(ctx, dst, dense, r)
}

// TransformSparse is Transform with a sparse result.
func (m *Model[T]) TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if !m.KeepsSparse() {
		return nil, errDense
	}
	if err := check.Rows(ctx, x, m.sparse.Rows()); err != nil {
		return nil, named(err)
	}
	z, err := sparseProduct(ctx, x, m.sparse)
	return z, named(err)
}

// TransformRow is Transform for one row. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if m.dense != nil {
		return named(m.dense.TransformRow(dst, row))
	}
	if err := check.Row(dst, row, m.sparse.Rows(), m.sparse.Cols()); err != nil {
		return named(err)
	}
	m.rowProduct(dst, nil, row)
	return nil
}

// TransformSparseRow is [Model.TransformRow] for a row given by its entries, in any order.
func (m *Model[T]) TransformSparseRow(dst []T, indices []uint32, values []T) error {
	if m.dense != nil {
		return named(m.dense.TransformEntries(dst, indices, values))
	}
	if err := check.Entries(dst, indices, values, m.sparse.Rows(), m.sparse.Cols()); err != nil {
		return named(err)
	}
	m.rowProduct(dst, indices, values)
	return nil
}

const kind = "randproj"

// Kind returns "randproj", the model's name in its file.
func (m *Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	if m.dense != nil {
		archive.PutDense(e, "weights", m.dense.Weights())
	} else {
		archive.PutCSR(e, "sparse_weights", m.sparse)
	}
}

// Decode reads a model that was saved in either precision.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	m := new(Model[T])
	d.Expect(kind)
	d.Settings(&m.settings)
	if d.Has("sparse_weights") {
		m.sparse = archive.CSR[T](d, "sparse_weights", archive.Any, archive.Any)
	} else {
		m.dense = linear.New(archive.Dense[T](d, "weights", archive.Any, archive.Any), nil, nil)
	}
	in, out := m.Dims()
	d.Check(in > 0 && out > 0, "the weights are %d×%d", in, out)
	d.Fail(checkEntries(in, out, 0))
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model from a file.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
