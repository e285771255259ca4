package scale

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Norm is a measure of a row's length.
type Norm int

// The norms.
const (
	L2  Norm = iota // the root of the sum of squares
	L1              // the sum of magnitudes
	Max             // the largest magnitude
)

var norms = enum.New[Norm]("norm", "l2", "l1", "max")

// String returns the norm's name.
func (n Norm) String() string { return norms.String(n) }

// MarshalText implements encoding.TextMarshaler.
func (n Norm) MarshalText() ([]byte, error) { return norms.Marshal(n) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Norm) UnmarshalText(text []byte) error { return norms.Unmarshal(n, text) }

// Normalizer scales each row to length 1, however tiny or huge it is. A row of
// zeros stays as it is. There is nothing to fit.
type Normalizer[T matrix.Float] struct{ settings rowSettings }

type rowSettings struct {
	Cols int  `json:"n_features"`
	Norm Norm `json:"norm"`
}

// NewNormalizer returns the normalizer of rows of the given width.
func NewNormalizer[T matrix.Float](cols int, norm Norm) (*Normalizer[T], error) {
	if cols < 1 {
		return nil, fmt.Errorf("scale: %w: rows of %d columns", matrix.ErrEmpty, cols)
	}
	if err := norms.Check(norm); err != nil {
		return nil, named(err)
	}
	return &Normalizer[T]{rowSettings{cols, norm}}, nil
}

// Dims returns the numbers of input and output columns, which are equal.
func (m *Normalizer[T]) Dims() (in, out int) { return m.settings.Cols, m.settings.Cols }

// Transform returns the normalised rows of x.
func (m *Normalizer[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Normalizer.Transform] into dst, which may be x itself.
func (m *Normalizer[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	return named(m.into(ctx, dst, x))
}

func (m *Normalizer[T]) into(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	return parallel.Ranges(ctx, dst.Rows(), 4*parallel.Grain(dst.Cols()), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			row := dst.Row(i)
			x.CopyRow(row, i)
			if j := m.normalize(row, row); j >= 0 {
				return &matrix.CellError{Row: i, Col: j, Value: float64(row[j]), Err: matrix.ErrNotFinite}
			}
		}
		return nil
	})
}

// TransformRow normalises one row into dst, which may be row itself. It does not allocate.
func (m *Normalizer[T]) TransformRow(dst, row []T) error {
	err := check.Row(dst, row, m.settings.Cols, m.settings.Cols)
	if err == nil {
		m.normalize(dst, row)
	}
	return named(err)
}

// KeepsSparse reports that [Normalizer.TransformSparse] works.
func (m *Normalizer[T]) KeepsSparse() bool { return true }

// TransformSparse returns the normalised rows of x, with x's pattern.
func (m *Normalizer[T]) TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if err := check.Rows(ctx, x, m.settings.Cols); err != nil {
		return nil, named(err)
	}
	offsets, _, values := x.Raw()
	scaled := memory.Make[T](len(values))
	err := parallel.Each(ctx, x.Rows(), 16+len(values)/(x.Rows()+1), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			m.normalize(scaled[offsets[i]:], values[offsets[i]:offsets[i+1]])
		}
	})
	if err != nil {
		return nil, named(err)
	}
	return sparse.WithValues(x, scaled), nil
}

// normalize returns -1, or the index of a value that is not finite.
func (m *Normalizer[T]) normalize(dst, row []T) int {
	length := m.length(row)
	if !(length > 0x1p-40 && length < 0x1p60) { // a square may have left the range of float32
		largest := vec.MaxAbs(row)
		if math.IsNaN(float64(largest)) {
			return matrix.FirstNotFinite(row)
		}
		if largest == 0 {
			copy(dst, row)
			return -1
		}
		for j, v := range row {
			dst[j] = v / largest
		}
		row = dst[:len(row)]
		length = m.length(row)
	}
	vec.Scale(dst, T(1/length), row)
	return -1
}

func (m *Normalizer[T]) length(row []T) float64 {
	switch m.settings.Norm {
	case L1:
		return float64(vec.SumAbs(row))
	case Max:
		return float64(vec.MaxAbs(row))
	default:
		return math.Sqrt(float64(vec.Dot(row, row)))
	}
}

// Kind returns "normalize", the model's name in a file.
func (m *Normalizer[T]) Kind() string { return "normalize" }

// Encode implements [archive.Model].
func (m *Normalizer[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	e.Settings(m.settings)
}

// DecodeNormalizer reads what [Normalizer.Encode] stored.
func DecodeNormalizer[T matrix.Float](d *archive.Decoder) (*Normalizer[T], error) {
	var s rowSettings
	d.Expect("normalize")
	d.Settings(&s)
	m, err := NewNormalizer[T](s.Cols, s.Norm)
	if d.Fail(err); d.Err() != nil {
		return nil, d.Err()
	}
	return m, nil
}

// Save writes the normalizer to a file.
func (m *Normalizer[T]) Save(path string) error { return archive.Save(path, m) }

// LoadNormalizer reads a normalizer that was saved in either precision.
func LoadNormalizer[T matrix.Float](path string) (*Normalizer[T], error) {
	return archive.Load(path, DecodeNormalizer[T])
}
