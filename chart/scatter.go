package chart

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	pixels "image/draw"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Scatter is points in the plane, with a colour and a marker for each class.
// The more points there are, the smaller and fainter they are drawn. Beyond
// 5,000 they become one image, which keeps SVG and PDF files small.
type Scatter struct {
	Axes
	X, Y    []float64
	Labels  []int    // for each point an index into Classes; nil for points of one kind
	Classes []string // the names in the legend

	Shades     []float64 // in place of classes, a number for each point, shown on a colour scale
	ShadeLabel string    // what those numbers are

	Names  map[int]string // of up to 500 points, by their index
	Arrows []Arrow
}

const maxVectorPoints = 5000

func (s Scatter) layout(th *theme) (panel, error) {
	f, err := s.frame(th)
	if err != nil {
		return panel{}, err
	}
	return f.layout(th)
}

func (s Scatter) frame(th *theme) (frame, error) {
	if err := cmp.Or(checkValues("X", s.X, len(s.X)), checkValues("Y", s.Y, len(s.X))); err != nil {
		return frame{}, err
	}
	if s.Labels != nil || s.Classes != nil {
		if err := checkLabels("Labels", s.Labels, len(s.X), len(s.Classes)); err != nil {
			return frame{}, err
		}
	}
	if err := s.checkAnnotations(); err != nil {
		return frame{}, err
	}
	entries := make([]entry, len(s.Classes))
	for class, name := range s.Classes {
		entries[class] = entry{name, func(c draw.Canvas, at vg.Point) { classMarker(class).draw(c, classColor(class), at, 3.2) }}
	}
	f := frame{xGrid: true, yGrid: true, paint: func(a area) { s.paint(a, th) }, key: th.legend(entries)}
	if s.Shades != nil {
		scale := rangeOf(s.Shades, 0)
		if err := scale.check("Shades"); err != nil {
			return frame{}, err
		}
		f.key = th.colorBar(scale, s.ShadeLabel)
	}
	xs, ys, room := []float64{slices.Min(s.X), slices.Max(s.X)}, []float64{slices.Min(s.Y), slices.Max(s.Y)}, 0.05
	for _, arrow := range s.Arrows {
		xs, ys = append(xs, 0, arrow.X), append(ys, 0, arrow.Y)
	}
	if len(s.Names)+len(s.Arrows) > 0 {
		f.width, f.height, room = 1.2*plotWidth, 1.2*plotHeight, 0.12
	}
	f.Axes = s.or(Axes{XLabel: "Component 1", YLabel: "Component 2", XRange: rangeOf(xs, room), YRange: rangeOf(ys, room)})
	return f, nil
}

func (s Scatter) checkAnnotations() error {
	if n := len(s.Names) + len(s.Arrows); n > maxNames {
		return fmt.Errorf("%w: %d Names and Arrows, want at most %d", matrix.ErrTooLarge, n, maxNames)
	}
	for i := range s.Names {
		if i < 0 || i >= len(s.X) {
			return fmt.Errorf("%w: Names has point %d, and there are %d", matrix.ErrShape, i, len(s.X))
		}
	}
	for i, arrow := range s.Arrows {
		if err := checkValues(fmt.Sprintf("Arrows[%d]", i), []float64{arrow.X, arrow.Y}, 2); err != nil {
			return err
		}
	}
	switch {
	case s.Shades == nil:
		return nil
	case s.Labels != nil:
		return fmt.Errorf("%w: Shades cannot go with Labels", matrix.ErrConfig)
	}
	return checkValues("Shades", s.Shades, len(s.X))
}

func checkLabels(field string, labels []int, n, classes int) error {
	if len(labels) != n {
		return fmt.Errorf("%w: %s has %d values, want %d", matrix.ErrShape, field, len(labels), n)
	}
	for i, label := range labels {
		if label < 0 || label >= classes {
			return fmt.Errorf("%w: %s[%d] is %d, and there are %d Classes", matrix.ErrData, field, i, label, classes)
		}
	}
	return nil
}

