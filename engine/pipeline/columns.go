package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

const columnsKind = "columns"

// Branch is a fitted model with the columns that it takes, from 0. A nil Model passes them through.
type Branch[T matrix.Float] struct {
	Columns []int
	Model   Transformer[T]
}

func (b Branch[T]) width() int {
	if b.Model == nil {
		return len(b.Columns)
	}
	_, out := b.Model.Dims()
	return out
}

// ColumnTransformer gives each of several models some of the columns, and sets their
// outputs side by side, as its namesake in scikit-learn does. Missing values go to the
// branches as they are. It is immutable and safe for concurrent use.
type ColumnTransformer[T matrix.Float] struct {
	in, out  int
	branches []Branch[T]
	names    []string         // of the outputs, or nil
	text     map[int][]string // the names of the codes in each column of text
	codes    map[int]map[string]int
	scratch  sync.Pool
}

// NewColumnTransformer joins branches over an input of so many columns.
func NewColumnTransformer[T matrix.Float](in int, branches ...Branch[T]) (*ColumnTransformer[T], error) {
	if len(branches) == 0 {
		return nil, fmt.Errorf("%s: %w: no branches", columnsKind, matrix.ErrConfig)
	}
	m := &ColumnTransformer[T]{in: in}
	for i, b := range branches {
		if len(b.Columns) == 0 || slices.Min(b.Columns) < 0 || slices.Max(b.Columns) >= in {
			return nil, fmt.Errorf("%s: %w: branch %d needs one or more columns from 0 to %d", columnsKind, matrix.ErrConfig, i+1, in-1)
		}
		if b.Model != nil {
			if takes, _ := b.Model.Dims(); takes != len(b.Columns) {
				return nil, fmt.Errorf("%s: %w: branch %d has %d columns, and its %s takes %d", columnsKind, matrix.ErrShape, i+1, len(b.Columns), b.Model.Kind(), takes)
			}
		}
		m.branches, m.out = append(m.branches, Branch[T]{slices.Clone(b.Columns), b.Model}), m.out+b.width()
	}
	return m, nil
}

// Dims returns the numbers of input and output columns.
func (m *ColumnTransformer[T]) Dims() (in, out int) { return m.in, m.out }

// Categories returns the names of the codes 0, 1, 2, … for each input column that stands
// for text. As files.Options.MatchCategories, it gives a table's rows those codes.
func (m *ColumnTransformer[T]) Categories() map[int][]string {
	all := map[int][]string{}
	for j, names := range m.text {
		all[j] = slices.Clone(names)
	}
	return all
}

// Code returns what a row must hold in the given column for the category of that name.
// An unknown name gives -1, which is encoded as zeros.
func (m *ColumnTransformer[T]) Code(column int, name string) T {
	if code, known := m.codes[column][name]; known {
		return T(code)
	}
	return -1
}

// Names returns the output's names: those of an exported model, or else the input's
// name for each of [ColumnTransformer.Sources]. It returns nil if there are neither.
func (m *ColumnTransformer[T]) Names(input []string) []string {
	if m.names != nil || len(input) != m.in {
		return slices.Clone(m.names)
	}
	return gather(make([]string, m.out), input, m.Sources())
}

// Sources returns the input column that each output column comes from. For a model
// that mixes columns, it is one of them.
func (m *ColumnTransformer[T]) Sources() []int {
	sources := make([]int, 0, m.out)
	for _, b := range m.branches {
		sources = append(sources, trace[T](b.Columns, b.Model)...)
	}
	return sources
}

// trace returns the sources of a model's outputs, given those of its inputs.
func trace[T matrix.Float](sources []int, model Part) []int {
	switch model := model.(type) {
	case nil:
	case *Model[T]:
		for _, part := range model.parts {
			sources = trace[T](sources, part)
		}
	case interface{ Sources() []int }:
		own := model.Sources()
		return gather(own, sources, own)
	default:
		if in, out := model.Dims(); in != out {
			return slices.Repeat(sources[:1], out)
		}
	}
	return sources
}

func gather[E any](dst, from []E, indices []int) []E {
	for k, j := range indices {
		dst[k] = from[j]
	}
	return dst[:len(indices)]
}

func columnsError(err error) error { return check.Named(columnsKind, err) }

// Transform returns the outputs of all branches for the rows of x.
func (m *ColumnTransformer[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, columnsError)
}

