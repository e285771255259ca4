package linear

import (
	"math"

	"github.com/lowrank-go/lowrank/native/simd"
)

// twofold is a sum carried to twice float64's precision (Ogita, Rump and Oishi,
// "Accurate sum and dot product", 2005).
type twofold struct{ high, low float64 }

func (s *twofold) addProduct(a, b float64) {
	product := float64(a * b) // the conversion keeps it from being fused into the sum
	sum := s.high + product
	taken := sum - s.high
	s.low += (s.high - (sum - taken)) + (product - taken) + math.FMA(a, b, -product)
	s.high = sum
}

func (m *Map[T]) sumOffsetExactly() {
	m.exactOffset = make([]twofold, m.weights.Cols())
	for j, mu := range m.mean {
		for c, weight := range m.weights.Row(j) {
			m.exactOffset[c].addProduct(-mu, float64(weight))
		}
	}
}

// finishSparse turns x·W into the scores of the sparse row x. Taking mean·W away
// cancels if a column lies far from zero, and then the row is summed again exactly.
func (m *Map[T]) finishSparse(z []T, indices []uint32, values []T) {
	simd.Axpy(z, -1, m.offset)
	if m.mean != nil && float64(simd.MaxAbs(z)) < m.cancelsBelow {
		m.findExact.Do(m.sumOffsetExactly)
		for c, sum := range m.exactOffset {
			for e, j := range indices {
				sum.addProduct(float64(values[e]), float64(m.weights.At(int(j), c)))
			}
			z[c] = T(sum.high + sum.low)
		}
	}
	simd.Multiply(z, m.factors)
}
