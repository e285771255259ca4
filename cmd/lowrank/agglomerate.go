package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

type agglomerateFlags struct {
	config       agglo.Config
	grid         []int
	connectivity string
}

func (s *session) agglomerate() *cobra.Command {
	return fitCommand(s, method[agglomerateFlags]{
		name: "agglomerate", short: "Merge columns that are alike, and pool each group",
		example: `  lowrank agglomerate @digits -k 32 --grid 8x8 -o pooled.csv --plot groups.png`,
		reads:   numbers, basis: true, components: "clusters of columns to keep (default 2)",
		declare: (*agglomerateFlags).declare, prepare: (*agglomerateFlags).prepare,
		fit32: fitAgglomeration[float32], fit64: fitAgglomeration[float64],
	})
}

func (o *agglomerateFlags) declare(f option.Set) {
	c := &o.config
	f.Float(&c.Threshold, option.Positive, "distance-threshold", "in place of -k, merge only clusters that are closer than this").For("Threshold")
	f.Enum(&c.Linkage, "linkage", "the distance between clusters", "ward", "complete", "average", "single").For("Linkage")
	f.Enum(&c.Metric, "metric", "the distance between columns", metricNames...).For("Metric")
	f.Enum(&c.Pooling, "pooling", "how a cluster's values become one", "mean", "median", "max").For("Pooling")
	f.Ints(&o.grid, "x", "grid", "columns are pixels of an image of this `SHAPE`, such as 8x8, and only neighbours merge")
	f.String(&o.connectivity, "connectivity", "merge only along the entries of the square matrix in `FILE`").For("Connectivity")
}

func (o *agglomerateFlags) prepare(s *session, shared *fitFlags) error {
	c, f := o.config, s.flags(methodFlags)
	shared.otherInputs = append(shared.otherInputs, o.connectivity)
	return s.usage(f.OneOf("components", "distance-threshold"), f.OneOf("grid", "connectivity"),
		f.Only(c.Linkage != agglo.Ward || c.Metric == pairwise.Euclidean, c.Metric.String()+" needs --linkage complete, average or single", "metric"))
}

// links returns the graph that the flags give for so many columns, or nil.
func (o *agglomerateFlags) links(ctx context.Context, s *session, cols int) (matrix.Matrix[float64], error) {
	if o.connectivity != "" {
		defer s.lap(&s.seconds.Read)
		graph, err := files.Load[float64](ctx, o.connectivity, files.Options{Stdin: s.stdin})
		if err != nil {
			return nil, err
		}
		if _, err := graph.X.MaxAbs(ctx); err != nil {
			return nil, &files.Error{Path: o.connectivity, Err: matrix.ErrNotFinite}
		}
		return graph.X, nil
	}
	if o.grid == nil {
		return nil, nil
	}
	cells := 1.0
	for _, side := range o.grid {
		cells *= float64(side)
	}
	if cells != float64(cols) {
		return nil, fmt.Errorf("--grid has %.0f cells, and the data has %s", cells, report.Of(cols, "column"))
	}
	return agglo.Grid(o.grid...)
}

func fitAgglomeration[T matrix.Float](ctx context.Context, j *job[T], o *agglomerateFlags) (err error) {
	_, cols := j.x.Dims()
	config := o.config
	if config.Threshold == 0 {
		config.Components = cmp.Or(j.k, min(2, cols))
	}
	if config.Connectivity, err = o.links(ctx, j.session, cols); err != nil {
		return err
	}
	if err := j.fit(ctx, pipeline.Use(agglo.Fit[T], config), cmp.Or(config.Components, cols)); err != nil || len(o.grid) != 2 {
		return err
	}
	m, _ := pipeline.Find[*agglo.Model[T]](j.fitted.Model)
	j.plot.config.Width, j.plot.config.Height = 5, 5
	j.figure = func(context.Context) (figure, error) {
		pixels := make([]float64, cols)
		for j, label := range m.Labels() {
			pixels[j] = float64(label)
		}
		image := chart.ImageRow{Images: []*matrix.Dense[float64]{rowsOf(pixels, o.grid[1])}, Groups: true}
		return chart.Images{Title: "Clusters of " + j.in.title(), Rows: []chart.ImageRow{image}}, nil
	}
	return nil
}

func (v *view[T]) showAgglomeration(m *agglo.Model[T]) {
	v.title, v.solver, v.prefix, v.firstNumber = "Agglomeration", m.Linkage().String(), "cluster", 0
	cols, k := m.Dims()
	v.basis = func(context.Context) (matrix.Source[T], error) {
		return sparse.FromTriplets(k, cols, m.Labels(), upTo(cols), slices.Repeat([]T{1}, cols))
	}
	v.details = func(r *report.Report) {
		r.Set("labels", m.Labels())
		sizes, members := make([]float64, k), make([][]string, k)
		for j, label := range m.Labels() {
			sizes[label]++
			members[label] = append(members[label], v.columnName(j))
		}
		r.FromZero = true
		r.Numbers("size", sizes)
		r.Words("columns", members)
	}
	v.figure = func(_ context.Context, _ matrix.Source[T], in *input) (figure, error) {
		tree := chart.Dendrogram{
			Axes:   chart.Axes{Title: "Columns of " + in.title() + " in " + report.Of(k, "cluster"), XLabel: "Distance, by " + m.Linkage().String() + " linkage"},
			Labels: m.Labels(),
		}
		for j := range cols {
			tree.Names = append(tree.Names, v.columnName(j))
		}
		for c := range k {
			tree.Groups = append(tree.Groups, v.outputName(c))
		}
		for _, merge := range m.Tree() {
			tree.Merges = append(tree.Merges, chart.Merge(merge))
		}
		if tree.Merges == nil {
			return nil, errors.New("--plot: no columns were merged, so there is nothing to draw")
		}
		return tree, nil
	}
}
