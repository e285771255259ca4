package sparse

import (
	bowman "github.com/james-bowman/sparse"

	"github.com/lowrank-go/lowrank/internal/vec"
)

// FromBowman returns a checked copy of any matrix of github.com/james-bowman/sparse.
// Values stored for the same cell are summed.
func FromBowman(m bowman.Sparser) (*CSR[float64], error) {
	rows, cols := m.Dims()
	switch m := m.(type) {
	case *bowman.CSR:
		raw := m.RawMatrix()
		major, err := expand(rows, raw.Indptr, len(raw.Data))
		if err != nil {
			return nil, err
		}
		return FromTriplets(rows, cols, major, raw.Ind, raw.Data)
	case *bowman.CSC:
		raw := m.RawMatrix()
		major, err := expand(cols, raw.Indptr, len(raw.Data))
		if err != nil {
			return nil, err
		}
		return FromTriplets(rows, cols, raw.Ind, major, raw.Data)
	}
	var is, js []int
	var values []float64
	m.DoNonZero(func(i, j int, v float64) { is, js, values = append(is, i), append(js, j), append(values, v) })
	return FromTriplets(rows, cols, is, js, values)
}

// expand turns the offsets of n compressed lines, which that package does not
// check, into the line of each entry.
func expand(n int, offsets []int, entries int) ([]int, error) {
	if len(offsets) != n+1 {
		return nil, malformed("%d offsets for %d rows or columns", len(offsets), n)
	}
	lines := make([]int, 0, entries)
	for i := range n {
		if offsets[i] != len(lines) || offsets[i+1] < offsets[i] || offsets[i+1] > entries {
			return nil, malformed("row or column %d runs from entry %d to %d of %d", i, offsets[i], offsets[i+1], entries)
		}
		for len(lines) < offsets[i+1] {
			lines = append(lines, i)
		}
	}
	return lines, nil
}

// Bowman returns a copy of m as a matrix of github.com/james-bowman/sparse.
func (m *CSR[T]) Bowman() *bowman.CSR {
	offsets, indices, values := m.Raw()
	data := make([]float64, len(values))
	vec.Convert(data, values)
	return bowman.NewCSR(m.Rows(), m.cols, widen(offsets), widen(indices), data)
}

func widen[I int64 | uint32](x []I) []int {
	wide := make([]int, len(x))
	for i, v := range x {
		wide[i] = int(v)
	}
	return wide
}
