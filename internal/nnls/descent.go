package nnls

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// TileRows returns the number of problems in a tile. A tile holds their vectors as its
// columns, so that one instruction steps the same coordinate of several problems.
func TileRows[T vec.Float]() int { return simd.DescentWidth[T]() }

// Pack copies up to [TileRows] rows into a tile, and fills the rest of it with zeros.
func Pack[T vec.Float](tile []T, rows backend.Mat[T]) {
	if rows.Rows < TileRows[T]() {
		clear(tile[:rows.Cols*TileRows[T]()])
	}
	simd.Transpose(tile, TileRows[T](), rows.Data, rows.Stride, rows.Rows, rows.Cols)
}

// Unpack copies a tile back to its rows.
func Unpack[T vec.Float](rows backend.Mat[T], tile []T) {
	simd.Transpose(rows.Data, rows.Stride, tile, TileRows[T](), rows.Cols, rows.Rows)
}

// Descent is coordinate descent on many problems that share G and differ in b:
// minimise wᵀ(G + diag(ridge))·w/2 - (b - linear)ᵀw over w ≥ 0.
type Descent[T vec.Float] struct {
	k        int
	coupling []T // k × k: how a coordinate's minimum depends on the others
	terms    []T // for each coordinate: 1/curvature, the linear penalty's shift, and √curvature
}

// NewDescent returns the descent on k coordinates. [Descent.Set] gives it a problem.
func NewDescent[T vec.Float](k int) *Descent[T] {
	return &Descent[T]{k, make([]T, k*k), make([]T, 3*k)}
}

// Set works out the step of each coordinate. One without curvature will stay as it is.
func (d *Descent[T]) Set(g backend.Mat[float64], linear, ridge []float64) {
	for t := range d.k {
		row, terms, curvature := d.coupling[t*d.k:][:d.k], d.terms[3*t:][:3], g.Row(t)[t]+ridge[t]
		gain := 1 / curvature
		if math.IsInf(float64(T(gain)), 0) {
			clear(row)
			clear(terms)
			row[t] = 1
			continue
		}
		for u, entry := range g.Row(t)[:d.k] {
			row[u] = T(-entry * gain)
		}
		row[t] = 0
		terms[0], terms[1], terms[2] = T(gain), T(-linear[t]*gain), T(math.Sqrt(curvature))
	}
}

// Length returns the root of the curvature in coordinate t: how far a unit step there moves the fit.
func (d *Descent[T]) Length(t int) T { return d.terms[3*t+2] }

// Sweep minimises over each coordinate of the tile w in turn, so many times, given the
// tile b. It returns the sum of the squares of the steps, each times its [Descent.Length].
func (d *Descent[T]) Sweep(w, b []T, times int) (moved float64) {
	for range times {
		moved += float64(simd.Descend(w, b, d.coupling, d.terms, d.k))
	}
	return moved
}
