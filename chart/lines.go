package chart

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Lines is series of values over a common horizontal axis.
type Lines struct {
	Axes
	X      []float64 // nil means 1, 2, 3, …
	Series []Series
}

// Series is one line.
type Series struct {
	Name   string
	Values []float64
}

func (l Lines) layout(th *theme) (panel, error) {
	const maxMarked = 40
	if len(l.Series) == 0 {
		return panel{}, fmt.Errorf("%w: no Series", matrix.ErrEmpty)
	}
	f := frame{xGrid: true, yGrid: true}
	if l.X == nil {
		l.X, f.xTicks = make([]float64, len(l.Series[0].Values)), wholeTicks
		for i := range l.X {
			l.X[i] = float64(i + 1)
		}
	}
	style := func(i int) draw.LineStyle { return draw.LineStyle{Color: classColor(i), Width: 1.5} }
	var all []float64
	var entries []entry
	for i, s := range l.Series {
		if err := checkValues(fmt.Sprintf("Series[%d].Values", i), s.Values, len(l.X)); err != nil {
			return panel{}, err
		}
		all = append(all, s.Values...)
		if s.Name != "" {
			entries = append(entries, entry{s.Name, func(c draw.Canvas, at vg.Point) {
				lineSample(style(i))(c, at)
				classMarker(i).draw(c, classColor(i), at, 2.8)
			}})
		}
	}
	if err := checkValues("X", l.X, len(l.X)); err != nil {
		return panel{}, err
	}
	f.Axes, f.key = l.or(Axes{XRange: rangeOf(l.X, 0.05), YRange: rangeOf(all, 0.05)}), th.legend(entries)
	f.paint = func(a area) {
		for i, s := range l.Series {
			points := make([]vg.Point, len(l.X))
			for j := range points {
				points[j] = a.at(l.X[j], s.Values[j])
				if j%(len(l.X)/maxMarked+1) == 0 && a.Contains(points[j]) {
					classMarker(i).draw(a.Canvas, classColor(i), points[j], 2.8)
				}
			}
			a.StrokeLines(style(i), a.ClipLinesXY(points)...)
		}
	}
	return f.layout(th)
}

// Scree is each component's share of the variance as a bar, and their running sum as a step line.
type Scree struct {
	Axes
	Ratios    []float64
	Threshold float64 // a share to mark with a dashed line; 0 means none
}

func (s Scree) layout(th *theme) (panel, error) {
	if err := cmp.Or(checkValues("Ratios", s.Ratios, len(s.Ratios)), checkValues("Threshold", []float64{s.Threshold}, 1)); err != nil {
		return panel{}, err
	}
	sums := floats.CumSum(make([]float64, len(s.Ratios)), s.Ratios)
	sumStyle := draw.LineStyle{Color: red, Width: 1.5}
	thresholdStyle := draw.LineStyle{Color: ink, Width: 0.8, Dashes: []vg.Length{4, 3}}
	entries := []entry{
		{"Each", func(c draw.Canvas, at vg.Point) { fillRectangle(c, blue, rectangle(at.X-6, at.Y-4, at.X+6, at.Y+4)) }},
		{"Cumulative", lineSample(sumStyle)},
	}
	if s.Threshold != 0 {
		entries = append(entries, entry{fmt.Sprintf("Threshold %.4g", s.Threshold), lineSample(thresholdStyle)})
	}
	f := frame{xTicks: wholeTicks, yGrid: true, key: th.legend(entries)}
	f.Axes = s.or(Axes{
		Title: "Explained variance", XLabel: "Component", YLabel: "Share of the variance",
		XRange: Range{0.4, float64(len(sums)) + 0.6}, YRange: Range{0, 1.05 * cmp.Or(max(slices.Max(sums), s.Threshold, 0), 1)},
	})
	f.paint = func(a area) {
		half := 0.4
		if len(sums) > 100 {
			half = 0.55 // gaps this thin would only make stripes
		}
		var steps []vg.Point
		for i, ratio := range s.Ratios {
			x := float64(i + 1)
			fillRectangle(a.Canvas, blue, vg.Rectangle{Min: a.clamped(x-half, 0), Max: a.clamped(x+half, ratio)})
			steps = append(steps, a.at(x-0.5, sums[i]), a.at(x+0.5, sums[i]))
		}
		a.StrokeLines(sumStyle, a.ClipLinesXY(steps)...)
		if s.Threshold != 0 && a.y.holds(s.Threshold) {
			a.StrokeLines(thresholdStyle, []vg.Point{a.at(a.x.Min, s.Threshold), a.at(a.x.Max, s.Threshold)})
		}
	}
	return f.layout(th)
}
