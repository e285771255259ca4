package pairwise

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const (
	maxSparseWidth = 4096
	blockEntries   = 1 << 18 // stored entries in a block of y, on average
	filterRows     = 64      // with no more rows in x, only their columns of y are indexed
)

// rowReader reads the rows of any matrix as sparse rows in float64.
type rowReader[T matrix.Float] struct {
	from    matrix.Matrix[T]
	whole   []T
	columns []uint32
	values  []float64
}

// read returns the entries of row i, valid until the next call.
func (r *rowReader[T]) read(i int) ([]uint32, []float64) {
	if csr, ok := r.from.(*sparse.CSR[T]); ok {
		columns, values := csr.Row(i)
		if !vec.Single[T]() {
			return columns, simd.As[float64](values)
		}
		r.values = resized(r.values, len(values))
		vec.Convert(r.values, values)
		return columns, r.values
	}
	_, cols := r.from.Dims()
	r.columns, r.values = resized(r.columns, cols), resized(r.values, cols)
	if dense, ok := r.from.(*matrix.Dense[T]); ok {
		r.whole = dense.Row(i)
	} else {
		r.whole = resized(r.whole, cols)
		r.from.CopyRow(r.whole, i)
	}
	n := 0
	const run = 64 // of zeros, that is skipped at once
	for lo := 0; lo < cols; lo += run {
		values := r.whole[lo:min(cols, lo+run)]
		if values[0] == 0 && vec.MaxAbs(values) == 0 {
			continue
		}
		for j, v := range values {
			r.columns[n], r.values[n] = uint32(lo+j), float64(v)
			if v != 0 {
				n++
			}
		}
	}
	return r.columns[:n], r.values[:n]
}

// stored returns the number of entries in rows lo to hi-1 of m.
func stored[T matrix.Float](m matrix.Matrix[T], lo, hi int) int {
	if csr, ok := m.(*sparse.CSR[T]); ok {
		offsets, _, _ := csr.Raw()
		return int(offsets[hi] - offsets[lo])
	}
	_, cols := m.Dims()
	return (hi - lo) * cols
}

// sparseMethod computes the tiles of two matrices of which one at least is sparse.
// Every measure is a function of each row alone and of the columns that the two
// share, which an inverted index of y finds. It works in float64 throughout.
type sparseMethod[T matrix.Float] struct {
	*job[T]
	norms  norms[float64]
	filter *columnFilter // the columns of x, if it has few rows
	common []uint32      // columns that are multiplied as a dense matrix, and not indexed
	single rowReader[T]  // for Prepare, if x has few rows
}

func newSparseMethod[T matrix.Float](j *job[T]) *sparseMethod[T] {
	perRow := 1 + stored(j.y, 0, j.cols)/j.cols
	j.width, j.pairWork = min(maxSparseWidth, roundUp(1+blockEntries/perRow, 8)), perRow
	m := &sparseMethod[T]{job: j, single: rowReader[T]{from: j.x}}
	m.norms.resize(j.rows)
	if j.rows <= filterRows {
		m.filter = new(columnFilter)
	} else if j.basis <= squares && j.rows*j.cols >= commonPairs {
		m.common = commonColumns(j.x, j.y)
	}
	return m
}

// normOf returns the norm of a row and its share of the error bound. Under the Manhattan metric, two
// entries share the smaller magnitude if their signs agree, so the norm is Σ|x|.
// Under the Chebyshev metric it is max|x|.
func (m *sparseMethod[T]) normOf(values []float64) (norm, floor float64) {
	switch m.basis {
	case product:
		return 0, 0
	case largest:
		return vec.MaxAbs(values), 0
	case angle:
		return vec.InverseLength(values, vec.Dot(values, values)), 0
	case squares:
		norm = vec.Dot(values, values)
		floor, _ = vec.SafeSquares[float64]()
	case absolutes:
		for _, v := range values {
			norm += math.Abs(v)
		}
	}
	return norm, floor + norm*cancellationLimit[float64](&m.formula, 2*len(values)+4)
}

func (m *sparseMethod[T]) Prepare(lo, hi int) {
	reader := &m.single
	if m.filter != nil {
		clear(m.filter[:])
	} else {
		reader = &rowReader[T]{from: m.x}
	}
	for i := lo; i < hi; i++ {
		columns, values := reader.read(i)
		m.norms.values[i], m.norms.floors[i] = m.normOf(values)
		for e := 0; m.filter != nil && e < len(columns); e++ {
			m.filter.add(columns[e])
		}
	}
}

type sparseTiler[T matrix.Float] struct {
	method      *sparseMethod[T]
	finisher    finisher[float64]
	exactPair   exactPair[float64]
	x, y        rowReader[T]
	first       int // of the loaded rows
	index       postings
	panels      panels[float64] // their common columns
	heads, sums []float64
	a, b        []float64 // two rows, over the same columns
}

