package linear

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/vec"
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

// cancels takes mean·W from z, and reports whether too few digits are left.
func (m *Map[T]) cancels(z []T) bool {
	if len(z) > 16 {
		vec.Axpy(z, -1, m.offset)
		return float64(vec.MaxAbs(z)) < m.cancelsBelow
	}
	var largest float64
	for c, offset := range m.offset {
		z[c] -= offset
		largest = max(largest, math.Abs(float64(z[c])))
	}
	return largest < m.cancelsBelow
}

// finishSparse turns x·W into the scores of the sparse row x. Taking mean·W away
// cancels if a column lies far from zero, and then the row is summed again exactly.
func (m *Map[T]) finishSparse(z []T, indices []uint32, values []T) {
	if m.mean != nil && m.cancels(z) {
		m.findExact.Do(m.sumOffsetExactly)
		for c, sum := range m.exactOffset {
			for e, j := range indices {
				sum.addProduct(float64(values[e]), float64(m.weights.At(int(j), c)))
			}
			z[c] = T(sum.high + sum.low)
		}
	}
	if m.scale != nil {
		vec.Multiply(z, m.factors)
	}
}