func (s Scatter) paint(a area, th *theme) {
	defer s.annotate(a, th)
	n := len(s.X)
	crowding := math.Log10(max(1, float64(n)/100))
	radius, opacity := vg.Length(max(0.7, 3.2*math.Pow(0.64, crowding))), max(0.35, 0.85-0.35*crowding)
	if n <= maxVectorPoints {
		s.each(a, opacity, func(class int, fill color.Color, at vg.Point) { classMarker(class).draw(a.Canvas, fill, at, radius) })
		return
	}
	layer := th.newImage(a.Rectangle)
	masks := make([]*image.Alpha, len(markers))
	for i, m := range markers {
		masks[i] = m.mask(radius.Dots(th.dpi))
	}
	s.each(a, opacity, func(class int, fill color.Color, at vg.Point) {
		mask := masks[class%len(masks)]
		center := image.Pt(int(math.Round((at.X - a.Min.X).Dots(th.dpi))), int(math.Round((a.Max.Y - at.Y).Dots(th.dpi))))
		pixels.DrawMask(layer, mask.Rect.Add(center), image.NewUniform(fill), image.Point{}, mask, mask.Rect.Min, pixels.Over)
	})
	a.DrawImage(a.Rectangle, layer)
}

// each visits the points within the axes in a fixed random order, so that no
// class hides the others by coming last.
func (s Scatter) each(a area, opacity float64, visit func(class int, fill color.Color, at vg.Point)) {
	var scale Range
	if s.Shades != nil {
		scale = rangeOf(s.Shades, 0)
	}
	for _, i := range rand.New(rand.NewPCG(0, 0)).Perm(len(s.X)) {
		class := 1 // blue circles
		if s.Labels != nil {
			class = s.Labels[i]
		}
		if a.x.holds(s.X[i]) && a.y.holds(s.Y[i]) {
			fill := classColor(class)
			if s.Shades != nil {
				fill = shade(viridis, (s.Shades[i]-scale.Min)/scale.length())
			}
			fill.A = uint8(0xff * opacity)
			visit(class, fill, a.at(s.X[i], s.Y[i]))
		}
	}
}

// Strip is one component along a line, with each class at a slightly different
// height. It shows whether that component alone tells the classes apart.
type Strip struct {
	Axes
	X       []float64
	Labels  []int // as in [Scatter]
	Classes []string
}

func (s Strip) layout(th *theme) (panel, error) {
	heights := make([]float64, len(s.X))
	// Two classes sit at ±0.02, and more get more room.
	classes := float64(len(s.Classes))
	spacing := min(0.02*classes, 1.8/classes)
	for i, class := range s.Labels[:min(len(s.Labels), len(heights))] {
		heights[i] = spacing * ((classes-1)/2 - float64(class))
	}
	f, err := Scatter{Axes: s.or(Axes{YRange: Range{-1, 1}}), X: s.X, Y: heights, Labels: s.Labels, Classes: s.Classes}.frame(th)
	if err != nil {
		return panel{}, err
	}
	f.YLabel, f.yTicks = s.YLabel, noTicks
	return f.layout(th)
}

// Regions is a [Scatter] on a plane that is shaded by the class that a classifier predicts.
type Regions struct {
	Scatter
	// Predict returns an index into Classes for each row (x, y) of a fine grid.
	Predict func(points *matrix.Dense[float64]) ([]int, error)
}

func (r Regions) layout(th *theme) (panel, error) {
	const side = 600
	if r.Predict == nil {
		return panel{}, fmt.Errorf("%w: Predict is nil", matrix.ErrConfig)
	}
	f, err := r.frame(th)
	if err != nil {
		return panel{}, err
	}
	grid := matrix.New[float64](side*side, 2)
	for i := range grid.Rows() {
		grid.Set(i, 0, f.XRange.Min+f.XRange.length()*(float64(i%side)+0.5)/side)
		grid.Set(i, 1, f.YRange.Max-f.YRange.length()*(float64(i/side)+0.5)/side)
	}
	predicted, err := r.Predict(grid)
	if err != nil {
		return panel{}, err
	}
	if err := checkLabels("Predict's result", predicted, grid.Rows(), len(r.Classes)); err != nil {
		return panel{}, err
	}
	f.xGrid, f.yGrid = false, false
	f.paint = func(a area) {
		th.drawCells(a.Canvas, side, side, func(i, j int) color.NRGBA { return mix(paper, classColor(predicted[i*side+j]), 0.2) })
		r.paint(a, th)
	}
	return f.layout(th)
}
