package lda

import (
	"math"

	"github.com/lowrank-go/lowrank/matrix"
)

// StandardizedComponents returns [Model.Components] with each column times its standard
// deviation within classes, so that the sizes do not depend on the columns' units. A model
// that does not hold the within-class scatter uses the deviation of the class means.
func (m *Model[T]) StandardizedComponents() *matrix.Dense[T] {
	components := m.Components()
	for j := range components.Cols() {
		deviation := m.deviation(j)
		for c := range components.Rows() {
			components.Set(c, j, T(float64(components.At(c, j))*deviation))
		}
	}
	return components
}

func (m *Model[T]) deviation(j int) (deviation float64) {
	if m.within != nil {
		return m.units[j] * math.Sqrt(m.within.At(j, j))
	}
	mean := 0.0
	for class, prior := range m.priors {
		mean += prior * m.means.At(class, j)
	}
	for class, prior := range m.priors {
		deviation = math.Hypot(deviation, math.Sqrt(prior)*(m.means.At(class, j)-mean))
	}
	return deviation
}
