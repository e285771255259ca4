// Package onehot replaces a column of categories with a column of 0 and 1 for each
// category in the training rows, as scikit-learn's OneHotEncoder does with
// handle_unknown="ignore". A category that the fit never saw gives zeros.
//
// The new columns stand where the old one stood, in the order of their categories. A
// missing value, NaN, is a category that comes last. Other columns pass through, gaps
// and all. A fit takes one pass over the data.
package onehot

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// maxCategories bounds those of one column, so that a column of measurements is refused quickly.
const maxCategories = 1 << 16

// Config says which columns hold categories. They count from 0.
type Config struct {
	// Columns lists those whose categories are numbers.
	Columns []int
	// Categories has, for those whose categories are text, the name of each of the
	// codes 0, 1, 2, … that the column holds. It is what files.Names has.
	Categories map[int][]string
}

func named(err error) error { return check.Named(kind, err) }

// Fit finds the categories that occur in x.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	_, cols, err := check.Data(x, 1)
	if err != nil {
		return nil, named(err)
	}
	indices := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(config.Columns), maps.Keys(config.Categories)))))
	if len(indices) == 0 || indices[0] < 0 || indices[len(indices)-1] >= cols {
		return nil, named(setting.Errorf("%w: {Columns} and {Categories} give the columns %v, want one or more from 0 to %d", matrix.ErrConfig, indices, cols-1))
	}
	columns := make([]column, len(indices))
	for k, j := range indices {
		names, isText := config.Categories[j]
		columns[k] = column{Index: j, Text: isText, Names: slices.Clone(names)}
	}
	if err := collect(ctx, x, columns); err != nil {
		return nil, named(err)
	}
	for k := range columns {
		columns[k].sort()
	}
	return newModel[T](cols, columns), nil
}

// column is the categories of one input column.
type column struct {
	Index   int       `json:"index"`
	Text    bool      `json:"text"`    // Values are codes of Names
	Missing bool      `json:"missing"` // NaN is one more category
	Values  []float64 `json:"-"`
	Names   []string  `json:"-"`
}

func (c *column) width() int {
	if c.Missing {
		return len(c.Values) + 1
	}
	return len(c.Values)
}

func (c *column) isCode(v float64) bool {
	return v >= 0 && v < float64(len(c.Names)) && v == math.Trunc(v)
}

// places maps a category to its place among the others. Codes are small whole numbers,
// and a slice finds those several times as fast as a map of floats.
type places[T matrix.Float] struct {
	small []int // one more than the place
	other map[T]int
}

func (p *places[T]) add(v T, place int) {
	if i := int(v); v >= 0 && v < maxCategories && T(i) == v {
		p.small = append(p.small, make([]int, max(0, i+1-len(p.small)))...)
		p.small[i] = place + 1
		return
	}
	if p.other == nil {
		p.other = map[T]int{}
	}
	p.other[v] = place + 1
}

// find returns -1 for an unknown category.
func (p *places[T]) find(v T) int {
	if i := int(v); uint(i) < uint(len(p.small)) && T(i) == v {
		return p.small[i] - 1
	}
	return p.other[v] - 1
}

func collect[T matrix.Float](ctx context.Context, x matrix.Source[T], columns []column) error {
	_, cols := x.Dims()
	row, seen := make([]T, cols), make([]places[T], len(columns))
	return matrix.Chunks(x, 4096).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		for i := range rows {
			block.CopyRow(row, i)
			if err := checkRow(first+i, row); err != nil {
				return err
			}
			for k := range columns {
				c := &columns[k]
				var fault error
				switch v := float64(row[c.Index]); {
				case math.IsNaN(v):
					c.Missing = true
				case seen[k].find(T(v)) >= 0:
				case c.Text && !c.isCode(v):
					fault = setting.Errorf("%w: {Categories} has %d names for the column, and none for this code", matrix.ErrData, len(c.Names))
				case len(c.Values) == maxCategories:
					fault = setting.Errorf("%w: the column has over %d categories", matrix.ErrTooLarge, maxCategories)
				default:
					seen[k].add(T(v), len(c.Values))
					c.Values = append(c.Values, v)
				}
				if fault != nil {
					return &matrix.CellError{Row: first + i, Col: c.Index, Value: float64(row[c.Index]), Err: fault}
				}
			}
		}
		return ctx.Err()
	})
}

// checkRow refuses an infinity in row i.
func checkRow[T matrix.Float](i int, row []T) error {
	for j, v := range row {
		if math.IsInf(float64(v), 0) {
			return &matrix.CellError{Row: i, Col: j, Value: float64(v), Err: matrix.ErrNotFinite}
		}
	}
	return nil
}

// sort orders the categories by name, or by value if they are numbers or all spell one.
func (c *column) sort() {
	if !c.Text {
		slices.Sort(c.Values)
		return
	}
	numbers := map[float64]float64{}
	for _, code := range c.Values {
		number, err := strconv.ParseFloat(c.Names[int(code)], 64)
		if numbers[code] = number; err != nil {
			clear(numbers)
			break
		}
	}
	slices.SortFunc(c.Values, func(a, b float64) int {
		return cmp.Or(cmp.Compare(numbers[a], numbers[b]), cmp.Compare(c.Names[int(a)], c.Names[int(b)]))
	})
}
