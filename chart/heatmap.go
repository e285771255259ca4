package chart

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// HeatMap is a matrix as coloured cells, row 0 on top, with a colour bar.
type HeatMap struct {
	Title, XLabel, YLabel string
	Values                *matrix.Dense[float64]
	Range                 Range    // the values at the ends of the colour bar; zero fits the data
	BarLabel              string   // what the values are
	RowNames, ColumnNames []string // in place of their numbers; up to 64 are shown, evenly spaced
}

func (h HeatMap) layout(th *theme) (panel, error) {
	fitted, err := matrixRange("Values", h.Values)
	if err != nil {
		return panel{}, err
	}
	scale := cmp.Or(h.Range, fitted)
	if err := scale.check("Range"); err != nil {
		return panel{}, err
	}
	const maxNamedCells = 64
	rows, cols := h.Values.Dims()
	if h.RowNames != nil && len(h.RowNames) != rows || h.ColumnNames != nil && len(h.ColumnNames) != cols {
		return panel{}, fmt.Errorf("%w: %d row names and %d column names for %d×%d values", matrix.ErrShape, len(h.RowNames), len(h.ColumnNames), rows, cols)
	}
	side := max(plotHeight, nameHeight*vg.Length(min(max(len(h.RowNames), len(h.ColumnNames)), maxNamedCells)+1))
	f := frame{
		Axes:   Axes{h.Title, cmp.Or(h.XLabel, "Column"), cmp.Or(h.YLabel, "Row"), Range{-0.5, float64(cols) - 0.5}, Range{0.5 - float64(rows), 0.5}},
		xTicks: wholeTicks, yTicks: rowTicks, upright: h.ColumnNames != nil,
		width: side + 0.15*plotHeight, height: side + 0.15*plotHeight,
		paint: func(a area) { th.drawMatrix(a.Canvas, h.Values, scale, viridis) },
		key:   th.colorBar(scale, h.BarLabel),
	}
	var room vg.Length
	if h.ColumnNames != nil {
		f.xTicks, room = th.nameTicks(h.ColumnNames, 1, side)
		f.height += room
	}
	if h.RowNames != nil {
		f.yTicks, room = th.nameTicks(h.RowNames, -1, side)
		f.width += room
	}
	return f.layout(th)
}

// rowTicks numbers rows that run down from 0.
func rowTicks(r Range, length vg.Length) []plot.Tick {
	ticks := wholeTicks(Range{-r.Max, -r.Min}, length)
	for i := range ticks {
		ticks[i].Value = -ticks[i].Value
	}
	return ticks
}

// nameTicks names as many columns as fit at the given length, or with a direction of -1
// rows that run down from 0. It also returns the room that the names take.
func (th *theme) nameTicks(names []string, direction float64, length vg.Length) (_ ticker, widest vg.Length) {
	var ticks []plot.Tick
	for i := 0; i < len(names); i += int(math.Ceil(float64(len(names)) * float64(nameHeight/length))) {
		name := th.fit(names[i], smallSize, 0.6*nameWidth)
		ticks, widest = append(ticks, plot.Tick{Value: direction * float64(i), Label: name}), max(widest, th.width(name, smallSize))
	}
	return func(Range, vg.Length) []plot.Tick { return ticks }, widest
}

// matrixRange returns the range of a matrix, which must be finite and not empty.
func matrixRange(field string, m *matrix.Dense[float64]) (Range, error) {
	rows, cols := m.Dims()
	if rows == 0 {
		return Range{}, fmt.Errorf("%w: %s has no rows", matrix.ErrEmpty, field)
	}
	var extremes []float64
	for i := range rows {
		if err := checkValues(fmt.Sprintf("%s[%d]", field, i), m.Row(i), cols); err != nil {
			return Range{}, err
		}
		extremes = append(extremes, slices.Min(m.Row(i)), slices.Max(m.Row(i)))
	}
	return rangeOf(extremes, 0), nil
}

func (th *theme) colorBar(scale Range, label string) panel {
	const barWidth, steps = 12, 256
	ticks := roundTicks(scale, plotHeight)
	var widest vg.Length
	for _, tick := range ticks {
		widest = max(widest, th.width(tick.Label, smallSize))
	}
	return panel{width: gap + barWidth + 6 + widest + titleRoom(label), draw: func(c draw.Canvas) {
		bar := area{c, Range{0, 1}, scale}
		bar.Min.X, bar.Max.X = c.Min.X+gap, c.Min.X+gap+barWidth
		th.drawCells(bar.Canvas, steps, 1, func(i, _ int) color.NRGBA { return shade(viridis, 1-float64(i)/(steps-1)) })
		strokeRectangle(c, bar.Rectangle)
		for _, tick := range ticks {
			at := bar.at(1, tick.Value)
			c.StrokeLine2(draw.LineStyle{Color: rule, Width: 0.5}, at.X, at.Y, at.X+3.5, at.Y)
			th.centered(c, tick.Label, smallSize, text.XLeft, at.Add(vg.Point{X: 6}))
		}
		upright := th.style(labelSize, text.XCenter, text.YBottom)
		upright.Rotation = math.Pi / 2
		c.FillText(upright, vg.Point{X: c.Max.X - 3, Y: c.Center().Y}, th.fit(label, labelSize, c.Size().Y))
	}}
}

func (th *theme) drawMatrix(c draw.Canvas, m *matrix.Dense[float64], scale Range, colors []color.NRGBA) {
	th.drawCells(c, m.Rows(), m.Cols(), func(i, j int) color.NRGBA { return shade(colors, (m.At(i, j)-scale.Min)/scale.length()) })
}

// drawCells fills c with a grid of colours. It makes the image at the page's
// resolution, so that no viewer blurs the cells, and averages cells that share a pixel.
func (th *theme) drawCells(c draw.Canvas, rows, cols int, cell func(i, j int) color.NRGBA) {
	img := th.newImage(c.Rectangle)
	width, height := img.Rect.Dx(), img.Rect.Dy()
	for y := range height {
		i0 := y * rows / height
		i1 := max(i0+1, (y+1)*rows/height)
		for x := range width {
			j0 := x * cols / width
			j1 := max(j0+1, (x+1)*cols/width)
			var r, g, b int
			for i := i0; i < i1; i++ {
				for j := j0; j < j1; j++ {
					v := cell(i, j)
					r, g, b = r+int(v.R), g+int(v.G), b+int(v.B)
				}
			}
			n := (i1 - i0) * (j1 - j0)
			img.SetRGBA(x, y, color.RGBA{R: uint8(r / n), G: uint8(g / n), B: uint8(b / n), A: 0xff})
		}
	}
	c.DrawImage(c.Rectangle, img)
}

// newImage returns a transparent image that covers r at the page's resolution.
func (th *theme) newImage(r vg.Rectangle) *image.RGBA {
	pixels := func(l vg.Length) int { return max(1, int(math.Round(l.Dots(th.dpi)))) }
	return image.NewRGBA(image.Rect(0, 0, pixels(r.Size().X), pixels(r.Size().Y)))
}
