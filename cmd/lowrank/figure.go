package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

type figure = chart.Figure

// plotting is the flags of a figure.
type plotting struct {
	path, font string
	config     chart.Config
	plane      []int // the components to draw, from 1
}

func (p *plotting) declare(f option.Set) {
	f.String(&p.path, "plot", "draw a figure to `FILE`: .png, .svg or .pdf")
	f.String(&p.font, "font", "a TrueType or OpenType `FILE` for the figure, as Chinese or Arabic text needs").For("Font")
}

// declarePlane adds --plot-components, for a figure of the transformed rows.
func (p *plotting) declarePlane(f option.Set) {
	f.Ints(&p.plane, ",", "plot-components", "the one or two `COMPONENTS` to draw the rows on (default 1,2)")
}

func (p *plotting) prepare(s *session) (err error) {
	switch {
	case p.plane != nil && p.path == "":
		return usagef("--plot-components is for --plot")
	case len(p.plane) > 2 || len(p.plane) == 2 && p.plane[0] == p.plane[1]:
		return usagef("--plot-components takes one component or two that differ, such as 2,3")
	}
	if err := s.usage(s.flags(outputFlags).Only(p.path != "", "is for --plot", "font")); err != nil || p.font == "" {
		return err
	}
	if p.config.Font, err = os.ReadFile(p.font); err != nil {
		return fmt.Errorf("--font: %w", err)
	}
	return nil
}

// add queues the figure, if one is asked for.
func (p *plotting) add(s *session, draw func(context.Context) (figure, error)) {
	s.outputs.add(p.path, func(ctx context.Context, w io.Writer) error {
		f, err := draw(ctx)
		if err != nil {
			return err
		}
		format, _ := chart.FormatOf(p.path) // checkTargets has passed it
		config := p.config
		if panels, ok := f.(chart.Panels); ok && len(panels.Figures) > 50 { // so that the image keeps its size
			config.DPI = max(50, int(200*math.Sqrt(50/float64(len(panels.Figures)))))
		}
		if err := chart.Write(w, format, f, config); err != nil {
			return fmt.Errorf("--plot %s: %s", p.path, s.describe(err))
		}
		return nil
	})
}

// title returns the input's name for a figure.
func (in *input) title() string { return filepath.Base(in.name) }

func grid(title string, columns int, figures []figure) figure {
	return chart.Panels{Title: title, Columns: min(columns, len(figures)), Figures: figures}
}

// columnsFor returns the width of a grid of bar charts that is about square.
func columnsFor(panels int) int { return int(math.Ceil(math.Sqrt(0.75 * float64(panels)))) }

// scoresOnly returns the figure of a method that has just its scores to show.
func (v *view[T]) scoresOnly(axis string, shares []float64) func(context.Context, matrix.Source[T], *input) (figure, error) {
	return func(ctx context.Context, z matrix.Source[T], in *input) (figure, error) {
		return v.scores(ctx, z, in, axis, shares)
	}
}

// scoresAndScree is scoresOnly with a scree plot beside it, if that shows more than the axes do.
func (v *view[T]) scoresAndScree(axis string, shares []float64) func(context.Context, matrix.Source[T], *input) (figure, error) {
	if len(shares) <= 2 {
		return v.scoresOnly(axis, shares)
	}
	return func(ctx context.Context, z matrix.Source[T], in *input) (figure, error) {
		scores, err := v.scores(ctx, z, in, axis, shares)
		return grid("", 2, []figure{scores, chart.Scree{Axes: chart.Axes{Title: "Explained variance"}, Ratios: shares}}), err
	}
}

// bars draws a value for each of some input columns.
func (v *view[T]) bars(title, unit string, columns []int, value func(column int) float64) figure {
	bars := chart.Bars{Axes: chart.Axes{Title: title, XLabel: unit}}
	for _, j := range columns {
		name := "column " + strconv.Itoa(j+1)
		if v.name != nil {
			name = v.name(j)
		}
		bars.Names, bars.Values = append(bars.Names, name), append(bars.Values, value(j))
	}
	return bars
}

// componentBars draws the top columns of each component that has any.
func (v *view[T]) componentBars(noun string, top [][]int, weight func(component, column int) float64) (panels []figure) {
	for c, columns := range top {
		if len(columns) > 0 {
			panels = append(panels, v.bars(noun+" "+strconv.Itoa(c+1), "Weight", columns, func(j int) float64 { return weight(c, j) }))
		}
	}
	return panels
}

// bothEnds returns the terms of largest magnitude, from the most positive to the most
// negative, for the components that are drawn and the first others, three in all.
func (v *view[T]) bothEnds(weight func(component, column int) float64) [][]int {
	cols, k := v.Dims()
	top, sizes, count := make([][]int, k), make([]float64, cols), 0
	for _, c := range append(v.drawnComponents(), upTo(k)...) {
		if top[c] != nil || count == 3 {
			continue
		}
		for j := range sizes {
			sizes[j] = math.Abs(weight(c, j))
		}
		top[c], count = largest(sizes, 16), count+1
		slices.SortStableFunc(top[c], func(a, b int) int { return cmp.Compare(weight(c, b), weight(c, a)) })
	}
	return top
}

// largest returns the indices of the n largest values, largest first.
func largest(values []float64, n int) []int {
	return linalg.TopRows(rowsOf(values, 1), n)[0]
}

// strongest returns for each component the columns of largest magnitude, largest first.
func strongest[T matrix.Float](components *matrix.Dense[T]) [][]int {
	const together = 8 // components that are ranked in one pass
	k, cols := components.Dims()
	var top [][]int
	sizes := matrix.New[T](cols, min(k, together))
	for first := 0; first < k; first += together {
		group := linalg.Raw(components.Slice(first, min(k, first+together), 0, cols))
		for j := range cols {
			row := sizes.Row(j)
			for c := range group.Rows {
				row[c] = T(math.Abs(float64(group.Data[c*group.Stride+j])))
			}
		}
		top = append(top, linalg.TopRows(sizes.Slice(0, cols, 0, group.Rows), topCount)...)
	}
	return top
}

// upTo returns 0 to n-1.
func upTo(n int) []int {
	all := make([]int, n)
	for j := range all {
		all[j] = j
	}
	return all
}
