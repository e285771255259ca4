// Package nnls solves non-negative least squares problems, given by their normal equations:
// one exactly with [Solver], or many at once and approximately with [Descent].
//
// Reference: Lawson and Hanson, Solving Least Squares Problems, 1974, chapter 23.
package nnls

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Solver minimises wᵀG·w/2 - bᵀw over w ≥ 0, exactly, for a symmetric G ≥ 0.
//
// It alternates coordinate descent, which picks the entries to keep positive, with
// Newton steps on those. As in the method of Lawson and Hanson, each round ends at
// the minimum of one face and lowers the objective, so no face comes twice.
// The zero value is ready, and keeps its memory from one problem to the next.
type Solver struct {
	slope  []float64 // b - G·w
	factor []float64 // the Cholesky factor of the free part of G, with its diagonal inverted
	step   []float64
	free   []int
}

const (
	coldSweeps = 3     // from zero, these cost less than the Newton steps that they save
	slopeNoise = 1e-11 // of b: below this a slope is rounding
	pivotNoise = 1e-13 // of G's diagonal: below this a component repeats the others
)

// Solve improves w to the minimum.
func (s *Solver) Solve(w []float64, g backend.Mat[float64], b []float64) {
	k := len(w)
	if len(s.slope) < k {
		*s = Solver{make([]float64, k), make([]float64, k*k), make([]float64, k), make([]int, k)}
	}
	slope := s.slope[:k]
	copy(slope, b)
	sweeps := coldSweeps
	for t, v := range w {
		if v != 0 {
			vec.Axpy(slope, -v, g.Row(t)[:k])
			sweeps = 0
		}
	}
	for range sweeps {
		s.sweep(w, g, slope)
	}
	for range 10 + 3*k { // a bound that only rounding could reach
		s.sweep(w, g, slope)
		for blocked := true; blocked; {
			blocked = s.newton(w, g, b, slope)
		}
		optimal := true
		for t, v := range w {
			optimal = optimal && (v > 0 || slope[t] <= slopeNoise*math.Abs(b[t]))
		}
		if optimal {
			return
		}
	}
}

func (s *Solver) sweep(w []float64, g backend.Mat[float64], slope []float64) {
	for t, v := range w {
		if v == 0 && slope[t] <= 0 {
			continue
		}
		row, next := g.Data[t*g.Stride:][:len(w)], 0.0
		if row[t] > 0 {
			if next = v + slope[t]/row[t]; next < 0 {
				next = 0
			}
		}
		w[t] = next
		vec.Axpy(slope, v-next, row)
	}
}

// newton moves the positive entries of w towards their joint minimum, and reports
// whether one of them reached 0 first.
func (s *Solver) newton(w []float64, g backend.Mat[float64], b, slope []float64) (blocked bool) {
	free := s.free[:0]
	for t, v := range w {
		if v > 0 {
			free = append(free, t)
		}
	}
	n := len(free)
	l, step := s.factor[:n*n], s.step[:n]
	for i, t := range free {
		row, source := l[i*n:][:i+1], g.Data[t*g.Stride:]
		for j, u := range free[:i] {
			row[j] = (source[u] - shortDot(row[:j], l[j*n:])) * l[j*n+j]
		}
		pivot, rest := source[t]-shortDot(row[:i], row), slope[t]-shortDot(row[:i], step)
		least := pivotNoise * source[t]
		if pivot <= least && least > 0 && math.Abs(rest) > slopeNoise*math.Abs(b[t]) {
			// Downhill with no curvature: run on to a bound. The later entries wait,
			// since this pivot would magnify their rounding without limit.
			row[i] = 1 / math.Sqrt(least)
			step[i], free = rest*row[i], free[:i+1]
			break
		}
		if row[i] = 0; pivot > least {
			row[i] = 1 / math.Sqrt(pivot)
		}
		step[i] = rest * row[i]
	}
	length, blocker := 1.0, -1
	for i := len(free) - 1; i >= 0; i-- {
		step[i] *= l[i*n+i]
		for j, v := range l[i*n:][:i] {
			step[j] -= v * step[i]
		}
		if t := free[i]; w[t]+length*step[i] < 0 {
			length, blocker = -w[t]/step[i], t
		}
	}
	for i, t := range free {
		next := w[t] + length*step[i]
		if next < 0 || t == blocker {
			next = 0
		}
		vec.Axpy(slope, w[t]-next, g.Data[t*g.Stride:][:len(w)])
		w[t] = next
	}
	return blocker >= 0
}

// shortDot spares the few terms that are usual here the call of a kernel.
func shortDot(x, y []float64) (sum float64) {
	if len(x) >= 16 {
		return vec.Dot(x, y)
	}
	for i, v := range y[:len(x)] {
		sum += v * x[i]
	}
	return sum
}
