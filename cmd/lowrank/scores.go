package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	maxPoints      = 100_000 // of a scatter plot; more rows are thinned
	maxNamedPoints = 60
	maxFarPoints   = 10 // that are named among many
	maxClasses     = 24 // more cannot be told apart, so the smallest share a colour
	maxArrows      = 15
)

// drawing is what a fit's flags choose for the figure of its rows.
type drawing struct {
	plane    []int                  // the components, from 1; nil means the first two
	marked   []int                  // rows to name
	loadings *matrix.Dense[float64] // a row for each column, to draw as an arrow; may be nil
}

// drawnComponents returns the one or two components of the figure, from 0.
func (v *view[T]) drawnComponents() (plane []int) {
	for _, c := range v.drawing.plane {
		plane = append(plane, c-1)
	}
	if _, k := v.Dims(); plane == nil {
		return upTo(min(k, 2))
	}
	return plane
}

// points is some rows of a result, on one component or two.
type points struct {
	rows   []int
	xs, ys []float64
	stride int
}

// spread is the running mean and variance of an axis, by Welford's method.
type spread struct{ n, mean, squares float64 }

func (s *spread) add(v float64) {
	step := v - s.mean
	s.n++
	s.mean += step / s.n
	s.squares += step * (v - s.mean)
}

// squared returns the square of v's distance from the mean, in deviations.
func (s *spread) squared(v float64) float64 {
	if v == s.mean {
		return 0
	}
	return (v - s.mean) * (v - s.mean) * s.n / s.squares
}

// farLimit is the squared distance that one of n normal points in the plane passes in one sample of 100.
func farLimit(n int) float64 { return 2 * math.Log(100*float64(n)) }

// collectPoints keeps one row from each run of them, so that at most maxPoints are left. It
// is the run's first, unless another is marked or lies far from the rows before it.
func collectPoints[T matrix.Float](ctx context.Context, z matrix.Source[T], plane, marked []int) (p points, err error) {
	rows, k := z.Dims()
	p.stride = (rows + maxPoints - 1) / maxPoints
	var across, up spread
	var farthest float64
	row, limit := make([]T, k), farLimit(rows)
	err = z.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		for i := first; i < first+n; i++ {
			block.CopyRow(row, i-first)
			x, y := float64(row[plane[0]]), float64(row[plane[len(plane)-1]])
			distance := across.squared(x) + up.squared(y)
			if slices.Contains(marked, i) {
				distance = math.Inf(1)
			} else if !(distance <= math.MaxFloat64) {
				distance = math.MaxFloat64
			}
			switch last := len(p.rows) - 1; {
			case i%p.stride == 0:
				p.rows, p.xs, p.ys, farthest = append(p.rows, i), append(p.xs, x), append(p.ys, y), max(distance, limit)
			case distance > farthest:
				p.rows[last], p.xs[last], p.ys[last], farthest = i, x, y, distance
			}
			across.add(x)
			up.add(y)
		}
		return nil
	})
	return p, err
}

// far returns the points that lie farthest from the rest, if any do.
func (p points) far(axes int) []int {
	squares := make([]float64, len(p.rows))
	for _, values := range [][]float64{p.xs, p.ys}[:axes] {
		mean, deviation := stat.MeanStdDev(values, nil)
		for i, v := range values {
			if score := (v - mean) / deviation; deviation > 0 {
				squares[i] += score * score
			}
		}
	}
	limit := farLimit(len(p.rows) * p.stride)
	return slices.DeleteFunc(largest(squares, maxFarPoints), func(i int) bool { return !(squares[i] > limit) })
}

// rowName returns a row's id, or else its place in the file.
func (in *input) rowName(row int) string {
	switch {
	case in.names.IDs != nil:
		return in.names.IDs[row]
	case strings.HasPrefix(in.name, "@"): // a built-in set has no lines
		return "row " + strconv.Itoa(row+1)
	}
	return in.file.RowPlace(row)
}

