package files

import (
	"math"
	"slices"
)

// placedNumber is a cell of a column of numbers.
type placedNumber struct {
	column int
	value  float64
}

// roughValue reads a number before the table's decimal mark is known.
func roughValue(cell []byte) float64 {
	value, ok := parseFloat[float64](cell, '.')
	if !ok {
		value, _ = parseFloat[float64](cell, ',')
	}
	return value
}

// readNumbers tells whether a record's numbers name the columns, as years, wavelengths
// and pandas' 0, 1, 2, … do. They may if they follow a pattern that the rows below do
// not. labelled says that the record also has a word, or a blank above the rows' names.
func (s *sample) readNumbers(top []placedNumber, below []record, labelled bool) reading {
	if !isOrdered(top) && !areCodes(top) {
		return asData
	}
	rows := make([][]placedNumber, len(below))
	for i, r := range below {
		_, rows[i] = s.tally(r)
	}
	n, apart := len(top), standsApart(top, rows, s.width)
	alone := func(pattern func([]placedNumber) bool) bool {
		return pattern(top) && !slices.ContainsFunc(rows, pattern)
	}
	switch {
	case top[0].value == 0 && top[n-1].value == float64(n-1) && (n < 3 || isEvenlySpaced(top)):
		return readCount(top, rows, labelled)
	case areYears(top) && n > 1 && labelled && (apart || alone(isEvenlySpaced)):
		return asHeader
	case areYears(top) && (apart && (n > 1 || len(rows) > 2) || n == 2 && math.Abs(top[0].value-top[1].value) == 1 && alone(areYears)),
		alone(isEvenlySpaced) && (areYears(top) || n >= 6),
		isEvenlySpaced(top) && apart && len(rows) > 1 && (labelled || alone(isEvenlySpaced)),
		areCodes(top) && apart && (labelled && n >= 2 && n*len(rows) >= 6 || n >= 3 && len(rows) >= 5),
		n >= 3 && alone(isOrdered) && (n >= 10 || apart && len(rows) >= 5):
		return asEither
	}
	return asData
}

// readCount is readNumbers for 0, 1, 2, …, the names that pandas gives by default.
func readCount(top []placedNumber, rows [][]placedNumber, labelled bool) reading {
	n := len(top)
	fractions := !slices.ContainsFunc(rows, func(row []placedNumber) bool { return !slices.ContainsFunc(row, placedNumber.isFraction) })
	countsOn := len(rows[0]) == n && rows[0][0].value == float64(n) && rows[0][n-1].value == float64(2*n-1)
	mirrored := len(rows) == n-1 && len(rows[n-2]) > 0 && rows[n-2][0].value == float64(n-1) // as a matrix of distances is
	switch {
	case n == 1 && (labelled || !fractions), countsOn, mirrored, slices.ContainsFunc(rows, func(row []placedNumber) bool { return slices.Equal(row, top) }):
		return asData
	case n >= 10, fractions && (n > 2 || labelled):
		return asHeader
	case len(rows) < 2, n == 2 && labelled:
		return asData
	}
	return asEither
}

func (p placedNumber) isFraction() bool { return p.value != math.Trunc(p.value) }

// isOrdered reports whether the numbers only rise or only fall.
func isOrdered(row []placedNumber) bool {
	for j := 1; j < len(row); j++ {
		if (row[j].value-row[j-1].value)*(row[1].value-row[0].value) <= 0 {
			return false
		}
	}
	return true
}

// isEvenlySpaced reports whether three or more numbers go in equal steps.
func isEvenlySpaced(row []placedNumber) bool {
	for j := 2; j < len(row); j++ {
		if step := row[1].value - row[0].value; !(math.Abs(row[j].value-row[j-1].value-step) < 1e-6*math.Abs(step)) {
			return false
		}
	}
	return len(row) > 2
}

// areCodes reports whether the numbers are whole and all differ, as those of items or days do.
func areCodes(row []placedNumber) bool {
	seen := map[float64]bool{}
	for _, p := range row {
		if p.value < 0 || p.isFraction() || seen[p.value] {
			return false
		}
		seen[p.value] = true
	}
	return len(row) > 0
}

func areYears(row []placedNumber) bool {
	return !slices.ContainsFunc(row, func(p placedNumber) bool { return p.value < 1800 || p.value > 2100 }) && areCodes(row)
}

// standsApart reports whether most of the numbers are unlike their columns: farther
// from a column's range than that is wide, or whole above fractions alone.
func standsApart(top []placedNumber, rows [][]placedNumber, width int) bool {
	columns, apart := make([][]float64, width), 0
	for _, row := range rows {
		for _, p := range row {
			columns[p.column] = append(columns[p.column], p.value)
		}
	}
	for _, p := range top {
		if column := columns[p.column]; len(column) > 0 {
			lo, hi := slices.Min(column), slices.Max(column)
			margin := hi - lo
			if len(column) < 3 { // too few to show a spread
				margin = max(margin, math.Abs(hi)/2)
			}
			anyWhole := slices.ContainsFunc(column, func(v float64) bool { return v == math.Trunc(v) })
			if p.value < lo-margin || p.value > hi+margin || len(column) > 2 && !anyWhole && !p.isFraction() {
				apart++
			}
		}
	}
	return 2*apart > len(top)
}
