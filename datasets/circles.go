package datasets

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// CirclesConfig controls [Circles].
type CirclesConfig struct {
	Samples int     // points on both rings together; 0 means 100
	Factor  float64 // radius of the inner ring, below 1; 0 means 0.8
	Noise   float64 // standard deviation of the Gaussian noise on each coordinate
	Seed    uint32
}

// Circles returns shuffled points on a ring of radius 1 and a smaller ring
// inside it, which no straight line separates.
func Circles[T matrix.Float](config CirclesConfig) (*Set[T], error) {
	n, factor := cmp.Or(config.Samples, 100), cmp.Or(config.Factor, 0.8)
	switch {
	case n < 2:
		return nil, fmt.Errorf("datasets: %w: Samples is %d, want at least 2", matrix.ErrConfig, n)
	case !(factor > 0 && factor < 1):
		return nil, fmt.Errorf("datasets: %w: Factor is %g, want between 0 and 1", matrix.ErrConfig, factor)
	case !(config.Noise >= 0) || math.IsInf(config.Noise, 0):
		return nil, fmt.Errorf("datasets: %w: Noise is %g, want a finite value of 0 or more", matrix.ErrConfig, config.Noise)
	}
	x, err := matrix.Allocate[T](n, 2)
	if err != nil {
		return nil, fmt.Errorf("datasets: %w", err)
	}
	set := &Set[T]{x, make([]int, n), []string{"x", "y"}, []string{"outer", "inner"}}
	rng := nprand.New(config.Seed)
	for i, point := range rng.Perm(n) {
		radius, onRing := 1.0, n/2
		if point >= n/2 {
			radius, onRing, point = factor, n-n/2, point-n/2
			set.Labels[i] = 1
		}
		sin, cos := math.Sincos(2 * math.Pi / float64(onRing) * float64(point))
		x.Set(i, 0, T(radius*cos+config.Noise*rng.Normal()))
		x.Set(i, 1, T(radius*sin+config.Noise*rng.Normal()))
	}
	return set, nil
}
