package files

import (
	"fmt"
	"sort"
)

// lineMark says on which line of a table a row starts.
type lineMark struct{ row, line int }

// markLines notes the lines of the rows from first on.
func (l *layout) markLines(first int, lines []int) {
	for i, line := range lines {
		if n := len(l.lineMarks); n == 0 || line-l.lineMarks[n-1].line != first+i-l.lineMarks[n-1].row {
			l.lineMarks = append(l.lineMarks, lineMark{first + i, line})
		}
	}
}

// beforeOmitting returns the index that a row had before others were left out.
func beforeOmitting(row int, omitted []int) int {
	return row + sort.Search(len(omitted), func(k int) bool { return omitted[k]-k > row })
}

// RowPlace is [Input.Place] for a whole row, as in "line 7".
func (in *Input) RowPlace(row int) string {
	if in.opts.Transpose {
		return fmt.Sprintf("column %d", row+1)
	}
	if row = beforeOmitting(row, in.omitted); in.layout != nil && len(in.layout.lineMarks) > 0 && row >= 0 {
		return fmt.Sprintf("line %d", in.layout.lineOf(row))
	}
	if in.arrays != nil {
		return fmt.Sprintf("index %d", row)
	}
	return fmt.Sprintf("row %d", row+1)
}

func (l *layout) lineOf(row int) int {
	m := l.lineMarks[sort.Search(len(l.lineMarks), func(i int) bool { return l.lineMarks[i].row > row })-1]
	return m.line + row - m.row
}

// Place tells a user where an entry of the matrix that was read lies in the input,
// as in `line 7, column 3 ("ash")`. row and col count from 0, as in a matrix.CellError.
func (in *Input) Place(row, col int) string {
	if n := in.tripletNames; n != nil && row >= 0 && row < len(n.IDs) && col >= 0 && col < len(n.Columns) {
		return fmt.Sprintf("the cell of %s and %s", quote(n.IDs[row]), quote(n.Columns[col]))
	}
	if row = beforeOmitting(row, in.omitted); in.opts.Transpose {
		row, col = beforeOmitting(col, in.omittedFeatures), row
	}
	if l := in.layout; l != nil && len(l.lineMarks) > 0 && row >= 0 && col >= 0 && col < len(l.features) {
		return fmt.Sprintf("line %d, %s", l.lineOf(row), l.title(l.features[col]))
	}
	if in.arrays != nil {
		return fmt.Sprintf("index [%d, %d]", row, col)
	}
	return fmt.Sprintf("row %d, column %d", row+1, col+1)
}
