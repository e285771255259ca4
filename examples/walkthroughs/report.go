package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/matrix"
)

type (
	dense = matrix.Dense[float64]
	set   = datasets.Set[float64]
)

// report is where a walkthrough's values and figures go.
type report struct {
	out            io.Writer
	folder, format string
	page           chart.Config
}

// print writes one line of named values: numbers, words or slices of them.
func (r report) print(name string, values ...any) {
	fmt.Fprintf(r.out, "%s:", name)
	for _, v := range values {
		format := "%v"
		switch v.(type) {
		case float64, []float64:
			format = "%.12g"
		}
		fmt.Fprint(r.out, " ", strings.Trim(fmt.Sprintf(format, v), "[]"))
	}
	fmt.Fprintln(r.out)
}

func (r report) draw(name string, figure chart.Figure) {
	path := filepath.Join(r.folder, name+"."+r.format)
	check(chart.Save(path, figure, r.page))
	r.print("figure", path)
}

// byClass plots the first two columns of z, whose rows are those of data.
func byClass(z *dense, data *set, title, axis string) chart.Scatter {
	return chart.Scatter{
		Axes: chart.Axes{Title: title, XLabel: axis + " 1", YLabel: axis + " 2"},
		X:    z.Col(0), Y: z.Col(1), Labels: data.Labels, Classes: data.Classes,
	}
}

// correct counts the predictions that are right.
func correct(predicted []int, data *set) (count int) {
	for i, class := range predicted {
		if class == data.Labels[i] {
			count++
		}
	}
	return count
}
