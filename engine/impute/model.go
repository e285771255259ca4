package impute

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const kind = "impute"

// Model is a fitted imputer. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	strategy   Strategy
	statistics []float64
}

// Dims returns the numbers of input and output columns, which are equal.
func (m *Model[T]) Dims() (in, out int) { return len(m.statistics), len(m.statistics) }

// Strategy returns what kind of statistic fills the gaps.
func (m *Model[T]) Strategy() Strategy { return m.strategy }

// Statistics returns the value that fills each column's gaps.
func (m *Model[T]) Statistics() []float64 { return slices.Clone(m.statistics) }

// Transform returns x with its gaps filled.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst, which may be x itself.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	return named(parallel.Ranges(ctx, dst.Rows(), parallel.Grain(dst.Cols()), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			x.CopyRow(dst.Row(i), i)
			if err := m.fill(i, nil, dst.Row(i)); err != nil {
				return err
			}
		}
		return nil
	}))
}

// TransformRow fills one row into dst, which may be row itself. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if n := len(m.statistics); len(row) != n || len(dst) != n {
		return named(check.Row(dst, row, n, n))
	}
	copy(dst, row)
	return named(m.fill(0, nil, dst))
}

// KeepsSparse reports that [Model.TransformSparse] works.
func (m *Model[T]) KeepsSparse() bool { return true }

// TransformSparse is [Model.Transform] with x's pattern.
func (m *Model[T]) TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if err := check.Width(x, len(m.statistics)); err != nil {
		return nil, named(err)
	}
	offsets, indices, values := x.Raw()
	filled := slices.Clone(values)
	err := parallel.Ranges(ctx, x.Rows(), parallel.Grain(1+len(values)/(x.Rows()+1)), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if err := m.fill(i, indices[offsets[i]:offsets[i+1]], filled[offsets[i]:offsets[i+1]]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	return sparse.WithValues(x, filled), nil
}

// fill fills the entries of row i in place. indices is nil for a dense row.
func (m *Model[T]) fill(i int, indices []uint32, values []T) error {
	for e, v := range values {
		if v-v == 0 { //nolint:gocritic // only a finite number gives 0
			continue
		}
		j := e
		if indices != nil {
			j = int(indices[e])
		}
		if !math.IsNaN(float64(v)) {
			return &matrix.CellError{Row: i, Col: j, Value: float64(v), Err: matrix.ErrNotFinite}
		}
		values[e] = T(m.statistics[j])
	}
	return nil
}

// Kind returns "impute", the model's name in a file.
func (*Model[T]) Kind() string { return kind }

type settings struct {
	Strategy Strategy `json:"strategy"`
}

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	e.Settings(settings{m.strategy})
	archive.PutVector(e, "statistics", m.statistics)
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	m := &Model[T]{s.Strategy, archive.Vector[float64](d, "statistics", archive.Any)}
	if d.Check(len(m.statistics) > 0, "it has no columns"); d.Err() != nil {
		return nil, d.Err()
	}
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
