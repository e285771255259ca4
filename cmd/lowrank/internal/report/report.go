// Package report collects what a command found, and prints it either as one JSON
// object or as a summary for people.
package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
)

// Report is a headline, some facts, and a table with a row for each component.
type Report struct {
	Object          // what JSON shows
	Headline string // the first line of the summary
	FromZero bool   // number the components from 0, as labels are
	// Rows, if set, is a table in place of the components'. Its last column holds words.
	Rows [][]string
	// Lines, if set, follow the facts in place of any table.
	Lines []string

	facts    [][]string
	numbers  []column
	words    []column
	appendix string
}

type column struct {
	heading string
	cell    func(row int) string
	rows    int
}

// Fact adds a line to the summary.
func (r *Report) Fact(name, format string, args ...any) {
	r.facts = append(r.facts, []string{name, fmt.Sprintf(format, args...)})
}

// Numbers adds a column to the table, unless there are no values.
func (r *Report) Numbers(heading string, values []float64) {
	if len(values) == 0 {
		return
	}
	r.numbers = append(r.numbers, column{heading, func(i int) string { return Number(values[i]) }, len(values)})
}

// Shares adds to the table a column of percentages, and one of their running sum.
func (r *Report) Shares(heading string, shares []float64) {
	sums, sum := make([]float64, len(shares)), 0.0
	for i, share := range shares {
		sum += share
		sums[i] = sum
	}
	r.numbers = append(r.numbers,
		column{heading, func(i int) string { return Percent(shares[i]) }, len(shares)},
		column{"cumulative", func(i int) string { return Percent(sums[i]) }, len(shares)})
}

// Words adds a column to the table that has a list in each row. It shows as much
// of each list as fits beside the numbers.
func (r *Report) Words(heading string, lists [][]string) {
	cell := func(i int) string { return Join(lists[i], max(40, 94-12*len(r.numbers))) }
	r.words = append(r.words, column{heading, cell, len(lists)})
}

// Append adds a table to the end of the summary. Its first columns hold so many numbers.
func (r *Report) Append(heading string, rows [][]string, numbers int) {
	r.appendix += "\n" + heading + ":\n" + terminal.Table(rows, numbers)
}

// Summary returns the text for people, with at most maxRows rows of the table.
func (r *Report) Summary(maxRows int) string { return r.body(maxRows) + r.appendix }

func (r *Report) body(maxRows int) string {
	var b strings.Builder
	b.WriteString(terminal.Clean(r.Headline) + "\n" + terminal.Table(r.facts, 0))
	if r.Lines != nil {
		for _, line := range r.Lines {
			b.WriteString("\n" + terminal.Clean(line))
		}
		return b.String() + "\n"
	}
	if r.Rows != nil {
		return b.String() + "\n" + terminal.Table(r.Rows, len(r.Rows[0])-1)
	}
	columns := slices.Concat(r.numbers, r.words)
	if len(columns) == 0 {
		return b.String()
	}
	rows := columns[0].rows
	table := [][]string{{"#"}}
	for i := range min(rows, maxRows) {
		if !r.FromZero {
			i++
		}
		table = append(table, []string{strconv.Itoa(i)})
	}
	for _, c := range columns {
		table[0] = append(table[0], c.heading)
		for i := range table[1:] {
			cell := ""
			if i < c.rows {
				cell = c.cell(i)
			}
			table[i+1] = append(table[i+1], cell)
		}
	}
	b.WriteString("\n" + terminal.Table(table, 1+len(r.numbers)))
	if rows > maxRows {
		fmt.Fprintf(&b, "and %s more, which --json and \"lowrank inspect\" list\n", Count(rows-maxRows))
	}
	return b.String()
}

// Join lists the first words that fit in width characters, and always one. An
// ellipsis stands for the rest.
func Join(words []string, width int) string {
	n, used := 0, -2
	for n < len(words) {
		if used += len([]rune(words[n])) + 2; n > 0 && used > width {
			break
		}
		n++
	}
	if n < len(words) {
		return strings.Join(words[:n], ", ") + ", …"
	}
	return strings.Join(words, ", ")
}

// Number writes v to six digits.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }

// Percent writes a share as a percentage.
func Percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// Count writes n, which is not negative, with commas between the thousands.
func Count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

// Of writes a count and its noun, such as "1 row" or "1,024 rows".
func Of(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}
