package chart

import (
	"cmp"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// NamedPoints is up to 500 points, each with its name beside it. It is short for a [Scatter] with Names.
type NamedPoints struct {
	Axes
	X, Y  []float64
	Names []string
}

func (p NamedPoints) layout(th *theme) (panel, error) {
	s := Scatter{Axes: p.Axes, X: p.X, Y: p.Y, Names: map[int]string{}}
	for i, name := range p.Names {
		s.Names[i] = name
	}
	if err := cmp.Or(checkValues("X", p.X, len(p.X)), checkNames(p.Names, len(p.X))); err != nil {
		return panel{}, err
	}
	return s.layout(th)
}

// Arrow points from the origin of a [Scatter], as a column's loadings do in a biplot.
type Arrow struct {
	Name string
	X, Y float64
}

var arrowColor = rgb(0x882255)

// note is a name that belongs beside a point.
type note struct {
	name  string
	at    vg.Point
	color color.Color
}

// notes returns the names of the points within the axes.
func (s Scatter) notes(a area) (notes []note) {
	for _, i := range slices.Sorted(maps.Keys(s.Names)) {
		if s.Names[i] != "" && a.x.holds(s.X[i]) && a.y.holds(s.Y[i]) {
			notes = append(notes, note{s.Names[i], a.at(s.X[i], s.Y[i]), ink})
		}
	}
	return notes
}

// annotate draws the arrows and the names.
func (s Scatter) annotate(a area, th *theme) {
	var notes []note
	var taken []vg.Rectangle
	origin := a.clamped(0, 0)
	for _, arrow := range s.Arrows {
		tip := a.clamped(arrow.X, arrow.Y)
		shaft := tip.Sub(origin)
		notes = append(notes, note{arrow.Name, tip, arrowColor})
		length := vg.Length(math.Hypot(float64(shaft.X), float64(shaft.Y)))
		if length < 1 {
			continue
		}
		back := shaft.Scale(-min(6, length) / length)
		side := vg.Point{X: -back.Y, Y: back.X}.Scale(0.4)
		a.StrokeLines(draw.LineStyle{Color: arrowColor, Width: 0.9}, []vg.Point{origin, tip.Add(back)})
		a.FillPolygon(arrowColor, []vg.Point{tip, tip.Add(back).Add(side), tip.Add(back).Sub(side)})
		for along := vg.Length(0); along < length; along += 6 {
			taken = append(taken, around(origin.Add(shaft.Scale(along/length))))
		}
	}
	const maxAvoided = 1000 // among more points a name would find no room
	if len(s.X) <= maxAvoided {
		for i := range s.X {
			taken = append(taken, around(a.clamped(s.X[i], s.Y[i])))
		}
	}
	points := s.notes(a)
	if len(points) < len(s.X) { // a ring shows which point a name is for
		for _, n := range points {
			a.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 4, Shape: draw.RingGlyph{}}, n.at)
		}
	}
	th.drawNotes(a, append(notes, points...), taken)
}

func around(at vg.Point) vg.Rectangle { return rectangle(at.X-3, at.Y-3, at.X+3, at.Y+3) }

// drawNotes writes each name clear of the others and of what is taken. A name with no
// room beside its point moves away and is joined to it by a line.
func (th *theme) drawNotes(a area, notes []note, taken []vg.Rectangle) {
	veil := paper
	veil.A = 0x90
	for _, n := range notes {
		taken = append(taken, around(n.at))
	}
	for _, n := range notes {
		name := th.fit(n.name, smallSize, nameWidth)
		box := place(n.at, vg.Point{X: th.width(name, smallSize) + 2, Y: smallSize + 2}, a.Rectangle, taken)
		taken = append(taken, box)
		nearest := vg.Point{X: min(max(n.at.X, box.Min.X), box.Max.X), Y: min(max(n.at.Y, box.Min.Y), box.Max.Y)}
		if offset := nearest.Sub(n.at); offset.Dot(offset) > 8*8 {
			a.StrokeLines(draw.LineStyle{Color: rule, Width: 0.4}, []vg.Point{n.at, nearest})
		}
		fillRectangle(a.Canvas, veil, box)
		style := th.style(smallSize, text.XCenter, text.YBottom)
		style.Color = n.color
		a.FillText(style, vg.Point{X: (box.Min.X + box.Max.X) / 2, Y: box.Min.Y + 1.5}, name)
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
