// Package vec is arithmetic on vectors of any length, as in level 1 of BLAS.
// It runs on the calling goroutine, and panics on a slice that is too short.
package vec

import "github.com/lowrank-go/lowrank/internal/simd"

// Float is the element type of every vector.
type Float = simd.Float

// Single reports whether T is float32. It costs nothing at run time.
func Single[T Float]() bool { return simd.Single[T]() }

// Dot returns Σ x[i]·y[i] over the length of x. It sums pairwise, so its error grows only as the logarithm of that length.
func Dot[T Float](x, y []T) T { return simd.Dot(x, y) }

// Axpy adds alpha·x to y, over the length of x.
func Axpy[T Float](y []T, alpha T, x []T) { simd.Axpy(y, alpha, x) }

// Scale sets y to alpha·x, over the length of x. They may be the same slice.
func Scale[T Float](y []T, alpha T, x []T) { simd.Scale(y, alpha, x) }

// Multiply sets y[i] to y[i]·x[i], over the length of x.
func Multiply[T Float](y, x []T) { simd.Multiply(y, x) }

// MaxAbs returns the largest magnitude in x, or NaN if x holds NaN or an infinity.
func MaxAbs[T Float](x []T) T { return simd.MaxAbs(x) }

// Convert copies x into y, in y's precision.
func Convert[U, T Float](y []U, x []T) { simd.Convert(y, x) }

// Extend widens each interval from low[i] to high[i] to hold x[i], which is not NaN.
func Extend[T Float](low, high, x []T) { simd.Extend(low, high, x) }
