// Package simd holds the inner loops, in AVX2 and NEON assembly and in portable Go.
//
// Each exported function runs the assembly on arm64, and on amd64 with AVX2 and FMA.
// Elsewhere, or under the noasm build tag, it runs its portable twin. The twins are
// built everywhere, define the results, and are tested against the assembly, which the
// program in gen writes from one description of each kernel. [Block] also has tiles for
// AVX-512, which [UseWide] turns on.
//
// These are building blocks for this module, not a stable interface: they run on
// the calling goroutine, and panic on a slice that is too short.
package simd

//go:generate go run -C gen .

import "unsafe"

// Float is the element type of every matrix.
type Float interface{ float32 | float64 }

// Kernels names the kernels in use: "avx2", "neon" or "portable".
func Kernels() string {
	if Accelerated {
		return instructionSet
	}
	return "portable"
}

// Single reports whether T is float32. It costs nothing at run time.
func Single[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// Lanes returns the number of elements in one vector, which on NEON is two registers.
func Lanes[T Float]() int { return 32 / int(unsafe.Sizeof(T(0))) }

// As gives a slice its concrete type. U must be the type that T stands for.
func As[U, T Float](x []T) []U { return *(*[]U)(unsafe.Pointer(&x)) }

// Padded rounds a number of elements up to whole vectors.
func Padded[T Float](n int) int { return (n + Lanes[T]() - 1) &^ (Lanes[T]() - 1) }

// whole returns how many of n elements the assembly takes, in whole vectors.
func whole[T Float](n int) int {
	if !Accelerated {
		return 0
	}
	return n &^ (Lanes[T]() - 1)
}

// Reinterpret views scratch memory as elements of type T, so that one pool can
// serve both precisions.
func Reinterpret[T Float](x []float64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*Lanes[T]()/Lanes[float64]())
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func asInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Strided is rows of a matrix that start Stride elements apart.
type Strided[T Float] struct {
	Data   []T
	Stride int
}

// from returns the rows that start at element (i, j), or none of an empty matrix.
func (s Strided[T]) from(i, j int) Strided[T] {
	if s.Data == nil {
		return s
	}
	return Strided[T]{s.Data[i*s.Stride+j:], s.Stride}
}
