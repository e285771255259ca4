package pairwise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const batchQueries = 4 // from which queries are faster together than one by one

// Index finds the rows of a dense matrix that are most similar to a query. It is
// immutable and safe for concurrent use.
//
// It keeps each row's length, and its direction in one byte for each column. A search
// reads those for a bound on every similarity, and then only the few rows whose bound
// is good enough, so its result is that of comparing all rows in float64.
type Index[T matrix.Float] struct {
	formula    formula
	segments   []*segment[T] // the caller's matrix, and then the rows added since
	rows, cols int
}

// Match is a row, by its index from 0, and its similarity to a query: the cosine,
// the inner product, or minus the distance. Larger is always nearer.
type Match struct {
	Index      int
	Similarity float64
}

// NewIndex is [NewIndexBy] for [Cosine]. Rows may have any length.
func NewIndex[T matrix.Float](ctx context.Context, rows *matrix.Dense[T]) (*Index[T], error) {
	return NewIndexBy(ctx, rows, Cosine)
}

// NewIndexBy reads rows once and indexes them for [Cosine], [Euclidean] or [Dot]. It
// keeps the matrix without copying it, so that must not change afterwards.
func NewIndexBy[T matrix.Float](ctx context.Context, rows *matrix.Dense[T], m Metric) (*Index[T], error) {
	if m != Cosine && m != Euclidean && m != Dot {
		return nil, fmt.Errorf("pairwise: %w: an index takes the metric cosine, euclidean or dot, and not %v", matrix.ErrConfig, m)
	}
	n, d, err := check.Data(rows, 1)
	if err != nil {
		return nil, named(err)
	}
	x := &Index[T]{rows: n, cols: d, segments: make([]*segment[T], 1)}
	if x.formula, err = m.formula(d); err == nil {
		x.segments[0], err = newSegment(ctx, linalg.Raw(rows), 0, x.formula)
	}
	if err != nil {
		return nil, named(err)
	}
	return x, nil
}

// Add returns an index with a copy of more rows after those of x. The two share their
// memory, and x stays as it is. Over many calls, each row is copied a logarithmic number of times.
func (x *Index[T]) Add(ctx context.Context, rows *matrix.Dense[T]) (*Index[T], error) {
	if err := check.Rows(ctx, rows, x.cols); err != nil {
		return nil, named(err)
	}
	if rows.Rows() == 0 {
		return x, nil
	}
	kept, count := len(x.segments), rows.Rows()
	for ; kept > 1 && x.segments[kept-1].rows.Rows <= 2*count; kept-- {
		count += x.segments[kept-1].rows.Rows
	}
	joined, err := matrix.Allocate[T](count, x.cols)
	if err != nil {
		return nil, named(err)
	}
	first := x.rows + rows.Rows() - count
	for i := first; i < x.rows; i++ {
		copy(joined.Row(i-first), x.row(i))
	}
	for i := range rows.Rows() {
		copy(joined.Row(x.rows-first+i), rows.Row(i))
	}
	last, err := newSegment(ctx, linalg.Raw(joined), first, x.formula)
	if err != nil {
		return nil, named(err)
	}
	return &Index[T]{x.formula, append(slices.Clone(x.segments[:kept]), last), first + count, x.cols}, nil
}

// Dims returns the numbers of indexed rows and of their columns.
func (x *Index[T]) Dims() (rows, cols int) { return x.rows, x.cols }

// CopyRow writes row i to dst.
func (x *Index[T]) CopyRow(dst []T, i int) { copy(dst, x.row(i)) }

func (x *Index[T]) row(i int) []T {
	s := x.segments[slices.IndexFunc(x.segments, func(s *segment[T]) bool { return i < s.first+s.rows.Rows })]
	return s.rows.Row(i - s.first)
}

// Search returns the k rows most similar to the query, best first and with ties
// by index. A row or query of zeros has cosine 0 with everything.
func (x *Index[T]) Search(ctx context.Context, query []T, k int) ([]Match, error) {
	return x.SearchWhere(ctx, query, k, nil)
}

// SearchWhere is [Index.Search] among the rows that keep accepts, so it may return fewer
// than k. keep is asked only about some rows, from several goroutines at once. Nil accepts all.
func (x *Index[T]) SearchWhere(ctx context.Context, query []T, k int, keep func(row int) bool) ([]Match, error) {
	if err := x.checkQuery(query); err != nil {
		return nil, err
	}
	if err := x.checkCount(k); err != nil {
		return nil, err
	}
	lists := make([][]shortlist[float64], parallel.Parts(ctx, x.rows, ceilDiv(x.cols, 16))) // of minus the similarity
	err := parallel.For(ctx, len(lists), func(_, part int) error {
		lo, hi := parallel.Part(x.rows, len(lists), part)
		lists[part] = []shortlist[float64]{newShortlist(make([]Neighbor[float64], roomFor(k)), k, math.Inf(1))}
		list := &lists[part][0]
		return x.scan(ctx, query, lo, hi, math.Inf(-1), keep, func(row int, similarity float64) float64 {
			list.offer(Neighbor[float64]{row, -similarity})
			return -list.bound()
		})
	})
	if err != nil {
		return nil, named(err)
	}
	return matchesOf(merge(lists, 0)), nil
}

