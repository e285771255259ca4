package chart

import (
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// NamedPoints is up to 500 points, each with its name beside it. A name with no
// room there moves away and is joined to its point by a line.
type NamedPoints struct {
	Axes
	X, Y  []float64
	Names []string
}

func (p NamedPoints) layout(th *theme) (panel, error) {
	f, err := Scatter{Axes: p.Axes, X: p.X, Y: p.Y}.frame(th)
	if err != nil {
		return panel{}, err
	}
	if err := checkNames(p.Names, len(p.X)); err != nil {
		return panel{}, err
	}
	f.Axes = p.or(Axes{XRange: rangeOf(p.X, 0.12), YRange: rangeOf(p.Y, 0.12)}).or(f.Axes)
	f.width, f.height = 1.2*plotWidth, 1.2*plotHeight
	paintPoints := f.paint
	f.paint = func(a area) {
		p.paintNames(a, th)
		paintPoints(a)
	}
	return f.layout(th)
}

func (p NamedPoints) paintNames(a area, th *theme) {
	taken := make([]vg.Rectangle, len(p.X), 2*len(p.X))
	for i := range taken {
		at := a.at(p.X[i], p.Y[i])
		taken[i] = rectangle(at.X-3, at.Y-3, at.X+3, at.Y+3)
	}
	for i, name := range p.Names {
		if name == "" || !a.x.holds(p.X[i]) || !a.y.holds(p.Y[i]) {
			continue
		}
		name = th.fit(name, smallSize, nameWidth)
		at := a.at(p.X[i], p.Y[i])
		box := place(at, vg.Point{X: th.width(name, smallSize) + 2, Y: smallSize + 2}, a.Rectangle, taken)
		taken = append(taken, box)
		nearest := vg.Point{X: min(max(at.X, box.Min.X), box.Max.X), Y: min(max(at.Y, box.Min.Y), box.Max.Y)}
		if offset := nearest.Sub(at); offset.Dot(offset) > 8*8 {
			a.StrokeLines(draw.LineStyle{Color: rule, Width: 0.4}, []vg.Point{at, nearest})
		}
		th.centered(a.Canvas, name, smallSize, text.XCenter, box.Min.Add(box.Max).Scale(0.5))
	}
}

// place returns the box of the given size nearest to a point that stays within
// bounds and covers nothing, or else the one that covers least.
func place(at, size vg.Point, bounds vg.Rectangle, taken []vg.Rectangle) (best vg.Rectangle) {
	directions := []vg.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: -1, Y: -1}}
	least := vg.Length(math.Inf(1))
	for distance := vg.Length(4); distance < 50; distance += 7 {
		for _, d := range directions {
			x, y := at.X+d.X*(distance+size.X/2), at.Y+d.Y*(distance+size.Y/2)
			box := rectangle(x-size.X/2, y-size.Y/2, x+size.X/2, y+size.Y/2)
			covered := 10 * (overlap(box, box) - overlap(box, bounds))
			for _, other := range taken {
				covered += overlap(box, other)
			}
			if covered == 0 {
				return box
			}
			if covered < least {
				best, least = box, covered
			}
		}
	}
	return best
}

func overlap(a, b vg.Rectangle) vg.Length {
	return max(0, min(a.Max.X, b.Max.X)-max(a.Min.X, b.Min.X)) * max(0, min(a.Max.Y, b.Max.Y)-max(a.Min.Y, b.Min.Y))
}
