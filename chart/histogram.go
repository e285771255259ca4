package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Histogram is the distribution of one component. Classes share the bins, and each has
// a translucent fill and an outline, so that none hides another.
type Histogram struct {
	Axes
	X       []float64
	Labels  []int // as in [Scatter]
	Classes []string
	Names   map[int]string // of a few values, by their index, which are marked on the axis
}

func (h Histogram) layout(th *theme) (panel, error) {
	points := Scatter{Axes: h.Axes, X: h.X, Y: make([]float64, len(h.X)), Labels: h.Labels, Classes: h.Classes, Names: h.Names}
	f, err := points.frame(th)
	if err != nil {
		return panel{}, err
	}
	span := rangeOf(h.X, 0)
	if h.XRange != (Range{}) {
		span = h.XRange
	}
	if err := span.check("XRange"); err != nil {
		return panel{}, err
	}
	bins := min(max(int(2*math.Sqrt(float64(len(h.X)))), 8), 80)
	counts, most := make([][]float64, max(1, len(h.Classes))), 1.0
	for class := range counts {
		counts[class] = make([]float64, bins)
	}
	for i, x := range h.X {
		own := counts[0]
		if h.Labels != nil {
			own = counts[h.Labels[i]]
		}
		if span.holds(x) {
			own[min(bins-1, int(float64(bins)*((x-span.Min)/span.length())))]++
		}
	}
	entries := make([]entry, len(counts))
	for class, own := range counts {
		most = max(most, slices.Max(own))
		entries[class].sample = func(c draw.Canvas, at vg.Point) {
			h.shape(c, class, []vg.Point{at.Add(vg.Point{X: -6, Y: -4}), at.Add(vg.Point{X: -6, Y: 4}), at.Add(vg.Point{X: 6, Y: 4}), at.Add(vg.Point{X: 6, Y: -4})})
		}
	}
	for class, name := range h.Classes {
		entries[class].name = name
	}
	f.Axes = h.or(Axes{XLabel: f.XLabel, YLabel: "Rows", XRange: rangeOf([]float64{span.Min, span.Max}, 0.05), YRange: Range{0, 1.05 * most}})
	f.xGrid, f.yTicks, f.key = false, wholeTicks, th.legend(entries[:len(h.Classes)])
	f.paint = func(a area) {
		edge := func(bin int) float64 { return span.Min + span.length()*(float64(bin)/float64(bins)) }
		for class, own := range counts {
			var steps []vg.Point
			for bin, count := range own {
				if count > 0 {
					if steps == nil {
						steps = append(steps, a.clamped(edge(bin), 0))
					}
					steps = append(steps, a.clamped(edge(bin), count), a.clamped(edge(bin+1), count))
				}
				if steps != nil && (bin == bins-1 || own[bin+1] == 0) {
					h.shape(a.Canvas, class, append(steps, a.clamped(edge(bin+1), 0)))
					steps = nil
				}
			}
		}
		th.drawNotes(a, points.notes(a), nil)
	}
	return f.layout(th)
}

// shape fills and outlines a run of bins. Dashes tell the classes apart without colour.
func (h Histogram) shape(c draw.Canvas, class int, corners []vg.Point) {
	style := draw.LineStyle{Color: blue, Width: 1.1, Dashes: [][]vg.Length{nil, {4, 1.5}, {1.2, 1.2}}[class%3]}
	fill := blue
	if h.Labels != nil {
		fill, style.Color = classColor(class), classColor(class)
	}
	fill.A = 0x50
	c.FillPolygon(fill, corners)
	c.StrokeLines(style, corners)
}
