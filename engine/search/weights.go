package search

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// BM25's constants, at their usual values.
const (
	k1 = 1.2
	b  = 0.75
)

// idf is Lucene's form, which is positive even for a term in every document.
func idf(with int64, documents int) float64 {
	return math.Log1p((float64(documents) - float64(with) + 0.5) / (float64(with) + 0.5))
}

// saturation turns a count into a share of a term's weight. It is k1·b over the mean length.
type saturation float32

func saturationFor(s size) saturation { return saturation(k1 * b / s.meanLength()) }

// of returns weight times that share. The conversions forbid fused operations, so
// that every caller gets the same bits.
func (s saturation) of(weight, count, length float32) float32 {
	return float32(weight*count) / (count + float32(k1*(1-b)+float32(float32(s)*length)))
}

// The columns of words that have none in a space.
const (
	stopColumn = math.MaxUint32 - iota
	otherColumn
)

// columnsOf returns the column in the space of each word of a part.
func (sp *space) columnsOf(ctx context.Context, p *part) ([]uint32, error) {
	byTerm := make([]uint32, p.terms.Len())
	const lookUpCost = 200
	err := parallel.Each(ctx, len(byTerm), lookUpCost, func(lo, hi int) {
		for t := lo; t < hi; t++ {
			term := p.terms.At(t)
			if column, found := sp.terms.Find(term); found {
				byTerm[t] = uint32(column)
			} else if byTerm[t] = otherColumn; isStop(term) {
				byTerm[t] = stopColumn
			}
		}
	})
	byWord := make([]uint32, len(p.termOf))
	for word, term := range p.termOf {
		byWord[word] = byTerm[term]
	}
	return byWord, err
}

// entry is one weight of a document.
type entry struct {
	column uint32
	weight float32
}

// weigher computes documents' weights in a space. It serves one goroutine.
type weigher struct {
	*space
	saturation saturation
	rareIDF    float32
	places     []int32 // for each column, its place in the row so far from 1, and 0 between rows
}

// weigher returns one for the caller to put back in sp.weighers.
func (sp *space) weigher() *weigher {
	if w, ok := sp.weighers.Get().(*weigher); ok {
		return w
	}
	return &weigher{sp, saturationFor(sp.fitted), float32(idf(1, max(1, sp.fitted.documents))), make([]int32, len(sp.idf))}
}

// appendRow appends a document's weights, in no order of columns. With those of its
// terms that the space lacks, they have length 1.
func (w *weigher) appendRow(entries []entry, p weighedPart, row int) []entry {
	words, counts := p.words.row(row)
	start, length := len(entries), p.lengths[row]
	var squares float32
	for e, word := range words {
		switch column, count := p.columnOf[word], float32(counts[e]); {
		case column == stopColumn:
		case column == otherColumn:
			weight := w.saturation.of(w.rareIDF, count, length)
			squares += weight * weight
		case w.places[column] == 0:
			entries = append(entries, entry{column, count})
			w.places[column] = int32(len(entries) - start)
		default: // another form of the same term
			entries[start+int(w.places[column])-1].weight += count
		}
	}
	own := entries[start:]
	for e, x := range own {
		weight := w.saturation.of(w.idf[x.column], x.weight, length)
		own[e].weight, w.places[x.column], squares = weight, 0, squares+weight*weight
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for e := range own {
		own[e].weight *= scale
	}
	return entries
}

// weighedPart is a part and the column of each of its words.
type weighedPart struct {
	*part
	columnOf []uint32
}

// weights is the matrix of the live documents' weights, computed on demand.
type weights struct {
	*space
	parts []weighedPart
	rows  int
}

// run is some rows of a part.
type run struct {
	weighedPart
	lo, hi int
}

const runEntries = 1 << 15

// runs cuts the part into runs of about runEntries words.
func (p weighedPart) runs() (runs []run) {
	for lo := 0; lo < p.rows(); {
		hi, _ := slices.BinarySearch(p.words.offsets[:p.rows()], p.words.offsets[lo]+runEntries)
		hi = min(hi, lo+runEntries)
		runs, lo = append(runs, run{p, lo, hi}), hi
	}
	return runs
}

func (r run) entries() int64 { return r.words.offsets[r.hi] - r.words.offsets[r.lo] }

// blocks visits the rows in blocks of about the given number of entries.
func (x weights) blocks(ctx context.Context, entries int64, visit func(matrix.Matrix[float32]) error) error {
	var runs []run
	for _, p := range x.parts {
		runs = append(runs, p.runs()...)
	}
	for len(runs) > 0 {
		n := 0
		for size := int64(0); n == 0 || n < len(runs) && size < entries; n++ {
			size += runs[n].entries() + int64(runs[n].hi-runs[n].lo)
		}
		block, err := x.weigh(ctx, runs[:n])
		if err == nil {
			err = visit(block)
		}
		if runs = runs[n:]; err != nil {
			return err
		}
	}
	return nil
}

// collect returns all the rows.
func (x weights) collect(ctx context.Context) (all matrix.Matrix[float32], err error) {
	err = x.blocks(ctx, math.MaxInt64, func(block matrix.Matrix[float32]) error {
		all = block
		return nil
	})
	return all, err
}

// weigh returns the live rows of some runs.
func (x weights) weigh(ctx context.Context, runs []run) (*sparse.CSR[float32], error) {
	// Each run fills the start of room for all its words, and the gaps are closed afterwards.
	starts, ends := make([]int64, len(runs)+1), make([][]int64, len(runs))
	for i, r := range runs {
		starts[i+1] = starts[i] + r.entries()
	}
	columns, values := memory.Make[uint32](int(starts[len(runs)])), memory.Make[float32](int(starts[len(runs)]))
	err := parallel.For(ctx, len(runs), func(_, i int) error {
		r, w, at := runs[i], x.weigher(), starts[i]
		defer x.weighers.Put(w)
		var entries []entry
		var keys []uint64
		for row := r.lo; row < r.hi; row++ {
			if !r.live.has(row) {
				continue
			}
			entries, keys = w.appendRow(entries[:0], r.weighedPart, row), keys[:0]
			for _, e := range entries {
				keys = append(keys, uint64(e.column)<<32|uint64(math.Float32bits(e.weight)))
			}
			slices.Sort(keys)
			for _, key := range keys {
				columns[at], values[at] = uint32(key>>32), math.Float32frombits(uint32(key))
				at++
			}
			ends[i] = append(ends[i], at-starts[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	offsets := []int64{0}
	for i := range runs {
		first := offsets[len(offsets)-1]
		for _, end := range ends[i] {
			offsets = append(offsets, first+end)
		}
		last := offsets[len(offsets)-1]
		copy(columns[first:last], columns[starts[i]:])
		copy(values[first:last], values[starts[i]:])
	}
	n := offsets[len(offsets)-1]
	return sparse.New(len(offsets)-1, len(x.idf), offsets, columns[:n], values[:n])
}
