package files

import (
	"fmt"
	"sort"
)

// mark says on which line of a CSV file a row starts.
type mark struct{ row, line int }

// mark notes the lines of the rows from first on.
func (l *layout) mark(first int, lines []int) {
	for i, line := range lines {
		if n := len(l.marks); n == 0 || line-l.marks[n-1].line != first+i-l.marks[n-1].row {
			l.marks = append(l.marks, mark{first + i, line})
		}
	}
}

// Place tells a user where an entry of the matrix that was read lies in the input,
// as in `line 7, column 3 ("ash")`. row and col count from 0, as in a matrix.CellError.
func (in *Input) Place(row, col int) string {
	if l := in.layout; l != nil && len(l.marks) > 0 && row >= 0 && col >= 0 && col < len(l.features) {
		m := l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].row > row })-1]
		return fmt.Sprintf("line %d, %s", m.line+row-m.row, l.title(l.features[col]))
	}
	if in.arrays != nil {
		return fmt.Sprintf("index [%d, %d]", row, col)
	}
	return fmt.Sprintf("row %d, column %d", row+1, col+1)
}
