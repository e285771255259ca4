package pairwise

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// prefixes is sparse rows at length 1, indexed for a join.
//
// Each row lists its rarest columns first. The cosine of two rows is at most the product
// of their lengths from the first column that they share on. Only a prefix of each row,
// until the rest is shorter than the threshold, so needs to be indexed and looked up, and
// the common columns that make a full product slow are seldom in it.
//
// References: Bayardo, Ma and Srikant, WWW 2007; Anastasiu and Karypis, L2AP, ICDE 2014.
type prefixes struct {
	threshold float64
	offsets   []int
	ranks     []uint32 // of the columns, by rising frequency
	values    []float64
	prefix    []int32   // each row's number of indexed entries
	rests     []float64 // and the length of its others
	starts    []int     // of each rank's postings
	postings  []indexed
}

// indexed is an entry in a row's prefix.
type indexed struct {
	row          int32
	value, after float32 // after is the length of the entries that follow it
}

// boundRounding is more than float32 postings can take from a bound.
const boundRounding = 1e-6

func sparseJoin[T matrix.Float](ctx context.Context, x matrix.Matrix[T], threshold float64) (func() joiner, error) {
	rows, cols := x.Dims()
	if rows > math.MaxInt32 {
		return nil, fmt.Errorf("%w: %d rows, want at most %d", matrix.ErrTooLarge, rows, math.MaxInt32)
	}
	entries, reader := stored(x, 0, rows), rowReader[T]{from: x}
	p := &prefixes{
		threshold: threshold, offsets: make([]int, rows+1), prefix: make([]int32, rows), rests: make([]float64, rows),
		ranks: memory.Make[uint32](entries)[:0], values: memory.Make[float64](entries)[:0],
	}
	for i := range rows {
		columns, values := reader.read(i)
		p.ranks, p.values = append(p.ranks, columns...), append(p.values, values...)
		p.offsets[i+1] = len(p.ranks)
	}
	distinct := rankColumns(p.ranks, cols)
	if err := parallel.Each(ctx, rows, 64*(1+entries/rows), p.arrange); err != nil {
		return nil, err
	}
	p.index(distinct)
	return func() joiner {
		return &sparseJoiner{prefixes: p, candidates: make([]candidate, rows), query: make([]float64, distinct)}
	}, nil
}

// rankColumns replaces each column by its place in the order of rising frequency, and returns the number of places.
func rankColumns(columns []uint32, cols int) int {
	if cols > 2*len(columns) { // a count for each column would be larger than the matrix
		used := slices.Compact(slices.Sorted(slices.Values(columns)))
		for e, column := range columns {
			at, _ := slices.BinarySearch(used, column)
			columns[e] = uint32(at)
		}
		cols = len(used)
	}
	counts, most := make([]uint32, cols), uint32(0)
	for _, column := range columns {
		counts[column]++
		most = max(most, counts[column])
	}
	next := make([]uint32, most+2) // a counting sort
	for _, count := range counts {
		next[count+1]++
	}
	for count := range most {
		next[count+1] += next[count]
	}
	for column, count := range counts {
		counts[column] = next[count]
		next[count]++
	}
	for e, column := range columns {
		columns[e] = counts[column]
	}
	return cols
}

func (p *prefixes) row(i int) (ranks []uint32, values []float64) {
	return p.ranks[p.offsets[i]:p.offsets[i+1]], p.values[p.offsets[i]:p.offsets[i+1]]
}

// arrange sorts and scales rows lo to hi-1, and finds their prefixes.
func (p *prefixes) arrange(lo, hi int) {
	var keys []uint64
	var unit []float64
	for i := lo; i < hi; i++ {
		ranks, values := p.row(i)
		keys, unit = keys[:0], resized(unit, len(values))
		if !vec.Normalize(unit, values) {
			continue
		}
		for e, rank := range ranks {
			keys = append(keys, uint64(rank)<<32|uint64(e))
		}
		slices.Sort(keys)
		for e, key := range keys {
			ranks[e], values[e] = uint32(key>>32), unit[uint32(key)]
		}
		n, squared := len(values), 0.0
		for ; n > 0 && math.Sqrt(squared+values[n-1]*values[n-1]) < p.threshold-boundRounding; n-- {
			squared += values[n-1] * values[n-1]
		}
		p.prefix[i], p.rests[i] = int32(n), math.Sqrt(squared)
	}
}

