package onehot

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

const kind = "onehot"

// Model is a fitted encoder. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	in, out int
	columns []column
	places  []places[T]
	codes   map[int]map[string]int // of each name, by input column
}

func newModel[T matrix.Float](in int, columns []column) *Model[T] {
	m := &Model[T]{in: in, out: in, columns: columns, codes: map[int]map[string]int{}}
	for _, c := range columns {
		found, codes := places[T]{}, map[string]int{}
		for place, v := range c.Values {
			found.add(T(v), place)
		}
		for code, name := range c.Names {
			codes[name] = code
		}
		m.out, m.places, m.codes[c.Index] = m.out+c.width()-1, append(m.places, found), codes
	}
	return m
}

// Dims returns the numbers of input and output columns.
func (m *Model[T]) Dims() (in, out int) { return m.in, m.out }

// Categories returns Config.Categories. As files.Options.MatchCategories, it gives new rows the same codes.
func (m *Model[T]) Categories() map[int][]string {
	all := map[int][]string{}
	for _, c := range m.columns {
		if c.Text {
			all[c.Index] = slices.Clone(c.Names)
		}
	}
	return all
}

// Code returns what a row must hold in the given column for the category of that name.
// An unknown name gives -1, which is encoded as zeros.
func (m *Model[T]) Code(column int, name string) T {
	if code, known := m.codes[column][name]; known {
		return T(code)
	}
	return -1
}

// Sources returns the input column that each output column comes from.
func (m *Model[T]) Sources() []int {
	sources, next := make([]int, 0, m.out), m.columns
	for j := range m.in {
		width := 1
		if len(next) > 0 && next[0].Index == j {
			width, next = next[0].width(), next[1:]
		}
		sources = append(sources, slices.Repeat([]int{j}, width)...)
	}
	return sources
}

// Names returns the output's names, such as island_Dream, given the input's. It returns
// nil unless there is one for each input column.
func (m *Model[T]) Names(input []string) []string {
	if len(input) != m.in {
		return nil
	}
	names, done := make([]string, 0, m.out), 0
	for _, c := range m.columns {
		names, done = append(names, input[done:c.Index]...), c.Index+1
		for _, v := range c.Values {
			category := strconv.FormatFloat(v, 'f', -1, 64)
			if c.Text {
				category = c.Names[int(v)]
			}
			names = append(names, input[c.Index]+"_"+category)
		}
		if c.Missing {
			names = append(names, input[c.Index]+"_nan")
		}
	}
	return append(names, input[done:]...)
}

// Transform returns the encoded rows of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	return named(parallel.Ranges(ctx, dst.Rows(), parallel.Grain(m.out), func(_, lo, hi int) error {
		row := make([]T, m.in)
		for i := lo; i < hi; i++ {
			x.CopyRow(row, i)
			if err := m.encode(i, dst.Row(i), row); err != nil {
				return err
			}
		}
		return nil
	}))
}

// TransformRow encodes one row into dst, which must not overlap it. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if len(row) != m.in || len(dst) != m.out {
		return named(check.Row(dst, row, m.in, m.out))
	}
	return named(m.encode(0, dst, row))
}

func (m *Model[T]) encode(i int, dst, row []T) error {
	done := 0
	for k := range m.columns {
		c := &m.columns[k]
		dst = dst[copy(dst, row[done:c.Index]):]
		clear(dst[:c.width()])
		if place := m.places[k].find(row[c.Index]); place >= 0 {
			dst[place] = 1
		} else if c.Missing && math.IsNaN(float64(row[c.Index])) {
			dst[len(c.Values)] = 1
		}
		dst, done = dst[c.width():], c.Index+1
	}
	copy(dst, row[done:])
	return checkRow(i, row)
}

// Kind returns "onehot", the model's name in a file.
func (*Model[T]) Kind() string { return kind }

type settings struct {
	In      int      `json:"n_features"`
	Columns []column `json:"columns"`
}

// Encode implements [archive.Model]. Input column j has the arrays valuesj and, if it holds text, namesj.
func (m *Model[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	e.Settings(settings{m.in, m.columns})
	for _, c := range m.columns {
		archive.PutVector(e, "values"+strconv.Itoa(c.Index), c.Values)
		if c.Text {
			archive.PutStrings(e, "names"+strconv.Itoa(c.Index), c.Names)
		}
	}
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	d.Check(len(s.Columns) > 0, "it encodes no column")
	previous := -1
	for k := range s.Columns {
		c := &s.Columns[k]
		c.Values = archive.Vector[float64](d, "values"+strconv.Itoa(c.Index), archive.Any)
		if c.Text {
			c.Names = archive.Strings(d, "names"+strconv.Itoa(c.Index), archive.Any)
			d.Check(!slices.ContainsFunc(c.Values, func(v float64) bool { return !c.isCode(v) }), "a code of column %d has no name", c.Index)
		}
		d.Check(c.Index > previous && c.Index < s.In && c.width() > 0, "column %d is out of order or has no category", c.Index)
		previous = c.Index
	}
	if d.Err() != nil {
		return nil, d.Err()
	}
	return newModel[T](s.In, s.Columns), nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
