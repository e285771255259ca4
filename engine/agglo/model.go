package agglo

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// Model is a clustering of columns. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	settings settings
	tree     []Merge
	labels   []int
	members  [][]int   // the columns of each cluster
	scratch  sync.Pool // of *[]T, with room for a row
}

type settings struct {
	Samples int             `json:"n_samples"`
	Linkage Linkage         `json:"linkage"`
	Metric  pairwise.Metric `json:"metric"`
	Pooling Pooling         `json:"pooling"`
}

func newModel[T matrix.Float](s settings, tree []Merge, labels []int) *Model[T] {
	m := &Model[T]{settings: s, tree: tree, labels: labels, members: make([][]int, slices.Max(labels)+1)}
	for j, label := range labels {
		m.members[label] = append(m.members[label], j)
	}
	m.scratch.New = func() any { return new(make([]T, len(labels))) }
	return m
}

// Dims returns the numbers of input columns and of clusters.
func (m *Model[T]) Dims() (in, out int) { return len(m.labels), len(m.members) }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Linkage returns the linkage that built the tree.
func (m *Model[T]) Linkage() Linkage { return m.settings.Linkage }

// Labels returns, for each input column, the output column that it goes into.
func (m *Model[T]) Labels() []int { return slices.Clone(m.labels) }

// Tree returns the merges in order. With connectivity, heights need not ascend, and
// there are fewer than d-1 merges if the graph has several parts, or if the clusters
// asked for are at least 100 and a fiftieth of the columns.
func (m *Model[T]) Tree() []Merge { return slices.Clone(m.tree) }

// Transform pools the columns of each cluster.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is Transform into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	in, _ := m.Dims()
	rows, _ := check.Dims(x)
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	if csr, ok := x.(*sparse.CSR[T]); ok && m.settings.Pooling == Mean {
		return named(m.averageSparse(ctx, dst, csr))
	}
	dense, isDense := x.(*matrix.Dense[T])
	return named(parallel.Ranges(ctx, rows, parallel.Grain(in), func(_, lo, hi int) error {
		buffer := m.scratch.Get().(*[]T)
		defer m.scratch.Put(buffer)
		for i, row := lo, *buffer; i < hi; i++ {
			if isDense {
				row = dense.Row(i)
			} else {
				x.CopyRow(row, i)
			}
			if j := matrix.FirstNotFinite(row); j >= 0 {
				return &matrix.CellError{Row: i, Col: j, Value: float64(row[j]), Err: matrix.ErrNotFinite}
			}
			m.pool(dst.Row(i), row)
		}
		return nil
	}))
}

func (m *Model[T]) averageSparse(ctx context.Context, dst *matrix.Dense[T], x *sparse.CSR[T]) error {
	if _, err := x.MaxAbs(ctx); err != nil {
		return err
	}
	return parallel.Each(ctx, x.Rows(), dst.Cols()+x.NNZ()/max(1, x.Rows()), func(lo, hi int) {
		sums := make([]float64, dst.Cols())
		for i := lo; i < hi; i++ {
			indices, values := x.Row(i)
			for e, j := range indices {
				sums[m.labels[j]] += float64(values[e])
			}
			row := dst.Row(i)
			for c, sum := range sums {
				row[c], sums[c] = T(sum/float64(len(m.members[c]))), 0
			}
		}
	})
}

// TransformRow is Transform for one row, which dst must not overlap. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if err := check.Row(dst, row, len(m.labels), len(m.members)); err != nil {
		return named(err)
	}
	m.pool(dst, row)
	return nil
}

func (m *Model[T]) pool(dst, row []T) {
	if m.settings.Pooling == Mean {
		for c, members := range m.members {
			dst[c] = mean(row, members)
		}
		return
	}
	buffer := m.scratch.Get().(*[]T)
	defer m.scratch.Put(buffer)
	for c, members := range m.members {
		values := (*buffer)[:len(members)]
		for at, j := range members {
			values[at] = row[j]
		}
		if m.settings.Pooling == Max {
			dst[c] = slices.Max(values)
			continue
		}
		slices.Sort(values)
		dst[c] = values[(len(values)-1)/2]/2 + values[len(values)/2]/2
	}
}

func mean[T matrix.Float](row []T, members []int) T {
	var even, odd float64
	rest := members
	for ; len(rest) >= 2; rest = rest[2:] {
		even, odd = even+float64(row[rest[0]]), odd+float64(row[rest[1]])
	}
	if len(rest) > 0 {
		even += float64(row[rest[0]])
	}
	return T((even + odd) / float64(len(members)))
}

// Inverse gives every column the value of its cluster.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	in, out := m.Dims()
	if err := cmp.Or(check.Into(dst, z, check.Backward(m.Dims)), check.Rows(ctx, z, out)); err != nil {
		return named(err)
	}
	return named(parallel.Each(ctx, z.Rows(), in, func(lo, hi int) {
		spread(linalg.Raw(dst).Slice(lo, hi, 0, in), linalg.Raw(z).Slice(lo, hi, 0, out), m.labels)
	}))
}

// spread writes rows of pooled values out in full. Unrolling doubles its speed.
func spread[T matrix.Float](dst, pooled backend.Mat[T], labels []int) {
	for i := range pooled.Rows {
		from, row, rest := pooled.Data[i*pooled.Stride:], dst.Data[i*dst.Stride:], labels
		for ; len(rest) >= 4 && len(row) >= 4; row, rest = row[4:], rest[4:] {
			row[0], row[1], row[2], row[3] = from[rest[0]], from[rest[1]], from[rest[2]], from[rest[3]]
		}
		for j, label := range rest {
			row[j] = from[label]
		}
	}
}

const kind = "agglo"

// Kind returns "agglo", the model's name in its file.
func (m *Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	children, heights := make([]int, 0, 2*len(m.tree)), make([]float64, 0, len(m.tree))
	for _, merge := range m.tree {
		children, heights = append(children, merge.Left, merge.Right), append(heights, merge.Height)
	}
	archive.SetPrecision[T](e)
	e.Settings(m.settings)
	archive.PutInts(e, "labels", m.labels)
	archive.PutInts(e, "children", children)
	archive.PutVector(e, "heights", heights)
}

// Decode reads a model that was saved in either precision.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	labels, heights := archive.Ints[int](d, "labels", archive.Any), archive.Vector[float64](d, "heights", archive.Any)
	children := archive.Ints[int](d, "children", 2*len(heights))
	used := slices.Compact(slices.Sorted(slices.Values(labels)))
	d.Check(len(used) > 0 && used[0] == 0 && used[len(used)-1] == len(used)-1, "the labels do not count up from 0")
	d.Check(len(heights) < len(labels), "%d merges of %d columns", len(heights), len(labels))
	tree := make([]Merge, len(children)/2)
	for i := range tree {
		left, right := children[2*i], children[2*i+1]
		tree[i] = Merge{left, right, heights[i]}
		if min(left, right) < 0 || max(left, right) >= len(labels)+i {
			d.Check(false, "merge %d joins a node that does not exist yet", i)
		}
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return newModel[T](s, tree, labels), nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model from a file.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
