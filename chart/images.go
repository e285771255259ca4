package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Images is rows of small images, without ticks or smoothing.
type Images struct {
	Title string
	Rows  []ImageRow
}

// ImageRow is images on one scale, under one title.
type ImageRow struct {
	Title  string
	Images []*matrix.Dense[float64]
	Range  Range // the values drawn black and white; zero fits the row's images
	Groups bool  // the values are group numbers, each drawn in a colour of its own
}

func (im Images) layout(th *theme) (panel, error) {
	rows := make([]Figure, len(im.Rows))
	for i, row := range im.Rows {
		rows[i] = row
	}
	return Panels{im.Title, 1, rows}.layout(th)
}

func (r ImageRow) layout(th *theme) (panel, error) {
	const side vg.Length = 96
	if len(r.Images) == 0 {
		return panel{}, fmt.Errorf("%w: no Images", matrix.ErrEmpty)
	}
	var extremes []float64
	for i, m := range r.Images {
		fitted, err := matrixRange(fmt.Sprintf("Images[%d]", i), m)
		if err != nil {
			return panel{}, err
		}
		extremes = append(extremes, fitted.Min, fitted.Max)
	}
	scale := cmp.Or(r.Range, rangeOf(extremes, 0))
	if err := scale.check("Range"); err != nil {
		return panel{}, err
	}
	n := vg.Length(len(r.Images))
	width := max(n*(side+gap)-gap, 2*vg.Inch)
	return panel{width, side + titleHeight + 6, func(c draw.Canvas) {
		c = th.title(c, r.Title, labelSize+1)
		slot := min((c.Size().X+gap)/n, c.Size().Y+gap)
		for i, m := range r.Images {
			cell := min((slot-gap)/vg.Length(m.Cols()), c.Size().Y/vg.Length(m.Rows()))
			x, half := c.Center().X+(vg.Length(i)-(n-1)/2)*slot, cell*vg.Length(m.Cols())/2
			box := draw.Canvas{Canvas: c, Rectangle: rectangle(x-half, c.Max.Y, x+half, c.Max.Y-cell*vg.Length(m.Rows()))}
			if r.Groups {
				th.drawGroups(box, m, cell)
			} else {
				th.drawMatrix(box, m, scale, greys)
			}
			strokeRectangle(c, box.Rectangle)
		}
	}}, nil
}

// drawGroups also writes each cell's number where it fits, since many groups
// cannot be told apart by colour alone.
func (th *theme) drawGroups(c draw.Canvas, m *matrix.Dense[float64], cell vg.Length) {
	th.drawCells(c, m.Rows(), m.Cols(), func(i, j int) color.NRGBA {
		group := int(math.Mod(math.Abs(m.At(i, j)), 40))
		return mix(classColor(group), paper, 0.3+0.17*float64(group/len(classColors)))
	})
	if cell < 10 {
		return
	}
	for i := range m.Rows() {
		for j, group := range m.Row(i) {
			at := vg.Point{X: c.Min.X + (vg.Length(j)+0.5)*cell, Y: c.Max.Y - (vg.Length(i)+0.5)*cell}
			th.centered(c, shortNumber(group), min(smallSize, 0.5*cell), text.XCenter, at)
		}
	}
}
