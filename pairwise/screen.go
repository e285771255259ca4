package pairwise

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/screen"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const screenQueries = 12 // that repay coding the rows

var geometries = [...]screen.Geometry{product: screen.Products, angle: screen.Angles, squares: screen.Distances}

func (s *search[T]) suitsScreen() bool {
	_, _, dense := s.dense()
	largest := max(s.largestX, s.largestY)
	fitsFloat32 := largest >= 1e-6 && largest <= 1e10
	return dense && s.depth <= 1<<16 && (s.basis == angle || s.basis <= squares && fitsFloat32) &&
		s.rows >= screenQueries && s.selective() && s.paysOff()
}

// paysOff weighs the rows that pass the screen, about six times those wanted and
// each computed alone, against what it saves on the others. That is little on short rows.
func (s *search[T]) paysOff() bool {
	return s.limit == unlimited || s.limit*(6000+32*s.depth) <= s.cols*(16+s.depth)
}

// screened readies a search that compares only the rows that pass a screen. Each band codes them anew.
func (s *search[T]) screened(ctx context.Context) (func() selector[T], error) {
	queries, data, _ := s.dense()
	frame := screen.NewFrame(data, geometries[s.basis])
	bands := roundUp(ceilDiv(s.rows, bandQueries), parallel.Workers(ctx))
	if frame.RotationPays(float64(s.rows)*float64(s.cols), float64(bands*s.cols+s.rows)) {
		if err := frame.Rotate(ctx, data); err != nil {
			return nil, err
		}
	}
	s.width, s.height, s.pairWork = screen.StripRows, bandQueries, frame.Work()
	return func() selector[T] {
		selector := newScreenSelector[T, T](frame, queries, data, &exactPair[T]{formula: &s.formula})
		selector.self = s.self
		return selector
	}, nil
}

// comparer gives the distances from one row to others.
type comparer[T matrix.Float] interface {
	from(a []T)
	to(b []T) float64
	least() float64
	screenLimit(distance float64) float64
	IsCosine() bool
}

// screenLimit returns the limit that a distance stands for in a screen.
func (f *formula) screenLimit(distance float64) float64 {
	switch {
	case f.basis == angle:
		return math.Sqrt(2 * distance)
	case f.basis == squares && !f.root:
		return math.Sqrt(distance)
	}
	return distance
}

func (f *formula) IsCosine() bool { return f.basis == angle }

// surelyApart reports whether two rows at length 1 are farther apart than a screen's limit, by
// more than rounding. It takes three products in place, a fraction of the cost of their exact cosine.
func surelyApart[T matrix.Float](a, b []T, limit float64) bool {
	const roundings = 600 // of two sums, at any length
	aa, bb := vec.Dot(a, a), vec.Dot(b, b)
	if low, high := vec.SafeSquares[T](); min(aa, bb) < low || max(aa, bb) > high {
		return false
	}
	cosine := float64(vec.Dot(a, b)) / (math.Sqrt(float64(aa)) * math.Sqrt(float64(bb)))
	return 2*(1-cosine-roundings*vec.Roundoff[T]()) > limit*limit
}

// screenSelector searches rows of type T, and lists distances of type D.
type screenSelector[T, D matrix.Float] struct {
	queries, data backend.Mat[T]
	encoder       *screen.Encoder[T]
	sifter        *screen.Sifter
	exact         comparer[T]
	self          bool
	keep          func(row int) bool // nil keeps all
	strips        []screen.Strip     // of all rows, or nil if each is coded as it is needed

	first, firstRow int // of the band and of the strip
	current         int // the query that exact holds
	lists           []shortlist[D]
	codes           screen.Codes
	strip           screen.Strip
}

func newScreenSelector[T, D matrix.Float](frame *screen.Frame[T], queries, data backend.Mat[T], exact comparer[T]) *screenSelector[T, D] {
	return &screenSelector[T, D]{queries: queries, data: data, encoder: frame.NewEncoder(), sifter: frame.NewSifter(), exact: exact}
}

func (s *screenSelector[T, D]) Begin(first int, lists []shortlist[D]) {
	s.first, s.lists = first, lists
	s.encoder.Encode(&s.sifter.Queries, s.queries.Slice(first, first+len(lists), 0, s.queries.Cols))
	s.sifter.Begin(s.exact.screenLimit(float64(lists[0].bound())))
}

// Visit takes the whole band through a strip.
func (s *screenSelector[T, D]) Visit(r region) {
	strip := &s.strip
	if s.strips != nil {
		strip = &s.strips[r.j0/screen.StripRows]
	} else {
		packStrip(strip, s.encoder, &s.codes, s.data, r.j0)
	}
	s.firstRow, s.current = r.j0, -1
	s.sifter.Sift(strip, len(s.lists), s)
}

func (s *screenSelector[T, D]) Skips(i, j int) bool {
	j += s.firstRow
	return s.self && j == s.first+i || s.keep != nil && !s.keep(j)
}

func (s *screenSelector[T, D]) Expects(j int) { vec.Prefetch(s.data.Row(s.firstRow + j)) }

func (s *screenSelector[T, D]) Takes(i, j int) bool {
	j += s.firstRow
	list, query, row := &s.lists[i], s.queries.Row(s.first+i), s.data.Row(j)
	if s.exact.IsCosine() && surelyApart(query, row, s.exact.screenLimit(float64(list.bound()))) {
		return false
	}
	if s.current != i {
		s.exact.from(query)
		s.current = i
	}
	found := Neighbor[D]{j, D(s.exact.to(row))}
	if !list.takes(found) {
		return false
	}
	list.offer(found)
	s.sifter.Limit(i, s.exact.screenLimit(float64(list.bound())))
	if !list.takes(Neighbor[D]{j + 1, D(s.exact.least())}) { // a list full of copies takes no more
		s.sifter.Close(i)
	}
	return true
}

// packStrip sets strip to the rows from first on. codes is scratch space.
func packStrip[T matrix.Float](strip *screen.Strip, e *screen.Encoder[T], codes *screen.Codes, rows backend.Mat[T], first int) {
	n := min(screen.StripRows, rows.Rows-first)
	e.Encode(codes, rows.Slice(first, first+n, 0, rows.Cols))
	e.Pack(strip, codes, 0, n)
}

// coded is all rows of a matrix in strips, for a screen that goes through them many times.
type coded[T matrix.Float] struct {
	frame  *screen.Frame[T]
	strips []screen.Strip
}

// newCoded codes rows for screening about so many pairs.
func newCoded[T matrix.Float](ctx context.Context, rows backend.Mat[T], b basis, pairs float64) (*coded[T], error) {
	c := &coded[T]{screen.NewFrame(rows, geometries[b]), make([]screen.Strip, ceilDiv(rows.Rows, screen.StripRows))}
	if c.frame.RotationPays(pairs, float64(rows.Rows)) {
		if err := c.frame.Rotate(ctx, rows); err != nil {
			return nil, err
		}
	}
	encoders, scratch := make([]*screen.Encoder[T], parallel.Workers(ctx)), make([]screen.Codes, parallel.Workers(ctx))
	return c, parallel.For(ctx, len(c.strips), func(worker, strip int) error {
		if encoders[worker] == nil {
			encoders[worker] = c.frame.NewEncoder()
		}
		packStrip(&c.strips[strip], encoders[worker], &scratch[worker], rows, strip*screen.StripRows)
		return nil
	})
}
