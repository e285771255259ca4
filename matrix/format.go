package matrix

import (
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/vec"
)

// Format prints the matrix in aligned columns, or the corners of one with more than
// ten rows or columns. It takes the verbs, width and precision of a float, such as %.3f.
func (m *Dense[T]) Format(state fmt.State, verb rune) {
	const shown = 5
	rows, cols := m.Dims()
	if rows == 0 || cols == 0 {
		_, _ = fmt.Fprintf(state, "%d×%d matrix", rows, cols) // a Formatter has no way to report an error
		return
	}
	options := []mat.FormatOption{mat.Squeeze()}
	if max(rows, cols) > 2*shown {
		options = append(options, mat.Excerpt(shown))
	}
	if verb == 's' {
		verb = 'v'
	}
	mat.Formatted(printed[T]{m}, options...).Format(state, verb)
}

// String returns what [Dense.Format] prints for %v.
func (m *Dense[T]) String() string { return fmt.Sprint(m) }

// printed widens each entry as it is read, so that a float32 0.1 prints as 0.1.
type printed[T Float] struct{ *Dense[T] }

func (p printed[T]) At(i, j int) float64 {
	v := float64(p.Dense.At(i, j))
	if vec.Single[T]() {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64) // it reads all that FormatFloat writes
	}
	return v
}