// scores draws the rows in the plane of two components, or as a histogram along one. shares may be nil.
func (v *view[T]) scores(ctx context.Context, z matrix.Source[T], in *input, axis string, shares []float64) (figure, error) {
	rows, k := z.Dims()
	plane, marked := v.drawnComponents(), v.drawing.marked[:min(len(v.drawing.marked), maxNamedPoints)]
	if c := slices.Max(plane); c >= k {
		return nil, usagef("--plot-components asks for component %d, and the model has %d", c+1, k)
	}
	p, err := collectPoints(ctx, z, plane, marked)
	if err != nil {
		return nil, err
	}
	axisName := func(c int) string {
		if c < len(shares) {
			return fmt.Sprintf("%s %d (%.1f%%)", axis, c+1, 100*shares[c])
		}
		return axis + " " + strconv.Itoa(c+1)
	}
	s := chart.Scatter{Axes: chart.Axes{Title: v.title + " of " + in.title(), XLabel: axisName(plane[0])}, X: p.xs, Y: p.ys, Names: map[int]string{}}
	if p.stride > 1 {
		s.Title += ", one row in " + report.Count(p.stride)
	}
	if in.names.Labels != nil {
		colorByLabel(&s, in, p.rows)
	}
	named := p.far(len(plane))
	for i, row := range p.rows {
		if slices.Contains(marked, row) || in.names.IDs != nil && rows <= maxNamedPoints && len(plane) == 2 && (s.Labels == nil || rows <= maxNamedPoints/2) {
			named = append(named, i)
		}
	}
	for _, i := range named {
		s.Names[i] = in.rowName(p.rows[i])
	}
	switch {
	case len(plane) == 2:
		s.YLabel = axisName(plane[1])
		v.addArrows(&s, plane)
	case s.Shades != nil:
		s.Y, s.YLabel, s.Shades = s.Shades, s.ShadeLabel, nil
	default:
		return chart.Histogram{Axes: s.Axes, X: s.X, Labels: s.Labels, Classes: s.Classes, Names: s.Names}, nil
	}
	return s, nil
}

// colorByLabel gives the points of the given rows their classes, or shades if the labels are measurements.
func colorByLabel(s *chart.Scatter, in *input, rows []int) {
	texts, values, hasFraction := make([]string, len(rows)), make([]float64, 0, len(rows)), false
	for i, row := range rows {
		texts[i] = in.names.Labels[row]
		if v, err := strconv.ParseFloat(texts[i], 64); err == nil && math.Abs(v) < 1e300 {
			values, hasFraction = append(values, v), hasFraction || v != math.Trunc(v)
		}
	}
	classes, codes, err := labels.New(texts)
	if err != nil {
		return
	}
	n := classes.Len()
	if len(values) == len(rows) && (n > maxClasses || n > 5 && (hasFraction || 2*n > len(rows))) {
		s.Shades, s.ShadeLabel = values, in.names.LabelName
		return
	}
	if s.Classes, s.Labels = classes.Names(), codes; n <= maxClasses {
		return
	}
	sizes, places := make([]float64, n), slices.Repeat([]int{maxClasses - 1}, n)
	for _, class := range codes {
		sizes[class]++
	}
	var kept []string
	for place, class := range largest(sizes, maxClasses-1) {
		places[class], kept = place, append(kept, s.Classes[class])
	}
	for i, class := range codes {
		codes[i] = places[class]
	}
	s.Classes = append(kept, report.Count(n-len(kept))+" others")
}

// addArrows makes s a biplot. The longest loadings in the plane are all stretched by one
// factor, to reach about as far as the points do.
func (v *view[T]) addArrows(s *chart.Scatter, plane []int) {
	if v.drawing.loadings == nil {
		return
	}
	xs, ys := v.drawing.loadings.Col(plane[0]), v.drawing.loadings.Col(plane[1])
	lengths := make([]float64, len(xs))
	for j := range lengths {
		lengths[j] = math.Hypot(xs[j], ys[j])
	}
	reach := func(values []float64) float64 { return max(slices.Max(values), -slices.Min(values)) }
	factor := 0.9 * min(reach(s.X)/reach(xs), reach(s.Y)/reach(ys))
	if !(factor <= math.MaxFloat64) { // a component without variance
		factor = 1
	}
	for _, j := range largest(lengths, maxArrows) {
		s.Arrows = append(s.Arrows, chart.Arrow{Name: v.columnName(j), X: factor * xs[j], Y: factor * ys[j]})
	}
	if len(xs) > maxArrows {
		s.Title += fmt.Sprintf(", with %d of %s", maxArrows, report.Of(len(xs), "column"))
	}
}