func (m *sparseMethod[T]) NewTiler() tiler[T] {
	t := &sparseTiler[T]{method: m, exactPair: exactPair[float64]{formula: &m.formula}, x: rowReader[T]{from: m.x}, y: rowReader[T]{from: m.y}}
	t.panels = newUniformPanels[float64](simd.Product, m.rows, m.cols, len(m.common))
	t.finisher = finisher[float64]{
		formula: &m.formula, expanded: m.basis == squares || m.basis == absolutes,
		cancellation: cancellationLimit[float64](&m.formula, 4096), x: m.norms, exact: t.exact,
	}
	return t
}

func (t *sparseTiler[T]) Load(lo, hi int) {
	m, loaded := t.method, &t.finisher.y
	t.first = lo
	loaded.resize(hi - lo)
	t.index.reset(stored(m.y, lo, hi), m.depth)
	heads := scratchMat(&t.heads, hi-lo, len(m.common))
	for j := range hi - lo {
		columns, values := t.y.read(lo + j)
		loaded.values[j], loaded.floors[j] = m.normOf(values)
		if m.filter != nil {
			t.index.addFiltered(j, columns, values, m.filter)
			continue
		}
		splitRow(heads.Row(j), m.common, columns, values, func(column uint32, value float64) { t.index.add(j, column, value) })
	}
	if len(m.common) > 0 {
		t.panels.pack(heads)
	}
	t.index.arrange()
}

func (t *sparseTiler[T]) Fill(dst backend.Mat[T], first int) {
	common := t.method.common
	if len(common) == 0 {
		sums := scratchMat(&t.sums, 1, dst.Cols).Data
		for i := range dst.Rows {
			clear(sums)
			t.completeRow(sums, first+i)
			vec.Convert(dst.Row(i), sums)
		}
		return
	}
	heads := scratchMat(&t.heads, dst.Rows, len(common))
	for i := range dst.Rows {
		columns, values := t.x.read(first + i)
		splitRow(heads.Row(i), common, columns, values, nil)
	}
	pairInto(dst, heads, &t.panels, &t.sums, func(i int, sums []float64) { t.completeRow(sums, first+i) })
}

// completeRow adds the indexed columns of row i of x to its sums, and finishes them.
func (t *sparseTiler[T]) completeRow(sums []float64, i int) {
	switch columns, values := t.x.read(i); t.method.basis {
	case absolutes:
		t.overlaps(sums, columns, values)
	case largest:
		t.largestDifferences(sums, columns, values, t.finisher.x.values[i])
	default:
		for e, column := range t.index.find(columns) {
			t.index.addProducts(sums, column, values[e])
		}
	}
	t.finisher.finish(sums[:len(t.finisher.y.values)], i)
}

func (t *sparseTiler[T]) overlaps(sums []float64, columns []uint32, values []float64) {
	for e, column := range t.index.find(columns) {
		sign, magnitude := math.Copysign(1, values[e]), math.Abs(values[e])
		rows, others := t.index.entries(column)
		for at, j := range rows {
			sums[j] += max(0, min(magnitude, sign*others[at]))
		}
	}
}

// largestDifferences starts from the larger of two rows' largest entries. That stands
// unless the other row has the same column, and then the pair is computed again.
func (t *sparseTiler[T]) largestDifferences(differences []float64, columns []uint32, values []float64, top float64) {
	tops := t.finisher.y.values
	for j, other := range tops {
		differences[j] = max(top, other)
	}
	for e, column := range t.index.find(columns) {
		rows, others := t.index.entries(column)
		for at, j := range rows {
			if max(math.Abs(values[e]), math.Abs(others[at])) == max(top, tops[j]) {
				differences[j] = math.NaN()
			}
			differences[j] = max(differences[j], math.Abs(values[e]-others[at]))
		}
	}
}

// exact lays two rows side by side over the columns that either uses.
func (t *sparseTiler[T]) exact(i, j int) float64 {
	xColumns, xValues := t.x.read(i)
	yColumns, yValues := t.y.read(t.first + j)
	a, b := append(t.a[:0], 0), append(t.b[:0], 0) // never empty
	for p, q := 0, 0; p < len(xColumns) || q < len(yColumns); {
		inX := q == len(yColumns) || p < len(xColumns) && xColumns[p] <= yColumns[q]
		inY := p == len(xColumns) || q < len(yColumns) && yColumns[q] <= xColumns[p]
		var u, v float64
		if inX {
			u, p = xValues[p], p+1
		}
		if inY {
			v, q = yValues[q], q+1
		}
		a, b = append(a, u), append(b, v)
	}
	t.a, t.b = a, b
	t.exactPair.from(a)
	return t.exactPair.to(b)
}
