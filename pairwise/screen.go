package pairwise

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	codeLength    = 32000 // of a direction in 16-bit integers; the product of two fits 32 bits
	screenQueries = 12    // that repay coding the rows
	negligible    = 1e-30 // no squared length is coded as less
)

// integerCodes is a variable so that tests can take either kind of code.
var integerCodes = simd.Kernels() == "avx2"

// screen rules out most rows of a dense search at a fraction of the cost of their
// distances. A row is coded as its length and its direction in 16-bit integers.
// Rounding moves a direction by at most √d/2, so the product of two codes gives
// their cosine c to within a known ε, and for lengths a and b
//
//	‖x - y‖² ≥ a² + b² - 2ab(c + ε).
//
// Only rows that this bound does not rule out have their distance computed. A cosine
// distance is at least half of the same for the rows scaled to length 1.
//
// Only AVX2 multiplies such integers faster than float32, so elsewhere directions stay float32.
type screen[T matrix.Float] struct {
	*job[T]
	queries, data backend.Mat[T]
	pairing       simd.Pairing
	codes         int     // float32 elements to a direction
	center        []T     // lengths count from here, to keep them and so the error small
	margin        float64 // ε
	slack         float64 // relative, for the rounding of lengths and of the bound itself
}

func (s *search[T]) suitsScreen() bool {
	_, _, dense := s.dense()
	fitsFloat32 := s.largest >= 1e-6 && s.largest <= 1e10
	return dense && s.depth <= 1<<16 && (s.basis == angle || s.basis == squares && fitsFloat32) &&
		s.rows >= screenQueries && s.selective() && s.paysOff()
}

// paysOff weighs the rows that pass the screen, about six times those wanted and
// each computed alone, against what it saves on the others. That is little on short rows.
func (s *search[T]) paysOff() bool {
	return s.limit == unlimited || s.limit*(6000+32*s.depth) <= s.cols*(16+s.depth)
}

func newScreen[T matrix.Float](s *job[T]) *screen[T] {
	queries, data, _ := s.dense()
	sc := &screen[T]{job: s, queries: queries, data: data, pairing: simd.ShortProduct, codes: ceilDiv(s.depth, 2)}
	rounding := float64(s.depth/32+16)*roundoff[T]() + float64(s.depth/256+8)*roundoff[float32]()
	moved := math.Sqrt(float64(s.depth))/2/codeLength + rounding
	if !integerCodes {
		step, _ := chunking[float32](s.depth)
		sc.pairing, sc.codes, moved = simd.Product, s.depth, float64(step+drainChunks)*roundoff[float32]()+rounding
	}
	sc.margin, sc.slack, s.pairWork = moved*(2+moved), 16*rounding, ceilDiv(sc.codes, 2)
	_, s.width = chunking[float32](sc.codes)
	samples, point := min(data.Rows, 256), make([]T, s.depth)
	sc.center = make([]T, s.depth)
	for i := range samples {
		sc.place(point, data.Row(i*data.Rows/samples))
		vec.Axpy(sc.center, 1/T(samples), point)
	}
	return sc
}

// place sets point to where a row lies for the bound.
func (sc *screen[T]) place(point, row []T) {
	if sc.basis == angle {
		normalize(point, row)
	} else {
		copy(point, row)
	}
}

// coded is rows as directions and lengths.
type coded struct {
	directions backend.Mat[float32]
	lengths    []float32
}

type screenSelector[T matrix.Float] struct {
	*screen[T]
	exactPair    exactPair[T]
	first        int
	lists        []shortlist[T]
	loaded       int
	band, strip  coded
	panels       panels[float32]
	row          []T
	tileProducts []float32
}

func (sc *screen[T]) newSelector() selector[T] {
	return &screenSelector[T]{
		screen: sc, exactPair: exactPair[T]{formula: &sc.formula}, loaded: -1, row: make([]T, sc.depth),
		panels: newPanels[float32](sc.pairing, sc.rows, sc.cols, sc.codes),
	}
}

func (s *screenSelector[T]) encode(c *coded, from backend.Mat[T], lo, hi int) {
	c.directions, c.lengths = scratchMat(&c.directions.Data, hi-lo, s.codes), resized(c.lengths, hi-lo)
	for i := range c.lengths {
		s.place(s.row, from.Row(lo+i))
		vec.Axpy(s.row, -1, s.center)
		length := math.Sqrt(max(negligible, float64(vec.Dot(s.row, s.row))))
		if direction := c.directions.Row(i); s.pairing == simd.ShortProduct {
			direction[s.codes-1] = 0 // an odd number of integers leaves half of it
			simd.QuantizeShorts(simd.Shorts(direction), s.row, T(codeLength/length))
		} else {
			vec.Scale(s.row, T(codeLength/length), s.row)
			vec.Convert(direction, s.row)
		}
		c.lengths[i] = float32(length)
	}
}

func (s *screenSelector[T]) Begin(first int, lists []shortlist[T]) {
	s.first, s.lists = first, lists
	s.encode(&s.band, s.queries, first, first+len(lists))
}

func (s *screenSelector[T]) Visit(r region) {
	if s.loaded != r.j0 {
		s.encode(&s.strip, s.data, r.j0, r.j1)
		s.panels.pack(s.strip.directions)
		s.loaded = r.j0
	}
	products := scratchMat(&s.tileProducts, s.panels.rowsAtOnce(r.i1-r.i0), s.panels.width)
	for lo := r.i0; lo < r.i1; lo += products.Rows {
		queries := s.band.directions.Slice(lo-s.first, min(r.i1, lo+products.Rows)-s.first, 0, s.panels.depth)
		s.panels.pair(products, queries, func(i int) {
			s.offerCandidates(lo+i, products.Row(i)[:r.j1-r.j0], r.j0)
		})
	}
}

// offerCandidates offers to query i the rows from first on that its products with them do not rule out.
func (s *screenSelector[T]) offerCandidates(i int, products []float32, first int) {
	list, a := &s.lists[i-s.first], float64(s.band.lengths[i-s.first])
	scale, shift := float32(-2*a/(codeLength*codeLength)), float32(-2*a*s.margin)
	for j, begun := 0, false; list.takes(Neighbor[T]{Index: first + j}); j++ { // a list full of copies takes no more
		cutoff := s.squared(list.bound())*(1+s.slack) - a*a*(1-s.slack) + negligible/roundoff[float32]()
		if j += simd.FirstCandidate(products[j:], s.strip.lengths[j:], 1, scale, shift, float32(min(cutoff, math.MaxFloat32))); j == len(products) {
			return
		}
		if !begun {
			s.exactPair.from(s.queries.Row(i))
			begun = true
		}
		if !s.self || first+j != i {
			list.offer(Neighbor[T]{first + j, T(s.exactPair.to(s.data.Row(first + j)))})
		}
	}
}

// squared returns the ‖x - y‖² that a distance stands for.
func (sc *screen[T]) squared(distance T) float64 {
	switch d := float64(distance); {
	case sc.basis == angle:
		return 2 * d
	case sc.root:
		return d * d
	default:
		return d
	}
}