// Above calls visit, in order and on the calling goroutine, for each row whose
// similarity to the query is above floor. visit returns the floor for the rows after
// it, so with a [Top] it gives the best rows by a rule of the caller's.
func (x *Index[T]) Above(ctx context.Context, query []T, floor float64, visit func(row int, similarity float64) float64) error {
	if err := x.checkQuery(query); err != nil {
		return err
	}
	if math.IsNaN(floor) {
		return fmt.Errorf("pairwise: %w: the floor is NaN", matrix.ErrConfig)
	}
	return named(x.scan(ctx, query, 0, x.rows, floor, nil, visit))
}

// scan is [Index.Above] for those of rows lo to hi-1 that keep accepts.
func (x *Index[T]) scan(ctx context.Context, query []T, lo, hi int, floor float64, keep func(int) bool, visit func(int, float64) float64) (err error) {
	for _, s := range x.segments {
		if from, to := max(lo-s.first, 0), min(hi-s.first, s.rows.Rows); from < to && err == nil {
			floor, err = s.scan(ctx, query, from, to, floor, keep, visit)
		}
	}
	return err
}

// SearchBatch is [Index.SearchWhere] for each row of queries, and several times as fast.
// The first batch adds two bytes for each value to the index.
func (x *Index[T]) SearchBatch(ctx context.Context, queries *matrix.Dense[T], k int, keep func(row int) bool) ([][]Match, error) {
	if err := x.checkBatch(ctx, queries, k); err != nil {
		return nil, err
	}
	matches := make([][]Match, queries.Rows())
	if len(matches) < batchQueries {
		for i := range matches {
			var err error
			if matches[i], err = x.SearchWhere(ctx, queries.Row(i), k, keep); err != nil {
				return nil, err
			}
		}
		return matches, nil
	}
	found := make([][]Neighbor[float64], len(matches))
	for _, s := range x.segments {
		nearest, err := s.searchBatch(ctx, linalg.Raw(queries), min(k, s.rows.Rows), keep)
		if err != nil {
			return nil, named(err)
		}
		for i, near := range nearest {
			for _, n := range near {
				found[i] = append(found[i], Neighbor[float64]{s.first + n.Index, n.Distance})
			}
		}
	}
	for i, near := range found {
		sortFirst(near, k)
		matches[i] = matchesOf(near[:min(k, len(near))])
	}
	return matches, nil
}

func (x *Index[T]) checkCount(k int) error {
	if k < 1 || k > x.rows {
		return fmt.Errorf("pairwise: %w: %d matches asked among %d rows, want 1 to %[3]d", matrix.ErrConfig, k, x.rows)
	}
	return nil
}

func (x *Index[T]) checkQuery(query []T) error {
	if len(query) != x.cols {
		return fmt.Errorf("pairwise: %w: the query has %d values, and the rows have %d", matrix.ErrShape, len(query), x.cols)
	}
	if err := check.Row(nil, query, x.cols, 0); err != nil {
		return named(inMatrix("query", err, true))
	}
	return x.checkRange(float64(vec.MaxAbs(query)))
}

func (x *Index[T]) checkBatch(ctx context.Context, queries *matrix.Dense[T], k int) error {
	if _, cols := check.Dims(queries); cols != x.cols {
		return fmt.Errorf("pairwise: %w: the queries have %d columns, and the rows have %d", matrix.ErrShape, cols, x.cols)
	}
	if err := x.checkCount(k); err != nil {
		return err
	}
	largest, err := queries.MaxAbs(ctx)
	if err != nil {
		return named(inMatrix("queries", err, true))
	}
	if err := checkNeighbors[float64](3 * float64(queries.Rows()) * float64(roomFor(k))); err != nil {
		return named(err)
	}
	return x.checkRange(largest)
}

// checkRange refuses queries so large that a similarity may overflow.
func (x *Index[T]) checkRange(largest float64) error {
	for _, s := range x.segments {
		switch {
		case x.formula.basis == product:
			if err := checkProducts[float64](largest, s.largest, x.cols); err != nil {
				return named(err)
			}
		case x.formula.basis == squares && math.IsInf((largest+s.largest)*math.Sqrt(float64(x.cols)), 0):
			return fmt.Errorf("pairwise: %w: distances of values as large as %.3g overflow float64", matrix.ErrData, max(largest, s.largest))
		}
	}
	return nil
}
