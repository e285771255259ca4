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

// Bars is up to 500 named horizontal bars, the first on top, each with its value
// at its end. Bars that point left have another colour.
type Bars struct {
	Axes
	Names  []string
	Values []float64
	Log    bool   // for ratios: a logarithmic axis, on which bars start at 1
	Unit   string // written after each value, such as "×"
}

func (b Bars) layout(th *theme) (panel, error) {
	const barHeight vg.Length = 14
	n := len(b.Values)
	if err := cmp.Or(checkValues("Values", b.Values, n), checkNames(b.Names, n)); err != nil {
		return panel{}, err
	}
	f := frame{xGrid: true, height: max(130, 40+barHeight*vg.Length(n))}
	ends := slices.Clone(b.Values)
	if b.Log {
		for i, v := range b.Values {
			if v <= 0 {
				return panel{}, fmt.Errorf("%w: Values[%d] is %g, and Log needs positive values", matrix.ErrData, i, v)
			}
			ends[i] = math.Log10(v)
		}
		if b.XRange != (Range{}) {
			b.XRange = Range{math.Log10(b.XRange.Min), math.Log10(b.XRange.Max)}
		}
		f.xTicks = logTicks
	}
	names := make([]plot.Tick, n)
	var widest vg.Length
	for i, name := range b.Names {
		names[i] = plot.Tick{Value: -float64(i), Label: th.fit(name, smallSize, 1.5*nameWidth)}
		widest = max(widest, th.width(names[i].Label, smallSize))
	}
	f.width, f.yTicks = 0.85*plotWidth+widest, func(Range, vg.Length) []plot.Tick { return names }
	f.Axes = b.or(Axes{XRange: barRange(ends), YRange: Range{0.3 - float64(n), 0.7}})
	f.paint = func(a area) {
		for i, end := range ends {
			y := -float64(i)
			fill, align, offset := blue, text.XLeft, vg.Point{X: 3}
			if end < 0 {
				fill, align, offset = red, text.XRight, vg.Point{X: -3}
			}
			fillRectangle(a.Canvas, fill, vg.Rectangle{Min: a.clamped(min(0, end), y-0.36), Max: a.clamped(max(0, end), y+0.36)})
			th.centered(a.Canvas, th.fit(shortNumber(b.Values[i])+b.Unit, smallSize-1, nameWidth), smallSize-1, align, a.clamped(end, y).Add(offset))
		}
		a.StrokeLines(draw.LineStyle{Color: rule, Width: 0.6}, []vg.Point{a.clamped(0, a.y.Min), a.clamped(0, a.y.Max)})
	}
	return f.layout(th)
}

// barRange reaches from 0 to the ends of the bars, with room for their values.
func barRange(ends []float64) Range {
	r := rangeOf(append([]float64{0}, ends...), 0.2)
	if slices.Min(ends) >= 0 {
		r.Min = 0
	} else if slices.Max(ends) < 0 {
		r.Max = 0
	}
	return r
}

// shortNumber writes about three digits of v.
func shortNumber(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e7 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// logTicks marks an axis of base-10 logarithms with the numbers that they stand for.
func logTicks(r Range, length vg.Length) []plot.Tick {
	factors := []float64{1, 2, 5}
	if r.length() > 3 {
		factors = factors[:1]
	}
	var ticks []plot.Tick
	for _, power := range wholeTicks(Range{math.Floor(r.Min), math.Ceil(r.Max)}, length) {
		for _, factor := range factors {
			if at := power.Value + math.Log10(factor); r.holds(at) {
				ticks = append(ticks, plot.Tick{Value: at, Label: shortNumber(math.Pow(10, at))})
			}
		}
	}
	return ticks
}
