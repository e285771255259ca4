// Package moments finds the mean and the standard deviation of every column in
// one pass, in float64, at any offset and scale.
//
// Runs of rows are summed about a nearby origin and then merged. A mean is kept
// in two parts, so that merging loses nothing far from zero, and a deviation is
// kept in place of its square, which could overflow.
//
// Reference: Chan, Golub and LeVeque, The American Statistician 37(3), 1983.
package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// Squares between these bounds can be summed with neither overflow nor underflow.
const (
	smallSquare = 0x1p-900
	largeSquare = 0x1p900
)

// Column describes the values of one column. The zero value describes none.
type Column struct {
	Count float64
	Mean  float64
	Low   float64 // the true mean less Mean
	Dev   float64 // the standard deviation, with divisor Count
}

// about returns the column whose mean is origin + offset.
func about(count, origin, offset, dev float64) Column {
	mean := origin + offset
	part := mean - origin
	return Column{count, mean, (origin - (mean - part)) + (offset - part), dev}
}

// Gap returns o's mean less c's.
func (c Column) Gap(o Column) float64 { return (o.Mean - c.Mean) + (o.Low - c.Low) }

// Merge returns the description of the values of both.
func (c Column) Merge(o Column) Column {
	if c.Count < o.Count {
		c, o = o, c
	}
	if o.Count == 0 {
		return c
	}
	count, gap := c.Count+o.Count, c.Gap(o)
	p, q := c.Count/count, o.Count/count
	variance := p*c.Dev*c.Dev + q*o.Dev*o.Dev + p*q*gap*gap
	dev := math.Sqrt(variance)
	if !(smallSquare < variance && variance < largeSquare) {
		dev = math.Hypot(math.Hypot(math.Sqrt(p)*c.Dev, math.Sqrt(q)*o.Dev), math.Sqrt(p*q)*gap)
	}
	return about(count, c.Mean, c.Low+q*gap, dev)
}

// Constant reports whether a column of type T varies by no more than rounding.
func Constant[T matrix.Float](c Column) bool { return c.within(linalg.Epsilon[T]()) }

func (c *Column) within(epsilon float64) bool { return c.Dev <= epsilon*math.Abs(c.Mean)+0x1p-1022 }

// far is the ratio of means to deviations from which rows are centred before they are multiplied.
const far = 16

// Cancels reports whether centring after a product would cancel digits, for rows
// with these means and this total deviation.
func Cancels(means []float64, total float64) bool { return floats.Norm(means, 2) > far*total }

// Far reports whether the column is to blame if the rows' mean [Cancels]. Such a
// column is nearly full, so sparse rows gain few entries when it is centred.
func (c Column) Far() bool { return math.Abs(c.Mean) > far/2*c.Dev }

// Stats describes the columns of some rows.
type Stats struct {
	Rows    int
	Columns []Column
}

// New returns the statistics of no rows.
func New(cols int) *Stats { return &Stats{Columns: memory.Make[Column](cols)} }

// Merge adds the rows that o describes, which must be of the same width.
func (s *Stats) Merge(o *Stats) {
	s.Rows += o.Rows
	for j, c := range o.Columns {
		s.Columns[j] = s.Columns[j].Merge(c)
	}
}

// Means returns the mean of each column.
func (s *Stats) Means() []float64 {
	means := memory.Make[float64](len(s.Columns))
	for j := range means {
		means[j] = s.Columns[j].Mean
	}
	return means
}

// Devs returns the standard deviation of each column, with divisor n.
func (s *Stats) Devs() []float64 {
	devs := memory.Make[float64](len(s.Columns))
	for j := range devs {
		devs[j] = s.Columns[j].Dev
	}
	return devs
}

// TotalDev returns the root of the sum of the columns' variances, with divisor n.
func (s *Stats) TotalDev() float64 { return floats.Norm(s.Devs(), 2) }

// Divisors returns what standardises each column of type T: its deviation, or 1 if it is [Constant].
func Divisors[T matrix.Float](s *Stats) []float64 {
	divisors, epsilon := s.Devs(), linalg.Epsilon[T]()
	for j := range divisors {
		choice := 0 // not a branch, which the empty columns of sparse data would defeat
		if s.Columns[j].within(epsilon) {
			choice = 1
		}
		divisors[j] = [2]float64{divisors[j], 1}[choice]
	}
	return divisors
}

// Reciprocals returns 1/x for each x, and 0 for 0.
func Reciprocals(x []float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		if v != 0 {
			y[i] = 1 / v
		}
	}
	return y
}

// Roots returns the square root of each x.
func Roots(x []float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = math.Sqrt(v)
	}
	return y
}

// Clone returns a copy.
func (s *Stats) Clone() *Stats { return &Stats{s.Rows, slices.Clone(s.Columns)} }
