// Package kmeans groups rows into k clusters, so that the sum of their squared
// distances from the clusters' centres, the inertia, is at a local minimum.
//
// Greedy k-means++ picks the first centres, and Lloyd's iteration moves them. An
// iteration over n dense rows of d columns takes at most O(nkd) time, and far less once
// the centres slow down: each row keeps a lower bound on its distance from each group of
// centres, and skips the groups that cannot have come nearer than its own centre. The others
// go through the integer screen of exact search, and only those that pass have their distance
// computed, from differences. None of that changes a result.
//
// References: Arthur and Vassilvitskii, SODA 2007; Ding et al., Yinyang K-Means, ICML 2015.
package kmeans

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// Config controls Fit. The zero value finds 8 clusters by Euclidean distance.
type Config struct {
	Clusters int // 0 means the rows of Init, or else 8
	// Spherical scales rows and centres to length 1, and so clusters by cosine.
	Spherical bool
	// Init holds the first centres, a row each. Nil means k-means++.
	Init *matrix.Dense[float64]
	// Restarts is the number of fits from other starts, of which the one of least inertia is kept. 0 means 1.
	Restarts      int
	MaxIterations int // 0 means 300
	// Tolerance ends a fit once the centres' squared moves add up to at most this
	// share of the columns' mean variance. 0 means 1e-4.
	Tolerance float64
	Seed      uint32
}

func (c Config) resolve(rows, cols int) (Config, error) {
	starts, width := check.Dims(c.Init)
	c.Clusters, c.Restarts = cmp.Or(c.Clusters, starts, 8), cmp.Or(c.Restarts, 1)
	c.MaxIterations, c.Tolerance = cmp.Or(c.MaxIterations, 300), cmp.Or(c.Tolerance, 1e-4)
	switch {
	case rows > math.MaxInt32:
		return c, fmt.Errorf("%w: %d rows, want at most %d", matrix.ErrTooLarge, rows, math.MaxInt32)
	case c.Clusters < 1 || c.Clusters > rows:
		return c, setting.Errorf("%w: {Clusters} is %d, want 1 to %d, the number of rows", matrix.ErrConfig, c.Clusters, rows)
	case c.Init != nil && (starts != c.Clusters || width != cols):
		return c, setting.Errorf("%w: {Init} is %d×%d, want %d×%d", matrix.ErrShape, starts, width, c.Clusters, cols)
	case c.Restarts < 1:
		return c, setting.Errorf("%w: {Restarts} is %d, want 1 or more", matrix.ErrConfig, c.Restarts)
	case c.Init != nil && c.Restarts > 1:
		return c, setting.Errorf("%w: {Restarts} cannot go with {Init}, which is a single start", matrix.ErrConfig)
	case c.MaxIterations < 1:
		return c, setting.Errorf("%w: {MaxIterations} is %d, want 1 or more", matrix.ErrConfig, c.MaxIterations)
	case !(c.Tolerance > 0 && c.Tolerance <= math.MaxFloat64):
		return c, setting.Errorf("%w: {Tolerance} is %g, want a positive number", matrix.ErrConfig, c.Tolerance)
	}
	return c, matrix.CheckSize[float64](centerCopies*c.Clusters, cols)
}

// centerCopies is about how many k×d arrays a fit holds.
const centerCopies = 4

// StreamMemory returns about how many bytes [Fit] holds for rows that it reads from a stream.
func StreamMemory(rows, cols, clusters int) int64 {
	const perRow = 200 // most of it while the first centres are picked
	return int64(rows)*perRow + 8*centerCopies*int64(clusters)*int64(cols)
}

// Fit clusters the rows of x, which may be dense, sparse or a stream. A stream is read
// once for each iteration. With fewer distinct rows than clusters, some stay empty.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	m, _, err := FitPredict(ctx, x, config)
	return m, err
}

// FitPredict is [Fit] that also returns each row's cluster.
func FitPredict[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], []int, error) {
	m, labels, err := fit(ctx, x, config)
	return m, labels, named(err)
}

// problem is checked rows and settings.
type problem[T matrix.Float] struct {
	Config
	x          matrix.Source[T]
	rows, cols int
	spread     float64 // a power of two by which distances are divided, so that their squares stay in range
	variance   float64 // the mean over the columns, in those units
}

func fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], []int, error) {
	p, err := newProblem(ctx, x, config)
	if err != nil {
		return nil, nil, err
	}
	random := nprand.New(p.Seed)
	var best *lloyd[T]
	for range p.Restarts {
		centers, err := p.start(ctx, random)
		if err != nil {
			return nil, nil, err
		}
		l := p.newLloyd(centers)
		if err := l.run(ctx); err != nil {
			return nil, nil, err
		}
		// The same clusters in another order may differ by rounding.
		if best == nil || l.inertia < best.inertia*(1-8*vec.Roundoff[T]()) {
			best = l
		}
	}
	s := settings{Samples: p.rows, Spherical: p.Spherical, Inertia: best.inertia * p.spread * p.spread, Iterations: best.iterations, HitLimit: best.hitLimit}
	if !(s.Inertia <= math.MaxFloat64) {
		return nil, nil, fmt.Errorf("%w: the inertia overflows; scale the rows down", matrix.ErrData)
	}
	labels, sizes := best.clusters(), make([]int, p.Clusters)
	for _, c := range labels {
		sizes[c]++
	}
	m, err := newModel(ctx, s, best.centers, sizes)
	return m, labels, err
}

func newProblem[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (p *problem[T], err error) {
	p = &problem[T]{x: x}
	if p.rows, p.cols, err = check.Data(x, 1); err != nil {
		return nil, err
	}
	if p.Config, err = config.resolve(p.rows, p.cols); err != nil {
		return nil, err
	}
	if held, ok := x.(matrix.Matrix[T]); ok && p.Spherical {
		if p.x, err = directions(ctx, held); err != nil {
			return nil, err
		}
	} else if p.Spherical {
		p.x = directionStream[T]{x}
	}
	stats, err := moments.Of(ctx, p.x)
	if err != nil {
		return nil, err
	}
	deviation, exponent := math.Frexp(stats.TotalDev())
	p.spread, p.variance = math.Ldexp(1, exponent), deviation*deviation/float64(p.cols)
	return p, nil
}

// start returns the first centres.
func (p *problem[T]) start(ctx context.Context, random *nprand.Rand) (*matrix.Dense[T], error) {
	if p.Init == nil {
		return p.seed(ctx, random)
	}
	centers := matrix.Convert[T](p.Init)
	if _, err := centers.MaxAbs(ctx); err != nil {
		return nil, setting.Errorf("{Init}: %w", err)
	}
	for c := 0; c < p.Clusters && p.Spherical; c++ {
		vec.Normalize(centers.Row(c), centers.Row(c))
	}
	return centers, nil
}

func named(err error) error { return check.Named("kmeans", err) }
