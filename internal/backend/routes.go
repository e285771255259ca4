package backend

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/simd"
)

// CPU is how the kernels of package simd compare with OpenBLAS's on a processor.
type CPU int32

// The kinds of CPU.
const (
	KernelsOnly  CPU = iota // OpenBLAS is not linked, does not know the CPU, or takes one caller
	WideKernels             // package simd has tiles for AVX-512
	SameVectors             // both have AVX2, or both NEON
	WiderLibrary            // OpenBLAS has SVE, or an AVX-512 that those tiles do not suit
	LibraryOnly             // package simd has only its portable loops
)

// ownKernelsUpTo decides, for every dense product in the module, between the tile kernel
// and OpenBLAS. OpenBLAS packs both operands, which a narrow or shallow product does not repay.
var ownKernelsUpTo = [...]struct {
	side       int // the lesser of B's rows and columns
	transposed int // B's columns, in vectors, if A is transposed
}{
	KernelsOnly:  {math.MaxInt, math.MaxInt},
	WideKernels:  {math.MaxInt, math.MaxInt},
	SameVectors:  {512, 16},
	WiderLibrary: {32, 4},
	LibraryOnly:  {0, 0},
}

// UsesLibrary reports whether a product with a depth × width B goes to OpenBLAS.
func UsesLibrary[T Float](transA bool, depth, width int) bool {
	limit := ownKernelsUpTo[cpu.Load()]
	if transA {
		return simd.Padded[T](width)/simd.Lanes[T]() > limit.transposed
	}
	return min(depth, width) > limit.side
}

var cpu atomic.Int32

func init() {
	switch {
	case simd.UseWide(true):
		Force(WideKernels)
	case !oneCaller || !simd.Accelerated: // products would queue for a library that takes one caller
		Force(classify(Core(), simd.Accelerated))
	}
}

// classify takes OpenBLAS's name for the CPU, which is empty if it is not linked.
func classify(core string, accelerated bool) CPU {
	switch core = strings.ToLower(core); {
	case core == "" || core == "prescott" && accelerated: // its slowest kernels, which it falls back on
		return KernelsOnly
	case !accelerated:
		return LibraryOnly
	case slices.Contains([]string{"skylakex", "cooperlake", "sapphirerapids", "neoversev1", "a64fx", "armv8sve"}, core):
		return WiderLibrary
	}
	return SameVectors
}

// Force lets a test take the routes of another kind of CPU, and returns the kind before.
// In a build without OpenBLAS, gonum's BLAS stands in for it, and without AVX-512 the usual
// tiles for the wide ones. An [Affine] from before must not be used after.
func Force(kind CPU) CPU {
	simd.UseWide(kind == WideKernels)
	return CPU(cpu.Swap(int32(kind)))
}

// route is a way to compute a product.
type route int

const (
	byDots    route = iota // a matrix times a vector: a dot product for each row
	byRowSums              // a vector times a matrix: a weighted sum of its rows
	flipped                // a few rows times Bᵀ: as B·Aᵀ, which reads B in place
	byTiles
	byLibrary
)

// fewRows is how many rows of A do not repay packing a transposed B.
const fewRows = 16

// route chooses how to compute p, which is not empty.
func (p *product[T]) route() route {
	column := p.c.Cols == 1 && p.c.Stride == 1 && (p.transB || p.b.Stride == 1) && p.a.Cols >= 2*simd.PanelWidth[T]()
	switch {
	case column && !p.transA:
		return byDots
	case column, p.c.Rows == 1 && !p.transA && !p.transB:
		return byRowSums
	case p.c.Rows <= fewRows && p.c.Cols > 8*fewRows && !p.transA && p.transB && p.beta == 0:
		return flipped
	case UsesLibrary[T](p.transA, p.depth, p.c.Cols):
		return byLibrary
	}
	return byTiles
}
