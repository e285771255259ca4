package pairwise

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	queryStep = 16   // a coded query is padded to a multiple of this
	scanRows  = 1024 // rows whose bounds are computed at once
	// With up to fewColumns, thousands of rows lie within a byte's precision of any direction.
	fewColumns = 8
)

// Index finds the rows of a dense matrix that are most similar to one query, by
// cosine. It is immutable and safe for concurrent use.
//
// It keeps each row's direction in one byte for each column. A search reads those
// for an upper bound on every similarity, and then only the few rows whose bound
// is high enough, so its result is that of comparing all rows in float64.
type Index[T matrix.Float] struct {
	rows  *matrix.Dense[T]
	codes []int8    // row i, at length 1, is within steps[i]/2 of steps[i] times its codes
	steps []float32 // 0 for a row of zeros
	scans sync.Pool
}

// Match is a row, by its index from 0, and its cosine similarity to a query.
type Match struct {
	Index      int
	Similarity float64
}

// NewIndex reads rows once and indexes them. It keeps the matrix without copying
// it, so that must not change afterwards. Rows may have any length.
func NewIndex[T matrix.Float](ctx context.Context, rows *matrix.Dense[T]) (*Index[T], error) {
	n, d, err := check.Data(rows, 1)
	if err != nil {
		return nil, named(err)
	}
	x := &Index[T]{rows: rows, codes: memory.Make[int8](n*d + queryStep), steps: make([]float32, n)}
	x.scans.New = func() any { return &scan{row: make([]float64, d)} }
	err = parallel.Ranges(ctx, n, 16*parallel.Grain(d), func(_, lo, hi int) error {
		unit := make([]T, d)
		for i := lo; i < hi; i++ {
			if err := x.encode(i, unit); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	return x, nil
}

func (x *Index[T]) encode(i int, unit []T) error {
	row := x.rows.Row(i)
	if j := matrix.FirstNotFinite(row); j >= 0 {
		return &matrix.CellError{Row: i, Col: j, Value: float64(row[j]), Err: matrix.ErrNotFinite}
	}
	if normalize(unit, row) {
		top := vec.MaxAbs(unit)
		simd.QuantizeBytes(x.codes[i*len(row):], unit, math.MaxInt8/top)
		x.steps[i] = float32(top / math.MaxInt8)
	}
	return nil
}

// Dims returns the shape of the indexed matrix.
func (x *Index[T]) Dims() (rows, cols int) { return x.rows.Dims() }

// probe is a query, at length 1 and in integers. With s the product of its codes
// and a row's, minus their similarity is at least step·(scale·s + shift).
type probe struct {
	unit         []float64
	codes        []int16
	scale, shift float32
}

func newProbe[T matrix.Float](query []T) probe {
	d := len(query)
	p := probe{unit: make([]float64, d), codes: make([]int16, roundUp(d, queryStep))}
	vec.Convert(p.unit, query)
	if !normalize(p.unit, p.unit) {
		return p
	}
	var sum, lost float64
	for _, v := range p.unit {
		sum += math.Abs(v)
	}
	// Rounding at most doubles a code, so no product with bytes passes 32 bits.
	gain := min(math.MaxInt16/vec.MaxAbs(p.unit), math.MaxInt32/(2*math.MaxInt8*sum))
	simd.QuantizeShorts(p.codes, p.unit, gain)
	for k, v := range p.unit {
		lost += math.Abs(v - float64(p.codes[k])/gain)
	}
	rounding := float64(d/32+16)*roundoff[T]() + 16*roundoff[float32]() // of a row's length, and of the bound
	p.scale, p.shift = float32(-1/gain), -float32(sum/2+math.MaxInt8*(lost+sum*rounding))
	return p
}

// scan is the scratch space of one part of a search.
type scan struct {
	bounds [scanRows]float32
	row    []float64
}

// Search returns the k rows most similar to the query, best first and with ties
// by index. A row or query of zeros has similarity 0 to everything.
func (x *Index[T]) Search(ctx context.Context, query []T, k int) ([]Match, error) {
	if err := x.checkQuery(query); err != nil {
		return nil, err
	}
	n, d := x.Dims()
	if k < 1 || k > n {
		return nil, fmt.Errorf("pairwise: %w: %d matches asked among %d rows, want 1 to %[3]d", matrix.ErrConfig, k, n)
	}
	p := newProbe(query)
	lists := make([][]shortlist[float64], parallel.Parts(ctx, n, ceilDiv(d, 16))) // of minus the similarity
	err := parallel.For(ctx, len(lists), func(_, part int) error {
		lo, hi := parallel.Part(n, len(lists), part)
		lists[part] = []shortlist[float64]{newShortlist(make([]Neighbor[float64], roomFor(k)), k, math.Inf(1))}
		list := &lists[part][0]
		return x.searchRows(ctx, &p, lo, hi, math.Inf(-1), func(row int, similarity float64) float64 {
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
// it, so with a [Top] it gives the best rows that pass a filter.
func (x *Index[T]) Above(ctx context.Context, query []T, floor float64, visit func(row int, similarity float64) float64) error {
	if err := x.checkQuery(query); err != nil {
		return err
	}
	p := newProbe(query)
	return named(x.searchRows(ctx, &p, 0, x.rows.Rows(), floor, visit))
}

func (x *Index[T]) checkQuery(query []T) error {
	d := x.rows.Cols()
	if len(query) != d {
		return fmt.Errorf("pairwise: %w: the query has %d values, and the rows have %d", matrix.ErrShape, len(query), d)
	}
	if err := check.Row(nil, query, d, 0); err != nil {
		return named(inMatrix("query", err, true))
	}
	return nil
}

func (x *Index[T]) searchRows(ctx context.Context, p *probe, lo, hi int, floor float64, visit func(row int, similarity float64) float64) error {
	s := x.scans.Get().(*scan)
	defer x.scans.Put(s)
	d, limit := x.rows.Cols(), boundLimit(floor)
	for ; lo < hi; lo += scanRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		bounds := s.bounds[:min(scanRows, hi-lo)]
		simd.ByteProducts(bounds, x.steps[lo:], x.codes[lo*d:], d, p.codes, p.scale, p.shift)
		for j := simd.FirstWithin(bounds, limit); j < len(bounds); j += 1 + simd.FirstWithin(bounds[j+1:], limit) {
			row := x.rows.Row(lo + j)
			if d <= fewColumns && surelyBelow(row, p.unit, floor) {
				continue
			}
			vec.Convert(s.row, row)
			normalize(s.row, s.row)
			if similarity := min(1, max(-1, vec.Dot(s.row, p.unit))); similarity > floor {
				floor = visit(lo+j, similarity)
				limit = boundLimit(floor)
			}
		}
	}
	return nil
}

// boundLimit returns the largest bound on minus a similarity that a row above floor can have.
func boundLimit(floor float64) float32 {
	if floor == 0 {
		return -math.SmallestNonzeroFloat32 // which leaves out rows of zeros
	}
	return float32(-floor)
}

// surelyBelow reports whether the similarity of a short row to a unit vector is below
// least by more than rounding. It costs a fraction of the exact similarity.
func surelyBelow[T matrix.Float](row []T, unit []float64, least float64) bool {
	var dot, squares float64
	for k, v := range row {
		dot, squares = dot+float64(v)*unit[k], squares+float64(v)*float64(v)
	}
	least -= 1e-14
	return squares > 0x1p-400 && squares < 0x1p400 && dot*math.Abs(dot) < least*math.Abs(least)*squares
}
