package sparse

import (
	"fmt"
	"slices"
)

// Format prints the shape and then a line for each stored entry, or for the first and last
// ten of more than twenty. It takes the verbs, width and precision of a float, such as %.3f.
func (m *CSR[T]) Format(state fmt.State, verb rune) {
	const shown = 10
	m = orEmpty(m)
	if verb == 's' {
		verb = 'v'
	}
	line := "\n  (%d, %d)  " + fmt.FormatString(state, verb)
	text := fmt.Appendf(nil, "%d×%d sparse matrix, %d stored", m.Rows(), m.cols, m.NNZ())
	for e := 0; e < m.NNZ(); e++ {
		if e == shown && m.NNZ() > 2*shown {
			text, e = append(text, "\n  ..."...), m.NNZ()-shown
		}
		at := m.offsets[0] + int64(e)
		next, _ := slices.BinarySearch(m.offsets, at+1)
		text = fmt.Appendf(text, line, next-1, m.indices[at], m.values[at])
	}
	_, _ = state.Write(text) // a Formatter has no way to report an error
}

// String returns what [CSR.Format] prints for %v.
func (m *CSR[T]) String() string { return fmt.Sprint(m) }
