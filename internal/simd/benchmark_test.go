package simd

import (
	"fmt"
	"slices"
	"testing"
)

// workload is one call that stays in the L1 cache, and its multiply-adds or elements.
type workload struct {
	name string
	work int
	run  func()
}

// workloads returns the hot loops at a size that is in proportion to scale.
func workloads[T Float](scale int) []workload {
	lanes, line, n, depth := Lanes[T](), PanelWidth[T](), 256*scale, 32*scale
	filled := func() []T { return slices.Repeat([]T{0.5}, 8192) }
	x, y, z, wide := filled(), filled(), filled(), make([]float64, 4096)
	tile := func(name string, p Pairing, rows, width int) workload {
		b := Block[T]{Pairing: p, Rows: rows, Depth: depth, Width: width, Panels: 1, A: x, ARow: depth, ACol: 1, B: Strided[T]{y, width}}
		return workload{name, rows * width * depth, func() { b.Into(Strided[T]{z, width}, Strided[T]{}, 1) }}
	}
	sparse := Rows[T]{[]int64{0, int64(depth)}, make([]uint32, depth), x}
	for e := range sparse.Indices {
		sparse.Indices[e] = uint32(e)
	}
	all := []workload{
		tile("product_6x2", Product, 6, line),
		tile("product_4x3", Product, 4, 3*lanes),
		tile("squared_differences", SquaredDifference, 6, line),
		tile("absolute_differences", AbsoluteDifference, 6, line),
		{"gather_one_line", depth * line, func() { Gather(z, line, sparse, y, line, line) }},
		{"gather_four_lines", depth * 4 * line, func() { Gather(z, 4*line, sparse, y, 4*line, 4*line) }},
		{"scatter_one_line", depth * line, func() { Scatter(z, line, sparse, y, line, line) }},
		{"scatter_four_lines", depth * 4 * line, func() { Scatter(z, 4*line, sparse, y, 4*line, 4*line) }},
		{"distance_of_two_rows", n, func() { Along(SquaredDifference, z[:1], x, 0, y, 0, n) }},
		{"dot", n, func() { z[0] = Dot(x[:n], y) }},
		{"axpy", n, func() { Axpy(z, 0, x[:n]) }},
		{"expand", n, func() { copy(z[:n], x); Expand(z[:n], x, y, 3, 0, false) }},
		{"expand_and_root", n, func() { copy(z[:n], x); Expand(z[:n], x, y, 3, 0, true) }},
		{"first_within", n, func() { FirstWithin(x[:n], 0) }},
		{"exp", n, func() { Decay(z[:n], 1) }},
		{"moments", 16 * depth, func() { Deviations(wide, wide[512:], wide[1024:], wide[2048:][:depth], x, depth, 16) }},
		{"tridiagonal_reduction", lanes * n, func() { Downdate(Strided[T]{z, n}, lanes, x, x, x, y[:n]) }},
	}
	if Single[T]() {
		codes, query, floats := make([]int8, 8*n), make([]int16, n), As[float32](x)
		return append(all, tile("short_products", ShortProduct, 6, line),
			workload{"byte_products", 8 * n, func() { ByteProducts(As[float32](z)[:8], floats, codes, n, query, 1, 0) }},
			workload{"first_candidate", n, func() { FirstCandidate(floats[:n], floats, 1, 1, 0, 0) }})
	}
	return append(all,
		workload{"rotations", 32 * depth, func() { RotateRows(Strided[float64]{wide, 32}, 32, As[float64](x)[:2*depth]) }},
		workload{"bisection", Shifts * depth, func() { CountBelow((*[Shifts]float64)(wide), As[float64](x)[:depth], As[float64](x)) }})
}

// traceMark shows scripts/model_neon.py where a call starts and ends.
//
//go:noinline
func traceMark() {}

func BenchmarkKernels(b *testing.B) {
	for scale := 1; scale <= 2; scale++ {
		for precision, all := range [][]workload{workloads[float32](scale), workloads[float64](scale)} {
			for _, w := range all {
				b.Run(fmt.Sprintf("%s/float%d/%d", w.name, 32<<precision, scale), func(b *testing.B) {
					for b.Loop() {
						traceMark()
						w.run()
						traceMark()
					}
					b.ReportMetric(float64(w.work), "work/op")
				})
			}
		}
	}
}
