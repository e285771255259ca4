package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

type figure = chart.Figure

const (
	maxPoints      = 100_000 // of a scatter plot; more rows are thinned evenly
	maxNamedPoints = 60
	maxClasses     = 24 // more cannot be told apart, so they get one colour
)

// plotting is the flags of a figure.
type plotting struct {
	path, font string
	config     chart.Config
}

func (p *plotting) declare(f option.Set) {
	f.String(&p.path, "plot", "draw a figure to `FILE`: .png, .svg or .pdf")
	f.String(&p.font, "font", "a TrueType or OpenType `FILE` for the figure, as Chinese or Arabic text needs").For("Font")
}

func (p *plotting) prepare(s *session) (err error) {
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
		if err := chart.Write(w, format, f, p.config); err != nil {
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

// scores draws the rows in the plane of the first two components, or along the
// only one. shares may be nil.
func (v *view[T]) scores(ctx context.Context, z matrix.Source[T], in *input, axis string, shares []float64) (figure, error) {
	rows, k := z.Dims()
	stride := (rows + maxPoints - 1) / maxPoints
	var xs, ys []float64
	var classOf []string
	row := make([]T, max(k, 2))
	err := z.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		for i := len(xs) * stride; i < first+n; i += stride {
			block.CopyRow(row[:k], i-first)
			xs, ys = append(xs, float64(row[0])), append(ys, float64(row[1]))
			if in.names.Labels != nil {
				classOf = append(classOf, in.names.Labels[i])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	axisName := func(c int) string {
		if c < len(shares) {
			return fmt.Sprintf("%s %d (%.1f%%)", axis, c+1, 100*shares[c])
		}
		return axis + " " + strconv.Itoa(c+1)
	}
	points := chart.Scatter{Axes: chart.Axes{Title: v.title + " of " + in.title(), XLabel: axisName(0)}, X: xs, Y: ys}
	if stride > 1 {
		points.Title += ", one row in " + report.Count(stride)
	}
	if classes, codes, err := labels.New(classOf); classOf != nil && err == nil && classes.Len() <= maxClasses {
		points.Classes, points.Labels = classes.Names(), codes
	}
	if k == 1 {
		return chart.Strip{Axes: points.Axes, X: xs, Labels: points.Labels, Classes: points.Classes}, nil
	}
	points.YLabel = axisName(1)
	if points.Labels == nil && in.names.IDs != nil && rows <= maxNamedPoints {
		return chart.NamedPoints{Axes: points.Axes, X: xs, Y: ys, Names: in.names.IDs}, nil
	}
	return points, nil
}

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

// componentBars draws the top columns of the first n components that have any.
func (v *view[T]) componentBars(noun string, top [][]int, n int, weight func(component, column int) float64) (panels []figure) {
	for c, columns := range top {
		if len(columns) > 0 && len(panels) < n {
			panels = append(panels, v.bars(noun+" "+strconv.Itoa(c+1), "Weight", columns, func(j int) float64 { return weight(c, j) }))
		}
	}
	return panels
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
