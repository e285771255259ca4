package chart

import (
	"cmp"
	"fmt"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/matrix"
)

// Panels is figures in a grid of equal cells, filled row by row.
type Panels struct {
	Title   string
	Columns int // 0 puts them all in one row
	Figures []Figure
}

func (p Panels) layout(th *theme) (panel, error) {
	if len(p.Figures) == 0 {
		return panel{}, fmt.Errorf("%w: no panels", matrix.ErrEmpty)
	}
	if p.Columns < 0 {
		return panel{}, fmt.Errorf("%w: Columns is %d, want 0 or more", matrix.ErrConfig, p.Columns)
	}
	panels := make([]panel, len(p.Figures))
	var width, height vg.Length
	for i, f := range p.Figures {
		var err error
		if panels[i], err = layout(f, th); err != nil {
			return panel{}, fmt.Errorf("panel %d: %w", i, err)
		}
		width, height = max(width, panels[i].width), max(height, panels[i].height)
	}
	cols := min(cmp.Or(p.Columns, len(panels)), len(panels))
	grid := draw.Tiles{Cols: cols, Rows: (len(panels) + cols - 1) / cols, PadX: 2 * gap, PadY: gap}
	width = vg.Length(grid.Cols)*(width+grid.PadX) - grid.PadX
	height = vg.Length(grid.Rows)*(height+grid.PadY) - grid.PadY
	return panel{width, height + titleRoom(p.Title), func(c draw.Canvas) {
		c = th.title(c, p.Title, titleSize+2)
		for i, each := range panels {
			each.draw(grid.At(c, i%cols, i/cols))
		}
	}}, nil
}
