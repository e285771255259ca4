package backend_test

import (
	"fmt"
	"testing"

	"github.com/lowrank-go/lowrank/internal/backend"
)

// BenchmarkRoutes times products on one thread by the routes of each kind of CPU, to set the table that chooses them.
func BenchmarkRoutes(b *testing.B) {
	b.Run("float32", benchmarkRoutes[float32])
	b.Run("float64", benchmarkRoutes[float64])
}

func benchmarkRoutes[T backend.Float](b *testing.B) {
	defer backend.Force(backend.Force(backend.KernelsOnly))
	for _, s := range []struct {
		op                string
		rows, depth, cols int
	}{
		{"AB", 1000, 1000, 1000}, {"AᵀB", 1000, 1000, 1000}, {"ABᵀ", 1000, 1000, 1000}, {"AB", 100, 100, 100}, {"AB", 24, 24, 24},
		{"AB", 10000, 784, 50}, {"AB", 10000, 784, 10}, {"AB", 10000, 50, 784}, {"AB", 50000, 110, 110}, {"AB", 50000, 200, 16},
		{"AᵀB", 784, 10000, 60}, {"AᵀB", 110, 50000, 110}, {"AᵀB", 200, 50000, 16}, {"ABᵀ", 1000, 64, 1000},
	} {
		transA, transB := s.op == "AᵀB", s.op == "ABᵀ"
		operand := func(transposed bool, rows, cols int) backend.Mat[T] {
			if transposed {
				rows, cols = cols, rows
			}
			m := backend.NewMat[T](rows, cols)
			for i := range m.Data {
				m.Data[i] = T(i%7) / 7
			}
			return m
		}
		left, right, c := operand(transA, s.rows, s.depth), operand(transB, s.depth, s.cols), operand(false, s.rows, s.cols)
		for kind, name := range []string{backend.KernelsOnly: "tiles", backend.WideKernels: "wide", backend.LibraryOnly: "library"} {
			if name == "" {
				continue
			}
			b.Run(fmt.Sprintf("%s,%d×%d×%d/%s", s.op, s.rows, s.depth, s.cols, name), func(b *testing.B) {
				backend.Force(backend.CPU(kind))
				for b.Loop() {
					backend.Gemm(transA, transB, 1, left, right, 0, c)
				}
				b.ReportMetric(2*float64(b.N*s.rows*s.depth*s.cols)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
