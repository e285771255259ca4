package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Axes holds the texts and limits of a figure. An empty axis label gets the
// figure's default, and a zero range fits the data.
type Axes struct {
	Title, XLabel, YLabel string
	XRange, YRange        Range
}

// Range is the limits of an axis.
type Range struct{ Min, Max float64 }

// rangeOf returns the range of values, widened on both sides by a share of its length.
func rangeOf(values []float64, share float64) Range {
	lo, hi := slices.Min(values), slices.Max(values)
	room := share * (hi - lo)
	if size := max(-lo, hi); hi-lo <= max(1e-12*size, 1e-300) { // equal but for rounding
		room = max(0.1*size, 0.5)
	}
	return Range{lo - room, hi + room}
}

func (r Range) length() float64 { return r.Max - r.Min }

func (r Range) holds(v float64) bool { return v >= r.Min && v <= r.Max }

func (r Range) check(field string) error {
	if length := r.length(); !(length > max(1e-13*max(-r.Min, r.Max), 1e-301)) || math.IsInf(length, 0) {
		return fmt.Errorf("%w: %s is %g to %g, want a finite range with Min below Max", matrix.ErrConfig, field, r.Min, r.Max)
	}
	return nil
}

// or fills in what a leaves open from defaults.
func (a Axes) or(defaults Axes) Axes {
	return Axes{
		cmp.Or(a.Title, defaults.Title), cmp.Or(a.XLabel, defaults.XLabel), cmp.Or(a.YLabel, defaults.YLabel),
		cmp.Or(a.XRange, defaults.XRange), cmp.Or(a.YRange, defaults.YRange),
	}
}

// area is the part of a canvas that lies within the axes.
type area struct {
	draw.Canvas
	x, y Range
}

func (a area) at(x, y float64) vg.Point {
	return vg.Point{X: a.X((x - a.x.Min) / a.x.length()), Y: a.Y((y - a.y.Min) / a.y.length())}
}

// clamped is at, for the nearest point within the axes.
func (a area) clamped(x, y float64) vg.Point {
	return a.at(min(max(x, a.x.Min), a.x.Max), min(max(y, a.y.Min), a.y.Max))
}

// frame is a pair of axes with something drawn within them, and a key beside them.
type frame struct {
	Axes
	xTicks, yTicks ticker // nil means round numbers
	xGrid, yGrid   bool
	upright        bool      // the labels of the x ticks read upward, as names need
	width, height  vg.Length // 0 means the usual size
	paint          func(area)
	key            panel
}

func (f frame) layout(th *theme) (panel, error) {
	if err := cmp.Or(f.XRange.check("XRange"), f.YRange.check("YRange")); err != nil {
		return panel{}, err
	}
	return panel{cmp.Or(f.width, plotWidth) + f.key.width, cmp.Or(f.height, plotHeight) + titleRoom(f.Title), func(c draw.Canvas) {
		body := draw.Crop(c, 0, -min(f.key.width, c.Size().X/2), 0, -titleRoom(f.Title))
		p := plot.New()
		p.BackgroundColor = nil
		th.setAxis(&p.Y, f.YLabel, f.YRange, f.yTicks, body.Size().Y)
		th.setAxis(&p.X, f.XLabel, f.XRange, f.xTicks, p.DataCanvas(body).Size().X) // in the room that the other axis leaves
		if label := &p.X.Tick.Label; f.upright {
			label.Rotation, label.XAlign, label.YAlign = math.Pi/2, text.XRight, text.YCenter
		}
		p.Add(f)
		p.Draw(body)

		inner := p.DataCanvas(body)
		heading := c
		if th.width(f.Title, titleSize) <= inner.Size().X {
			heading.Min.X, heading.Max.X = inner.Min.X, inner.Max.X
		}
		th.title(heading, f.Title, titleSize)
		if f.key.draw != nil {
			inner.Min.X, inner.Max.X = body.Max.X, c.Max.X
			f.key.draw(inner)
		}
	}}, nil
}

// Plot implements plot.Plotter.
func (f frame) Plot(c draw.Canvas, p *plot.Plot) {
	a, grid := area{c, f.XRange, f.YRange}, draw.LineStyle{Color: faint, Width: 0.5}
	if f.xGrid {
		for _, tick := range p.X.Tick.Marker.Ticks(0, 0) {
			c.StrokeLines(grid, []vg.Point{a.at(tick.Value, a.y.Min), a.at(tick.Value, a.y.Max)})
		}
	}
	if f.yGrid {
		for _, tick := range p.Y.Tick.Marker.Ticks(0, 0) {
			c.StrokeLines(grid, []vg.Point{a.at(a.x.Min, tick.Value), a.at(a.x.Max, tick.Value)})
		}
	}
	f.paint(a)
	strokeRectangle(c, c.Rectangle)
}

func (th *theme) setAxis(axis *plot.Axis, label string, r Range, ticks ticker, length vg.Length) {
	if ticks == nil {
		ticks = roundTicks
	}
	if !(length >= vg.Inch) { // gonum/plot gives NaN when labels fill the page
		length = vg.Inch
	}
	axis.Min, axis.Max, axis.Padding, axis.Width = r.Min, r.Max, 0, 0
	axis.Label.Text, axis.Label.Padding = th.fit(label, labelSize, length-4*gap), 5
	axis.Label.TextStyle = th.style(labelSize, text.XCenter, text.YBottom)
	axis.Tick.Label = th.style(smallSize, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign)
	axis.Tick.Length, axis.Tick.Color = 3.5, rule
	axis.Tick.Marker = plot.ConstantTicks(ticks(r, length))
}

// ticker chooses the ticks for a range that is drawn at about the given length.
type ticker func(r Range, length vg.Length) []plot.Tick

func noTicks(Range, vg.Length) []plot.Tick { return nil }

// roundTicks marks multiples of 1, 2 or 5 times a power of ten.
func roundTicks(r Range, length vg.Length) []plot.Tick { return spacedTicks(r, length, 0) }

func wholeTicks(r Range, length vg.Length) []plot.Tick { return spacedTicks(r, length, 1) }

func spacedTicks(r Range, length vg.Length, minStep float64) []plot.Tick {
	for room := vg.Length(36); ; room *= 1.5 {
		step := roundStep(max(minStep, r.length()*min(0.45, float64(room/length))))
		var ticks []plot.Tick
		longest := 0
		for i := math.Ceil(r.Min / step); i*step <= r.Max; i++ {
			label := tickLabel(i*step, step, max(-r.Min, r.Max))
			ticks, longest = append(ticks, plot.Tick{Value: i * step, Label: label}), max(longest, len(label))
		}
		if vg.Length(longest)*0.7*smallSize <= max(room, length*vg.Length(step/r.length())) {
			return ticks
		}
	}
}

func roundStep(atLeast float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(atLeast)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= atLeast {
			return factor * power
		}
	}
	return 10 * power
}

// tickLabel writes v with the digits that tell it from a neighbour a step away.
func tickLabel(v, step, largest float64) string {
	last := int(math.Floor(math.Log10(step) + 1e-9))
	switch {
	case v == 0:
		return "0"
	case largest >= 1e6 && last > 2 || largest < 1e-3:
		return strconv.FormatFloat(v, 'e', max(0, int(math.Floor(math.Log10(largest)))-last), 64)
	default:
		return strconv.FormatFloat(v, 'f', max(0, -last), 64)
	}
}
