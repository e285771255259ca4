package sparse

import "gonum.org/v1/gonum/mat"

var (
	_ mat.Matrix         = (*CSR[float64])(nil)
	_ mat.NonZeroDoer    = (*CSR[float64])(nil)
	_ mat.RowNonZeroDoer = (*CSR[float64])(nil)
)

// Gonum returns m as a gonum matrix: m itself in float64, and otherwise a copy of its values.
// gonum reads it cell by cell, so use [CSR.Mul] or [Mul] for large products.
func (m *CSR[T]) Gonum() mat.Matrix {
	if same, ok := any(m).(*CSR[float64]); ok {
		return same
	}
	return Convert[float64](m)
}

// T returns the transpose of [CSR.Gonum], as a view. With it a *CSR[float64] is a [mat.Matrix].
func (m *CSR[T]) T() mat.Matrix { return mat.Transpose{Matrix: m.Gonum()} }

// DoNonZero calls visit for each entry that is not 0, row by row.
func (m *CSR[T]) DoNonZero(visit func(i, j int, v T)) {
	rows, _ := m.Dims()
	for i := range rows {
		m.DoRowNonZero(i, visit)
	}
}

// DoRowNonZero calls visit for each entry of row i that is not 0.
func (m *CSR[T]) DoRowNonZero(i int, visit func(i, j int, v T)) {
	indices, values := m.Row(i)
	for e, j := range indices {
		if values[e] != 0 {
			visit(i, int(j), values[e])
		}
	}
}
