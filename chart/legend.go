package chart

import (
	"fmt"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// entry is one line of a legend. Its sample is drawn around a point.
type entry struct {
	name   string
	sample func(c draw.Canvas, at vg.Point)
}

const sampleWidth vg.Length = 16

// legend lays out entries in up to three columns, and counts those left over.
func (th *theme) legend(entries []entry) panel {
	const (
		perColumn  = 18
		maxEntries = 3 * perColumn
		lineHeight = 13
	)
	if len(entries) == 0 {
		return panel{}
	}
	if len(entries) > maxEntries {
		rest := entry{fmt.Sprintf("and %d more", len(entries)-maxEntries+1), func(draw.Canvas, vg.Point) {}}
		entries = append(entries[:maxEntries-1], rest)
	}
	columns := (len(entries) + perColumn - 1) / perColumn
	rows := (len(entries) + columns - 1) / columns
	var widest vg.Length
	for i := range entries {
		entries[i].name = th.fit(entries[i].name, smallSize, nameWidth/vg.Length(columns)+gap)
		widest = max(widest, th.width(entries[i].name, smallSize))
	}
	const lead = 8 + sampleWidth + 4
	return panel{width: vg.Length(columns) * (lead + widest), draw: func(c draw.Canvas) {
		width, height := c.Size().X/vg.Length(columns), min(lineHeight, c.Size().Y/vg.Length(rows))
		for i, e := range entries {
			x, y := c.Min.X+vg.Length(i/rows)*width, c.Max.Y-(vg.Length(i%rows)+0.5)*height
			e.sample(c, vg.Point{X: x + 8 + sampleWidth/2, Y: y})
			th.centered(c, th.fit(e.name, smallSize, width-lead+1), smallSize, text.XLeft, vg.Point{X: x + lead, Y: y})
		}
	}}
}

// centered draws s with the middle of its digits at the height of the point.
func (th *theme) centered(c draw.Canvas, s string, size vg.Length, align text.XAlignment, at vg.Point) {
	c.FillText(th.style(size, align, text.YBottom), vg.Point{X: at.X, Y: at.Y - 0.45*size}, s)
}

func lineSample(style draw.LineStyle) func(draw.Canvas, vg.Point) {
	return func(c draw.Canvas, at vg.Point) {
		c.StrokeLine2(style, at.X-sampleWidth/2, at.Y, at.X+sampleWidth/2, at.Y)
	}
}
