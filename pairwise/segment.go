package pairwise

import (
	"context"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/screen"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	// With up to fewColumns, thousands of rows lie within a byte's precision of any direction.
	fewColumns = 8
	// indexQueries is how many queries an index expects in batches over its life.
	indexQueries = 10_000
)

// segment is the rows of an index from first on.
type segment[T matrix.Float] struct {
	formula formula
	rows    backend.Mat[T]
	first   int
	largest float64 // magnitude
	bytes   screen.Bytes
	scans   sync.Pool

	coding *semaphore.Weighted // guards coded, which the first batch makes
	coded  *coded[T]
}

// scan is the scratch space of one part of a search.
type scan[T matrix.Float] struct {
	probe *screen.Probe[T]
	exact *widePair[T]
}

func newSegment[T matrix.Float](ctx context.Context, rows backend.Mat[T], first int, f formula) (*segment[T], error) {
	s := &segment[T]{formula: f, rows: rows, first: first, bytes: screen.NewBytes(rows.Rows, rows.Cols), coding: semaphore.NewWeighted(1)}
	frame, largest := screen.NewFrame(rows, geometries[f.basis]), make([]T, parallel.Workers(ctx))
	s.scans.New = func() any { return &scan[T]{frame.NewProbe(), newWidePair[T](f, rows.Cols)} }
	err := parallel.Ranges(ctx, rows.Rows, 16*parallel.Grain(rows.Cols), func(worker, lo, hi int) error {
		encoder, top := frame.NewEncoder(), largest[worker]
		for i := lo; i < hi; i++ {
			row := rows.Row(i)
			if top = max(top, vec.MaxAbs(row)); math.IsNaN(float64(top)) {
				j := matrix.FirstNotFinite(row)
				return &matrix.CellError{Row: i, Col: j, Value: float64(row[j]), Err: matrix.ErrNotFinite}
			}
			encoder.EncodeBytes(s.bytes, i, row)
		}
		largest[worker] = top
		return nil
	})
	s.largest = float64(slices.Max(largest))
	return s, err
}

// scan is [Index.scan] for the segment's rows lo to hi-1. It returns the last floor.
func (s *segment[T]) scan(ctx context.Context, query []T, lo, hi int, floor float64, keep func(int) bool, visit func(int, float64) float64) (float64, error) {
	c := s.scans.Get().(*scan[T])
	defer s.scans.Put(c)
	c.exact.from(query)
	c.probe.Begin(query, c.exact.screenLimit(-floor))
	ceiling, short := -c.exact.least(), s.formula.basis == angle && s.rows.Cols <= fewColumns
	try := func(i int) bool {
		row := s.rows.Row(i)
		if short && surelyBelow(row, c.exact.pair.unitA, floor) || keep != nil && !keep(s.first+i) {
			return true
		}
		if similarity := 0 - c.exact.to(row); similarity > floor {
			floor = visit(s.first+i, similarity)
			c.probe.Limit(c.exact.screenLimit(-floor))
		}
		return floor < ceiling
	}
	for ; lo < hi && floor < ceiling && ctx.Err() == nil; lo += screen.ScanRows {
		c.probe.Scan(s.bytes, lo, min(hi, lo+screen.ScanRows), try)
	}
	return floor, ctx.Err()
}

// surelyBelow reports whether the cosine of a short row with a unit vector is below
// least by more than rounding. It costs a fraction of the exact cosine.
func surelyBelow[T matrix.Float](row []T, unit []float64, least float64) bool {
	var dot, squares float64
	for k, v := range row {
		dot, squares = dot+float64(v)*unit[k], squares+float64(v)*float64(v)
	}
	least -= 1e-14
	return squares > 0x1p-400 && squares < 0x1p400 && dot*math.Abs(dot) < least*math.Abs(least)*squares
}

// searchBatch returns each query's k best rows, counted from the segment's first, with minus their similarities.
func (s *segment[T]) searchBatch(ctx context.Context, queries backend.Mat[T], k int, keep func(int) bool) ([][]Neighbor[float64], error) {
	c, err := s.batchCodes(ctx)
	if err != nil {
		return nil, err
	}
	shape := &job[float64]{rows: queries.Rows, cols: s.rows.Rows, width: screen.StripRows, pairWork: c.frame.Work()}
	batch := search[float64]{job: shape, limit: k, radius: math.Inf(1), height: bandQueries}
	return batch.collect(ctx, func() selector[float64] {
		selector := newScreenSelector[T, float64](c.frame, queries, s.rows, newWidePair[T](s.formula, s.rows.Cols))
		if selector.strips = c.strips; keep != nil {
			selector.keep = func(row int) bool { return keep(s.first + row) }
		}
		return selector
	})
}

func (s *segment[T]) batchCodes(ctx context.Context) (*coded[T], error) {
	if err := s.coding.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.coding.Release(1)
	if s.coded == nil {
		c, err := newCoded(ctx, s.rows, s.formula.basis, indexQueries*float64(s.rows.Rows))
		if err != nil {
			return nil, err
		}
		s.coded = c
	}
	return s.coded, nil
}

// widePair compares rows in float64. Its distance is minus a [Match]'s similarity.
type widePair[T matrix.Float] struct {
	pair exactPair[float64]
	a, b []float64
}

func newWidePair[T matrix.Float](f formula, cols int) *widePair[T] {
	f.distance = f.basis != angle // 1 - cosine would lose the digits of a small one
	return &widePair[T]{exactPair[float64]{formula: &f}, make([]float64, cols), make([]float64, cols)}
}

func (w *widePair[T]) from(a []T) {
	vec.Convert(w.a, a)
	w.pair.from(w.a)
}

func (w *widePair[T]) to(b []T) float64 {
	if vec.Convert(w.b, b); w.pair.basis == angle {
		return -w.pair.to(w.b)
	}
	return w.pair.to(w.b)
}

func (w *widePair[T]) IsCosine() bool { return w.pair.IsCosine() }

func (w *widePair[T]) least() float64 {
	if w.pair.basis == angle {
		return w.pair.least() - 1
	}
	return w.pair.least()
}

func (w *widePair[T]) screenLimit(distance float64) float64 {
	if w.pair.basis == angle {
		distance = max(0, 1+distance) + 1e-13 // for the rounding of a cosine
	}
	return w.pair.screenLimit(distance)
}
