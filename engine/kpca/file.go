package kpca

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

const kind = "kpca"

// Kind returns "kpca", the model's name in a file.
func (m *Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	archive.PutVector(e, "eigenvalues", m.values)
	archive.SetPrecision[T](e)
	m.maps.Encode(e)
}

func (m *kernelMaps[T]) Encode(e *archive.Encoder) {
	archive.PutDense(e, "weights", m.linear.Weights())
	archive.PutVector(e, "mean", m.linear.Mean())
	switch basis := m.basis.(type) {
	case *matrix.Dense[T]:
		archive.PutDense(e, "basis", basis)
	case *sparse.CSR[T]:
		archive.PutCSR(e, "sparse_basis", basis)
	}
	if m.backward != nil {
		archive.PutSource(e, "inverse_basis", m.backward.basis)
		archive.PutDense(e, "inverse_weights", m.backward.linear.Weights())
		archive.PutVector(e, "inverse_mean", m.center)
	}
}

// Decode reads a model of either precision as one of precision T.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var m Model[T]
	d.Expect(kind)
	d.Settings(&m.settings)
	if !m.settings.Float64 || !vec.Single[T]() {
		m.maps = decodeMaps[T](d, m.settings)
	} else if inner := decodeMaps[float64](d, m.settings); d.Err() == nil {
		m.maps = newFloat64Maps[T](inner)
	}
	if d.Err() == nil {
		_, k := m.Dims()
		m.values = archive.Vector[float64](d, "eigenvalues", k)
		d.Check(!slices.ContainsFunc(m.values, func(v float64) bool { return v < 0 }), "an eigenvalue is negative")
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return &m, nil
}

func decodeMaps[T matrix.Float](d *archive.Decoder, s settings) *kernelMaps[T] {
	var m kernelMaps[T]
	weights := archive.Dense[T](d, "weights", archive.Any, archive.Any)
	rows, k := weights.Dims()
	mean, in := archive.Vector[float64](d, "mean", rows), rows
	var basis matrix.Matrix[T]
	switch {
	case d.Has("sparse_basis"):
		basis = archive.CSR[T](d, "sparse_basis", rows, archive.Any)
	case d.Has("basis") || s.Kernel.Kind != pairwise.Linear:
		basis = archive.Dense[T](d, "basis", rows, archive.Any)
	}
	if basis != nil {
		_, in = basis.Dims()
	}
	d.Check(rows > 0 && k > 0 && in > 0, "the model is empty")

	var err error
	if d.Err() == nil {
		m.kernelMap, err = newKernelMap(context.Background(), s.Kernel, basis, weights, mean)
		d.Fail(err)
	}
	if s.Alpha != 0 {
		scores := archive.Dense[T](d, "inverse_basis", archive.Any, k)
		weights, m.center = archive.Dense[T](d, "inverse_weights", scores.Rows(), in), archive.Vector[T](d, "inverse_mean", in)
		if d.Err() == nil {
			m.backward, err = newKernelMap(context.Background(), s.Kernel, scores, weights, nil)
			d.Fail(err)
		}
	}
	return &m
}

// Save writes the model to path. On any failure the file that was there stays whole.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that [Model.Save] wrote.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
