package nmf

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// This file predicts the missing cells of a table, such as ratings.

var errNotMasked = badConfig("the model was fitted without {Missing}, so it took gaps for zeros and cannot predict them")

// learnGaps keeps what predictions need to know of the masked data.
func (m *Model[T]) learnGaps(ctx context.Context, d *data[T], seed uint32) (err error) {
	rows, cols := d.x.Dims()
	_, _, values := d.x.(*sparse.CSR[T]).Raw()
	m.summary.Range = []float64{float64(slices.Min(values)) * d.scale, float64(slices.Max(values)) * d.scale}
	m.summary.Density = d.observed / (float64(rows) * float64(cols))
	m.pattern, err = fitPattern(ctx, d.x, m.summary.Density, seed)
	return err
}

// weigh returns the observed cells of x, and their W.
func (m *Model[T]) weigh(ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], *matrix.Dense[T], error) {
	x, err := m.observe(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	rows, _ := x.Dims()
	w, err := matrix.Allocate[T](rows, m.basis.Cols())
	if err != nil {
		return nil, nil, err
	}
	return x, w, m.solveRows(ctx, w, x)
}

// predict returns one cell of w·H, within the range of the fitted data if the model knows that.
func (m *Model[T]) predict(w []T, column int) float64 {
	value := float64(vec.Dot(w, m.basis.Row(column))) * m.summary.Scale
	if r := m.summary.Range; r != nil {
		return min(max(value, r[0]), r[1])
	}
	return value
}

// Complete returns x with a prediction in each missing cell, within the range of the fitted data.
func (m *Model[T]) Complete(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	if m.summary.Missing == NoneMissing {
		return nil, named(errNotMasked)
	}
	x, w, err := m.weigh(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	full, err := m.Inverse(ctx, w)
	if err != nil {
		return nil, err
	}
	for i := range full.Rows() {
		row := full.Row(i)
		for j := 0; j < len(row) && m.summary.Range != nil; j++ {
			row[j] = min(max(row[j], T(m.summary.Range[0])), T(m.summary.Range[1]))
		}
		indices, values := cells(x, i)
		for e, j := range indices {
			row[j] = values[e]
		}
	}
	return full, nil
}

// Ratings predicts cells by the names of their row and column, such as a user and an item.
// It is immutable and safe for concurrent use.
type Ratings[T matrix.Float] struct {
	model         *Model[T]
	rows, columns namedMeans
	weights       *matrix.Dense[T] // W of the rows
	mean          float64
}

// namedMeans is the rows or the columns of a table, each with the mean of its observed cells.
type namedMeans struct {
	names []string
	means []float64
	index map[string]int
}

func newNamedMeans(names []string, means []float64) namedMeans {
	n := namedMeans{slices.Clone(names), means, make(map[string]int, len(names))}
	for i, name := range slices.Backward(names) {
		n.index[name] = i
	}
	return n
}

// WithRatings returns a copy of a model of missing cells that also remembers the rows of x,
// as a rule the fitted ones, under these names. Of equal names the first counts.
// The copy has [Model.Ratings], and its file holds the names and k weights for each row.
func (m *Model[T]) WithRatings(ctx context.Context, x matrix.Matrix[T], rowNames, columnNames []string) (*Model[T], error) {
	if m.summary.Missing == NoneMissing {
		return nil, named(errNotMasked)
	}
	x, w, err := m.weigh(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	rows, cols := x.Dims()
	if len(rowNames) != rows || len(columnNames) != cols {
		return nil, fmt.Errorf("nmf: %w: %d and %d names for %d×%d data", matrix.ErrShape, len(rowNames), len(columnNames), rows, cols)
	}
	if stored(x) == 0 {
		return nil, fmt.Errorf("nmf: %w: every cell is missing", matrix.ErrEmpty)
	}
	var all runningMean
	byRow, byColumn := make([]runningMean, rows), make([]runningMean, cols)
	for i := range rows {
		indices, values := cells(x, i)
		for e, j := range indices {
			all.add(float64(values[e]))
			byRow[i].add(float64(values[e]))
			byColumn[j].add(float64(values[e]))
		}
	}
	copied := &Model[T]{summary: m.summary, basis: m.basis, penalty: m.penalty, pattern: m.pattern}
	copied.ratings = &Ratings[T]{copied, newNamedMeans(rowNames, meansOr(byRow, all)), newNamedMeans(columnNames, meansOr(byColumn, all)), w, all.mean}
	return copied, named(copied.prepare(ctx))
}

type runningMean struct{ mean, count float64 }

func (r *runningMean) add(v float64) {
	r.count++
	r.mean += (v - r.mean) / r.count
}

// meansOr returns each one's mean, or that of all for one without values.
func meansOr(each []runningMean, all runningMean) []float64 {
	means := make([]float64, len(each))
	for i, r := range each {
		if means[i] = r.mean; r.count == 0 {
			means[i] = all.mean
		}
	}
	return means
}

// Ratings returns what [Model.WithRatings] added, or nil.
func (m *Model[T]) Ratings() *Ratings[T] { return m.ratings }

// Predict returns the value of a cell, within the range of the fitted data. If only one of
// the names is known, that is the mean of its observed cells, and if neither is, the mean of all.
func (r *Ratings[T]) Predict(row, column string) float64 {
	i, hasRow := r.rows.index[row]
	j, hasColumn := r.columns.index[column]
	switch {
	case hasRow && hasColumn:
		return r.model.predict(r.weights.Row(i), j)
	case hasRow:
		return r.rows.means[i]
	case hasColumn:
		return r.columns.means[j]
	}
	return r.mean
}

// Knows reports whether there is a row, and whether there is a column, of that name.
func (r *Ratings[T]) Knows(row, column string) (hasRow, hasColumn bool) {
	_, hasRow = r.rows.index[row]
	_, hasColumn = r.columns.index[column]
	return hasRow, hasColumn
}

func (r *Ratings[T]) encode(e *archive.Encoder) {
	archive.PutDense(e, "row_weights", r.weights)
	archive.PutStrings(e, "row_names", r.rows.names)
	archive.PutVector(e, "row_means", r.rows.means)
	archive.PutStrings(e, "column_names", r.columns.names)
	archive.PutVector(e, "column_means", r.columns.means)
	archive.PutVector(e, "mean", []float64{r.mean})
}

func decodeRatings[T matrix.Float](d *archive.Decoder, m *Model[T]) *Ratings[T] {
	r := &Ratings[T]{model: m, weights: archive.Dense[T](d, "row_weights", archive.Any, m.basis.Cols())}
	side := func(prefix string, n int) namedMeans {
		return newNamedMeans(archive.Strings(d, prefix+"_names", n), archive.Vector[float64](d, prefix+"_means", n))
	}
	r.rows, r.columns = side("row", r.weights.Rows()), side("column", m.basis.Rows())
	if mean := archive.Vector[float64](d, "mean", 1); d.Err() == nil {
		r.mean = mean[0]
	}
	return r
}