// TransformInto is [ColumnTransformer.Transform] into dst.
func (m *ColumnTransformer[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return columnsError(err)
	}
	height := max(1, 1<<18/m.in) // bounds the copies of the branches' inputs
	row := make([]T, m.in)
	inputs := make([]*matrix.Dense[T], len(m.branches))
	for k, b := range m.branches {
		inputs[k] = matrix.New[T](min(height, dst.Rows()), len(b.Columns))
	}
	for lo := 0; lo < dst.Rows() && ctx.Err() == nil; lo += height {
		n := min(height, dst.Rows()-lo)
		for i := range n {
			x.CopyRow(row, lo+i)
			if err := checkNotInfinite(lo+i, row); err != nil {
				return columnsError(err)
			}
			for k, b := range m.branches {
				gather(inputs[k].Row(i), row, b.Columns)
			}
		}
		first := 0
		for k, b := range m.branches {
			input, output := inputs[k].Slice(0, n, 0, len(b.Columns)), dst.Slice(lo, lo+n, first, first+b.width())
			var err error
			if first += b.width(); b.Model == nil {
				err = copyRows[T](ctx, output, 0, input)
			} else {
				err = b.Model.TransformInto(ctx, output, input)
			}
			if err != nil {
				return columnsError(b.place(lo, err))
			}
		}
	}
	return columnsError(ctx.Err())
}

// TransformRow transforms one row into dst, which must not overlap it. It does not allocate.
func (m *ColumnTransformer[T]) TransformRow(dst, row []T) error {
	if len(row) != m.in || len(dst) != m.out {
		return columnsError(check.Row(dst, row, m.in, m.out))
	}
	if err := checkNotInfinite(0, row); err != nil {
		return columnsError(err)
	}
	input, ok := m.scratch.Get().(*[]T)
	if !ok {
		input = new([]T)
	}
	defer m.scratch.Put(input)
	for _, b := range m.branches {
		*input = gather(slices.Grow((*input)[:0], len(b.Columns))[:len(b.Columns)], row, b.Columns)
		if b.Model == nil {
			copy(dst, *input)
		} else if err := b.Model.TransformRow(dst[:b.width()], *input); err != nil {
			return columnsError(b.place(0, err))
		}
		dst = dst[b.width():]
	}
	return nil
}

func checkNotInfinite[T matrix.Float](i int, row []T) error {
	for j, v := range row {
		if math.IsInf(float64(v), 0) {
			return &matrix.CellError{Row: i, Col: j, Value: float64(v), Err: matrix.ErrNotFinite}
		}
	}
	return nil
}

// place makes an error about a cell of the branch's input name that of the whole input.
func (b Branch[T]) place(first int, err error) error {
	if cell, ok := errors.AsType[*matrix.CellError](err); ok {
		return &matrix.CellError{Row: first + cell.Row, Col: b.Columns[min(cell.Col, len(b.Columns)-1)], Value: cell.Value, Err: cell.Err}
	}
	return err
}

// Kind returns "columns", the model's name in a file.
func (*ColumnTransformer[T]) Kind() string { return columnsKind }

type columnsSettings struct {
	In       int     `json:"n_features"`
	Branches [][]int `json:"branches"`
	Text     []int   `json:"text,omitempty"`
}

func branchName(k int) string     { return "branch" + strconv.Itoa(k+1) }
func categoriesName(j int) string { return "categories" + strconv.Itoa(j) }

// Encode implements [archive.Model].
func (m *ColumnTransformer[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	s := columnsSettings{In: m.in}
	for k, b := range m.branches {
		if s.Branches = append(s.Branches, b.Columns); b.Model != nil {
			e.Part(branchName(k), b.Model)
		}
	}
	for j := range m.in {
		if names, isText := m.text[j]; isText {
			s.Text = append(s.Text, j)
			archive.PutStrings(e, categoriesName(j), names)
		}
	}
	if m.names != nil {
		archive.PutStrings(e, "names", m.names)
	}
	e.Settings(s)
}

// DecodeColumnTransformer reads what [ColumnTransformer.Encode] stored, with decodePart for each branch.
func DecodeColumnTransformer[T matrix.Float](d *archive.Decoder, decodePart func(*archive.Decoder) (Part, error)) (*ColumnTransformer[T], error) {
	var s columnsSettings
	d.Expect(columnsKind)
	d.Settings(&s)
	branches := make([]Branch[T], len(s.Branches))
	for k, columns := range s.Branches {
		if branches[k].Columns = columns; d.Err() != nil || !slices.Contains(d.Parts(), branchName(k)) {
			continue
		}
		part, err := decodePart(d.Part(branchName(k)))
		if err != nil {
			return nil, err
		}
		transformer, ok := part.(Transformer[T])
		d.Check(ok, "the %s of branch %d does not transform rows", part.Kind(), k+1)
		branches[k].Model = transformer
	}
	m, err := NewColumnTransformer(s.In, branches...)
	if d.Fail(err); d.Err() != nil {
		return nil, d.Err()
	}
	m.text, m.codes = map[int][]string{}, map[int]map[string]int{}
	for _, j := range s.Text {
		d.Check(j >= 0 && j < m.in, "it has no column %d", j)
		m.text[j], m.codes[j] = archive.Strings(d, categoriesName(j), archive.Any), map[string]int{}
		for code, name := range m.text[j] {
			m.codes[j][name] = code
		}
	}
	if d.Has("names") {
		m.names = archive.Strings(d, "names", m.out)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Save writes the model to a file, which engine.Load reads.
func (m *ColumnTransformer[T]) Save(path string) error { return archive.Save(path, m) }
