package forest

import (
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

const kind = "forest"

type settings struct {
	Components int `json:"n_components"`
}

// Kind returns "forest", the model's name in a file.
func (*Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	var sizes, columns, skips []int32
	var values []float64
	for _, t := range m.trees {
		sizes = append(sizes, int32(len(t)))
		for _, n := range t {
			columns, skips, values = append(columns, n.column), append(skips, n.skip), append(values, n.value)
		}
	}
	archive.SetPrecision[T](e)
	e.Settings(settings{len(m.selected)})
	m.classes.Encode(e)
	archive.PutVector(e, "importances", m.importances)
	archive.PutInts(e, "tree_sizes", sizes)
	archive.PutInts(e, "node_columns", columns)
	archive.PutInts(e, "node_skips", skips)
	archive.PutVector(e, "node_values", values)
	if m.gapsRight != nil {
		archive.PutInts(e, "node_gaps", m.gapsRight)
	}
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	m := &Model[T]{classes: labels.Decode(d), importances: archive.Vector[float64](d, "importances", archive.Any)}
	sizes, columns := archive.Ints[int32](d, "tree_sizes", archive.Any), archive.Ints[int32](d, "node_columns", archive.Any)
	skips, values := archive.Ints[int32](d, "node_skips", len(columns)), archive.Vector[float64](d, "node_values", len(columns))
	if d.Has("node_gaps") {
		m.gapsRight = archive.Ints[int32](d, "node_gaps", len(columns))
	}
	d.Check(len(sizes) > 0, "no trees")
	d.Check(s.Components > 0 && s.Components <= len(m.importances), "%d of %d columns are selected", s.Components, len(m.importances))
	first := 0
	for i, size := range sizes {
		if d.Check(size > 0 && int(size) <= len(columns)-first, "tree %d has %d nodes", i, size); d.Err() != nil {
			break
		}
		t := make(tree, size)
		for at := range t {
			t[at] = node{columns[first+at], skips[first+at], values[first+at]}
		}
		d.Check(t.valid(len(m.importances), m.classes.Len()), "tree %d is malformed", i)
		m.trees, first = append(m.trees, t), first+len(t)
	}
	d.Check(first == len(columns), "the trees have %d of %d nodes", first, len(columns))
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.keep(s.Components)
	return m, nil
}

// valid reports whether every walk through t ends, and stays in bounds.
func (t tree) valid(columns, classes int) bool {
	for at, n := range t {
		isCut := n.column >= 0 && int(n.column) < columns && n.skip > 1
		isVote := n.column < 0 && int(-1-n.column) < classes && (n.skip == 0 || n.skip == 1 && at+1 < len(t) && t[at+1].column < 0)
		if !isCut && !isVote || int(n.skip) >= len(t)-at {
			return false
		}
	}
	return true
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
