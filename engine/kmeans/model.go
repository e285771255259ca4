package kmeans

import (
	"context"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

const kind = "kmeans"

// Model is the centres of the clusters. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	settings  settings
	centers   *matrix.Dense[T]
	sizes     []int
	targets   *targets[T]
	reference *pairwise.Reference[T]
	units     sync.Pool // of *[]T, for one row's direction
}

type settings struct {
	Samples    int     `json:"n_samples"`
	Spherical  bool    `json:"spherical"`
	Inertia    float64 `json:"inertia"`
	Iterations int     `json:"n_iter"`
	HitLimit   bool    `json:"hit_limit"`
}

func newModel[T matrix.Float](ctx context.Context, s settings, centers *matrix.Dense[T], sizes []int) (m *Model[T], err error) {
	m = &Model[T]{settings: s, centers: centers, sizes: sizes, targets: newTargets(centers, oneGroup(centers.Rows()))}
	m.units.New = func() any { return new(make([]T, centers.Cols())) }
	if m.reference, err = pairwise.NewReference(ctx, centers, pairwise.Euclidean); err != nil {
		return nil, err
	}
	return m, nil
}

// Dims returns the numbers of columns and of clusters.
func (m *Model[T]) Dims() (in, out int) { return m.centers.Cols(), m.centers.Rows() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Centers returns a copy of the centres, a row each.
func (m *Model[T]) Centers() *matrix.Dense[T] { return m.centers.Clone() }

// Sizes returns how many of the fitted rows each cluster has.
func (m *Model[T]) Sizes() []int { return slices.Clone(m.sizes) }

// Spherical reports whether rows are scaled to length 1 first.
func (m *Model[T]) Spherical() bool { return m.settings.Spherical }

// Inertia returns the sum of the fitted rows' squared distances from their centres.
func (m *Model[T]) Inertia() float64 { return m.settings.Inertia }

// Iterations returns the number of iterations that the fit took.
func (m *Model[T]) Iterations() int { return m.settings.Iterations }

// HitLimit reports whether the centres were still moving after Config.MaxIterations.
func (m *Model[T]) HitLimit() bool { return m.settings.HitLimit }

// input checks x and returns it as the centres are compared with it.
func (m *Model[T]) input(ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if err := check.Width(x, m.centers.Cols()); err != nil {
		return nil, err
	}
	if m.Spherical() {
		return directions(ctx, x)
	}
	_, err := x.MaxAbs(ctx)
	return x, err
}

// Predict returns each row's cluster, from 0: that of the nearest centre, or the first of several.
func (m *Model[T]) Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error) {
	x, err := m.input(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	rows, _ := x.Dims()
	a := newAssignment(rows, m.centers.Rows(), m.targets.groups)
	if err := assign(ctx, a, m.targets, 0, x); err != nil {
		return nil, named(err)
	}
	return a.clusters(), nil
}

// Transform returns each row's Euclidean distance from each centre.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	x, err := m.input(ctx, x)
	if err != nil || dst.Rows() == 0 {
		return named(err)
	}
	return named(pairwise.MatrixInto(ctx, dst, x, m.centers, pairwise.Euclidean))
}

// TransformRow is [Model.Transform] for one row. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if err := check.Row(dst, row, m.centers.Cols(), m.centers.Rows()); err != nil {
		return named(err)
	}
	if m.Spherical() {
		unit := m.units.Get().(*[]T)
		defer m.units.Put(unit)
		vec.Normalize(*unit, row)
		row = *unit
	}
	return named(m.reference.Row(dst, row))
}

// Kind returns "kmeans", the model's name in its file.
func (*Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	archive.PutDense(e, "cluster_centers", m.centers)
	archive.PutInts(e, "sizes", m.sizes)
}

// Decode reads a model that was saved in either precision.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	centers := archive.Dense[T](d, "cluster_centers", archive.Any, archive.Any)
	k, cols := check.Dims(centers)
	sizes := archive.Ints[int](d, "sizes", k)
	d.Check(k > 0 && cols > 0, "the centres are %d×%d", k, cols)
	if err := d.Err(); err != nil {
		return nil, err
	}
	m, err := newModel(d.Context(), s, centers, sizes)
	d.Fail(err)
	return m, d.Err()
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model from a file.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
