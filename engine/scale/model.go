package scale

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Model is a fitted standard scaler. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	settings         settings
	mean, dev, scale []float64
	forward, back    *columns.Map[T]
}

type settings struct {
	Config
	Samples int `json:"n_samples"`
}

func newModel[T matrix.Float](config Config, samples int, mean, dev, scale []float64) *Model[T] {
	shift, unshift := mean, make([]float64, len(mean))
	if config.NoMean {
		shift = unshift
	} else {
		for j := range mean {
			unshift[j] = -mean[j] / scale[j]
		}
	}
	return &Model[T]{
		settings: settings{config, samples}, mean: mean, dev: dev, scale: scale,
		forward: columns.New[T](shift, moments.Reciprocals(scale), !config.RejectNaN),
		back:    columns.New[T](unshift, scale, !config.RejectNaN),
	}
}

// Dims returns the numbers of input and output columns, which are equal.
func (m *Model[T]) Dims() (in, out int) { return len(m.mean), len(m.mean) }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Mean returns each column's mean, whether or not the model subtracts it.
func (m *Model[T]) Mean() []float64 { return slices.Clone(m.mean) }

// Scale returns what each column is divided by.
func (m *Model[T]) Scale() []float64 { return slices.Clone(m.scale) }

// Variance returns each column's variance, with divisor n.
func (m *Model[T]) Variance() []float64 {
	variance := slices.Clone(m.dev)
	for j := range variance {
		variance[j] *= variance[j]
	}
	return variance
}

// Transform returns the scaled rows of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst, which may be x itself.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	return named(m.forward.Into(ctx, dst, x))
}

// TransformRow scales one row into dst, which may be row itself. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if d := len(m.mean); len(dst) != d || len(row) != d {
		return named(check.Row(dst, row, d, d))
	}
	return named(m.forward.Row(dst, row))
}

// KeepsSparse reports whether [Model.TransformSparse] works, which it does without centring.
func (m *Model[T]) KeepsSparse() bool { return m.settings.NoMean }

// TransformSparse returns the scaled rows of x, with x's pattern.
func (m *Model[T]) TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if !m.KeepsSparse() {
		return nil, named(errFills)
	}
	if err := check.Width(x, len(m.mean)); err != nil {
		return nil, named(err)
	}
	z, err := m.forward.Sparse(ctx, x)
	return z, named(err)
}

// Inverse returns scaled rows to their own units.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst, which may be z itself.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	if err := check.Into(dst, z, m.Dims); err != nil {
		return named(err)
	}
	return named(m.back.Into(ctx, dst, z))
}

// Kind returns "scale", the model's name in a file.
func (m *Model[T]) Kind() string { return "scale" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	e.Settings(m.settings)
	archive.PutVector(e, "mean", m.mean)
	archive.PutVector(e, "deviation", m.dev)
	archive.PutVector(e, "scale", m.scale)
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect("scale")
	d.Settings(&s)
	mean := archive.Vector[float64](d, "mean", archive.Any)
	dev, scale := archive.Vector[float64](d, "deviation", len(mean)), archive.Vector[float64](d, "scale", len(mean))
	d.Check(len(scale) > 0 && slices.Min(scale) >= 0x1p-1022, "it needs a positive scale for each column")
	if err := d.Err(); err != nil {
		return nil, err
	}
	return newModel[T](s.Config, s.Samples, mean, dev, scale), nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a scaler that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
