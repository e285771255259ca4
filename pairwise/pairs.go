package pairwise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/screen"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	joinRows       = 1024  // that a task pairs with all later rows
	cosineRounding = 1e-12 // a cosine this near to the threshold, or to 1, is taken to equal it
)

// heldPairs is about the most pairs that a worker holds back until their turn. Tests lower it.
var heldPairs = 1 << 18

// Pairs calls visit once for each pair of rows i < j whose cosine is at least threshold,
// which is from -1 to 1. Calls come one at a time, in order of i and then j, though not
// all on the calling goroutine. An error from visit ends the join and is returned as it is.
//
// The result is that of comparing all pairs in float64, but a high threshold rules most
// of them out at little cost. Memory does not grow with the number of pairs found.
// A row of zeros has cosine 0 with everything.
func Pairs[T matrix.Float](ctx context.Context, x matrix.Matrix[T], threshold float64, visit func(i, j int, cosine float64) error) error {
	if !(threshold >= -1 && threshold <= 1) {
		return fmt.Errorf("pairwise: %w: the threshold is %g, want a cosine from -1 to 1", matrix.ErrConfig, threshold)
	}
	rows, _, err := check.Data(x, 1)
	if err != nil {
		return named(err)
	}
	if _, err := x.MaxAbs(ctx); err != nil {
		return named(err)
	}
	var newJoiner func() joiner
	if dense, ok := x.(*matrix.Dense[T]); ok {
		newJoiner, err = denseJoin(ctx, linalg.Raw(dense), threshold)
	} else {
		newJoiner, err = sparseJoin(ctx, x, threshold)
	}
	if err != nil {
		return named(err)
	}
	return join(ctx, rows, newJoiner, visit)
}

// pair is two rows and their cosine.
type pair struct {
	i, j   int
	cosine float64
}

// admit returns a computed cosine as it is reported, and whether it reaches the threshold.
// Rounding so never loses a copy, or a pair of counts that lies exactly on the threshold.
func admit(cosine, threshold float64) (float64, bool) {
	if cosine >= 1-cosineRounding {
		return 1, true
	}
	return max(cosine, threshold), cosine >= threshold-cosineRounding
}

// joiner finds pairs for one goroutine.
type joiner interface {
	// find returns, in order, the pairs whose first rows are lo to end-1, valid until
	// the next call. end is hi, or less if they would be too many.
	find(ctx context.Context, lo, hi int) (pairs []pair, end int, err error)
}

// join shares out bands of rows, and passes their pairs on in order.
func join(ctx context.Context, rows int, newJoiner func() joiner, visit func(i, j int, cosine float64) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	joiners := make([]joiner, parallel.Workers(ctx))
	band := min(joinRows, roundUp(ceilDiv(rows, 4*len(joiners)), tileRows))
	turns := make([]chan struct{}, ceilDiv(rows, band)+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	var refusal error
	err := parallel.Ranges(ctx, rows, band, func(worker, lo, hi int) error {
		if joiners[worker] == nil {
			joiners[worker] = newJoiner()
		}
		for task := lo / band; ; {
			pairs, end, err := joiners[worker].find(ctx, lo, hi)
			if err != nil {
				return err
			}
			select {
			case <-turns[task]:
			case <-ctx.Done():
				return ctx.Err()
			}
			for _, p := range pairs {
				if refusal = visit(p.i, p.j, p.cosine); refusal != nil {
					stop(refusal)
					return refusal
				}
			}
			if lo = end; lo == hi {
				if left := float64(rows-hi) / float64(rows); rows > 16*joinRows {
					work.Report(ctx, "finding pairs", int(1000*(1-left*left)), 1000)
				}
				close(turns[task+1])
				return nil
			}
		}
	})
	if refusal != nil {
		return refusal
	}
	return named(err)
}

// denseJoiner takes a band of rows through the screen of all later rows.
type denseJoiner[T matrix.Float] struct {
	*coded[T]
	rows      backend.Mat[T]
	threshold float64
	limit     float64 // the same for the screen
	sifter    *screen.Sifter
	exact     *widePair[T]
	height    int // of a band whose pairs are likely to fit
	found     [][]Match
	pairs     []pair

	first, firstRow int // of the band and of the strip
	current         int // the row of the band that exact holds
	held            int
}

func denseJoin[T matrix.Float](ctx context.Context, rows backend.Mat[T], threshold float64) (func() joiner, error) {
	c, err := newCoded(ctx, rows, angle, float64(rows.Rows)*float64(rows.Rows)/2)
	return func() joiner {
		exact := newWidePair[T](formula{basis: angle}, rows.Cols)
		return &denseJoiner[T]{
			coded: c, rows: rows, threshold: threshold, limit: exact.screenLimit(cosineRounding - threshold),
			sifter: c.frame.NewSifter(), exact: exact, height: joinRows,
		}
	}, err
}

func (d *denseJoiner[T]) find(ctx context.Context, lo, hi int) ([]pair, int, error) {
	const size = screen.StripRows
	n := min(hi-lo, d.height)
	d.first, d.held, d.current = lo, 0, -1
	d.frame.Resize(&d.sifter.Queries, n)
	for i := lo; i < lo+n; i += size - i%size {
		d.frame.Unpack(&d.sifter.Queries, i-lo, &d.strips[i/size], i%size, min(size, i%size+lo+n-i))
	}
	d.sifter.Begin(d.limit)
	d.found = resized(d.found, n)
	clear(d.found)
	for first := lo / size * size; first < d.rows.Rows; first += size {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		d.firstRow = first
		d.sifter.Sift(&d.strips[first/size], min(n, first+size-lo), d)
		for ; d.held > heldPairs && n > 1; n-- { // the last rows are left to the next call
			d.held, d.found[n-1] = d.held-len(d.found[n-1]), nil
		}
	}
	d.height = max(1, int(math.Min(joinRows, 0.9*float64(n)*float64(heldPairs)/float64(d.held+1))))
	d.pairs = slices.Grow(d.pairs[:0], d.held)
	for i, matches := range d.found[:n] {
		for _, match := range matches {
			d.pairs = append(d.pairs, pair{lo + i, match.Index, match.Similarity})
		}
	}
	return d.pairs, lo + n, nil
}

func (d *denseJoiner[T]) Skips(i, j int) bool { return d.firstRow+j <= d.first+i }

func (d *denseJoiner[T]) Expects(j int) { vec.Prefetch(d.rows.Row(d.firstRow + j)) }

func (d *denseJoiner[T]) Takes(i, j int) bool {
	if j += d.firstRow; surelyApart(d.rows.Row(d.first+i), d.rows.Row(j), d.limit) {
		return false
	}
	if d.current != i {
		d.exact.from(d.rows.Row(d.first + i))
		d.current = i
	}
	cosine, ok := admit(0-d.exact.to(d.rows.Row(j)), d.threshold)
	if ok {
		d.found[i], d.held = append(d.found[i], Match{j, cosine}), d.held+1
	}
	return ok
}