// index lists the rows that have each rank in their prefix, in order.
func (p *prefixes) index(distinct int) {
	p.starts = make([]int, distinct+1)
	for i, n := range p.prefix {
		for _, rank := range p.ranks[p.offsets[i]:][:n] {
			p.starts[rank]++
		}
	}
	for rank := range distinct {
		p.starts[rank+1] += p.starts[rank]
	}
	p.postings = make([]indexed, p.starts[distinct])
	for i, n := range slices.Backward(p.prefix) {
		ranks, values := p.row(i)
		squared := p.rests[i] * p.rests[i]
		for e, rank := range slices.Backward(ranks[:n]) {
			p.starts[rank]--
			p.postings[p.starts[rank]] = indexed{int32(i), float32(values[e]), float32(math.Sqrt(squared))}
			squared += values[e] * values[e]
		}
	}
}

// candidate is what is known of a later row's product with the current one.
type candidate struct {
	sum        float64 // over the columns that their prefixes share
	own, other float32 // the lengths of the two rows after the last of those
	visitor    int32   // 1 + the row that this is about
}

type sparseJoiner struct {
	*prefixes
	candidates []candidate
	query      []float64 // the current row, by rank
	afters     []float64
	met        []int32
	pairs      []pair
}

func (s *sparseJoiner) find(ctx context.Context, lo, hi int) ([]pair, int, error) {
	s.pairs = s.pairs[:0]
	for ; lo < hi && len(s.pairs) < heldPairs; lo++ {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		s.meet(lo)
		s.verify(lo)
	}
	return s.pairs, lo, nil
}

// meet lists the later rows that the prefixes do not rule out for row i.
func (s *sparseJoiner) meet(i int) {
	s.met = s.met[:0]
	least := s.threshold - boundRounding
	if least <= 0 { // even rows that share nothing may pair
		for j := i + 1; j < len(s.candidates); j++ {
			s.met = append(s.met, int32(j))
		}
		return
	}
	ranks, values := s.row(i)
	s.afters = resized(s.afters, int(s.prefix[i]))
	for e, squared := len(s.afters)-1, s.rests[i]*s.rests[i]; e >= 0; e-- {
		s.afters[e], squared = math.Sqrt(squared), squared+values[e]*values[e]
	}
	for e, after := range s.afters {
		postings := s.postings[s.starts[ranks[e]]:s.starts[ranks[e]+1]]
		for _, other := range postings[sort.Search(len(postings), func(at int) bool { return int(postings[at].row) > i }):] {
			c, term := &s.candidates[other.row], values[e]*float64(other.value)
			switch {
			case c.visitor == int32(i+1):
				c.sum, c.own, c.other = c.sum+term, float32(after), other.after
			case term+after*float64(other.after) >= least:
				*c, s.met = candidate{term, float32(after), other.after, int32(i + 1)}, append(s.met, other.row)
			}
		}
	}
	// The other shared columns all lie beyond the prefix that ends first.
	s.met = slices.DeleteFunc(s.met, func(j int32) bool {
		c := &s.candidates[j]
		return c.sum+max(s.rests[i]*float64(c.other), float64(c.own)*s.rests[j]) < least
	})
}

// verify adds the pairs of row i with those of the listed rows that reach the threshold.
func (s *sparseJoiner) verify(i int) {
	if len(s.met) == 0 {
		return
	}
	ranks, values := s.row(i)
	for e, rank := range ranks {
		s.query[rank] = values[e]
	}
	before := len(s.pairs)
	for _, j := range s.met {
		var product float64
		otherRanks, others := s.row(int(j))
		for e, rank := range otherRanks {
			product += s.query[rank] * others[e]
		}
		if cosine, ok := admit(product, s.threshold); ok {
			s.pairs = append(s.pairs, pair{i, int(j), cosine})
		}
	}
	slices.SortFunc(s.pairs[before:], func(a, b pair) int { return cmp.Compare(a.j, b.j) })
	for _, rank := range ranks {
		s.query[rank] = 0
	}
}
