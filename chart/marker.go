package chart

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// marker is a polygon around the origin, of about the area of the unit circle.
type marker []vg.Point

var (
	circle  = star(16, 0, 1)
	markers = []marker{
		star(3, 90, 1.4), circle, star(4, 45, 1.2), star(4, 0, 1.25), star(3, 270, 1.4),
		star(10, 90, 1.5, 0.65), star(8, 45, 1.5, 0.55),
	}
)

// star returns corners at equal angles from the first, given in degrees, and at each radius in turn.
func star(corners int, first float64, radii ...float64) marker {
	m := make(marker, corners)
	for i := range m {
		sin, cos := math.Sincos(math.Pi * (first/180 + 2*float64(i)/float64(corners)))
		m[i] = vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(vg.Length(radii[i%len(radii)]))
	}
	return m
}

func classMarker(class int) marker { return markers[class%len(markers)] }

func (m marker) draw(c draw.Canvas, fill color.Color, at vg.Point, radius vg.Length) {
	corners := make([]vg.Point, len(m))
	for i, corner := range m {
		corners[i] = at.Add(corner.Scale(radius))
	}
	c.FillPolygon(fill, corners)
}

// mask returns the marker as pixels around the origin.
func (m marker) mask(radius float64) *image.Alpha {
	half := int(1.5*radius) + 1
	pixel := func(p vg.Point) (x, y float32) {
		return float32(float64(half) + radius*float64(p.X)), float32(float64(half) - radius*float64(p.Y))
	}
	shape := vector.NewRasterizer(2*half, 2*half)
	shape.MoveTo(pixel(m[len(m)-1]))
	for _, corner := range m {
		shape.LineTo(pixel(corner))
	}
	mask := image.NewAlpha(image.Rect(-half, -half, half, half))
	shape.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	return mask
}
