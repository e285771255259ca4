package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

type kmeansFlags struct {
	config      kmeans.Config
	init        string
	standardize bool
	lsa         lsaFlags
}

func (s *session) kmeans() *cobra.Command {
	cmd := fitCommand(s, method[kmeansFlags]{
		name: "kmeans", short: "Cluster rows, or documents by their LSA vectors",
		example: `  lowrank kmeans embeddings.npy -k 200 --spherical -o clusters.csv --model clusters.lowrank
  lowrank kmeans corpus.txt -k 12 --stop-words english --plot clusters.png`,
		reads: numbers | texts, streams: true, basis: true,
		declare: (*kmeansFlags).declare, prepare: (*kmeansFlags).prepare,
		fit32: fitKMeans[float32], fit64: fitKMeans[float64],
	})
	cmd.Flag("output").Usage = "write each row's cluster, from 0, to `FILE`: .csv, .tsv, .parquet, .npy, or - for CSV on standard output"
	cmd.Flag("basis").Usage = "write the centres to `FILE`, one row each"
	return cmd
}

func (o *kmeansFlags) declare(f option.Set) {
	c := &o.config
	f.Int(&c.Clusters, 1, "clusters,k", "clusters to find (default 8, or all of fewer rows)").For("Clusters")
	f.Bool(&c.Spherical, "spherical", "cluster by cosine, as documents always are").For("Spherical")
	f.Bool(&o.standardize, "standardize", "scale columns to unit variance first; the model remembers it")
	f.String(&o.init, "init", "start from the centres in `FILE`, one row each (default k-means++)").For("Init")
	f.Int(&c.Restarts, 1, "restarts", "fit from so many starts, and keep the best (default 1)").For("Restarts")
	f.Int(&c.MaxIterations, 1, "max-iter", "the most iterations (default 300)").For("MaxIterations")
	f.Float(&c.Tolerance, option.NonNegative, "tol", "stop once the centres' squared moves are below this share of a column's variance (default 0.0001)").For("Tolerance")
	o.lsa.text.declare(f)
	f.Under(textFlags).Int(&o.lsa.svd.config.Components, 1, "components", "the length of the LSA vectors (default 100, or what a small corpus allows)").For("Components")
}

func (o *kmeansFlags) prepare(s *session, shared *fitFlags) error {
	f := s.flags(methodFlags)
	o.config.Seed, o.lsa.svd.config.Seed = shared.seed, shared.seed
	shared.k, shared.standardize = o.lsa.svd.config.Components, o.standardize
	if f.Given("tol") {
		o.config.Tolerance = max(o.config.Tolerance, math.SmallestNonzeroFloat64)
	}
	if o.init != "" {
		shared.otherInputs = append(shared.otherInputs, o.init)
	}
	if err := s.usage(f.OneOf("init", "restarts"), f.Only(shared.plot.path == "", "keeps no terms for --plot to name the clusters by", "hash")); err != nil {
		return err
	}
	return o.lsa.text.prepare(s, shared)
}

func fitKMeans[T matrix.Float](ctx context.Context, j *job[T], o *kmeansFlags) (err error) {
	config, isText := o.config, j.x == nil
	var first []pipeline.Part
	if isText {
		if err := j.usage(j.flags(methodFlags).Only(false, "is for a matrix, and "+j.in.name+" holds text", "standardize", "init", "impute")); err != nil {
			return err
		}
		if err := fitLSA(ctx, j, &o.lsa); err != nil {
			return err
		}
		first, j.x, j.z, j.fitted, config.Spherical = j.fitted.Parts(), j.z, nil, model[T]{}, true
	}
	rows, cols := j.x.Dims()
	k := min(rows, 8)
	if o.init != "" {
		if config.Init, err = readCenters(ctx, j, o.init); err != nil {
			return err
		}
		k = config.Init.Rows()
	}
	config.Clusters = cmp.Or(config.Clusters, k)
	k = min(rows, config.Clusters) // or else the fit says what is wrong
	if err := j.reserve(ctx, kmeans.StreamMemory(rows, cols, k), 0, "lower -k, or use --float32"); err != nil {
		return err
	}

	// The outputs are the clusters, and not the distances that the model transforms rows to.
	output, plot := j.output, j.plot.path
	j.output, j.plot.path = "", ""
	var m *kmeans.Model[T]
	var clusters []int
	err = j.fit(ctx, pipeline.Use(func(ctx context.Context, x matrix.Source[T], config kmeans.Config) (_ *kmeans.Model[T], err error) {
		if m, clusters, err = kmeans.FitPredict(ctx, x, config); !isText && plot != "" {
			j.figure = func(ctx context.Context) (figure, error) { return clusterFigure(ctx, j, x, m, clusters) }
		}
		return m, err
	}, config), k)
	if j.plot.path = plot; err != nil {
		return err
	}
	j.outputs.add(output, func(ctx context.Context, w io.Writer) error {
		return files.WriteIndices(ctx, w, output, 1, clusters, j.in.outputNames([]string{"cluster"}))
	})
	if m.HitLimit() {
		j.notice("the centres were still moving after %d iterations; raise --max-iter for a closer fit", m.Iterations())
	}
	if filled := len(slices.DeleteFunc(m.Sizes(), func(n int) bool { return n == 0 })); filled < k {
		j.notice("only %d of the %d clusters have rows, as happens when fewer rows than that differ", filled, k)
	}
	j.fitted.Model, err = pipeline.Assemble[T](j.fitted.Columns(), append(first, j.fitted.Model)...)
	return err
}

// readCenters reads the file of --init, whose columns are matched to the input's by name if both have names.
func readCenters[T matrix.Float](ctx context.Context, j *job[T], path string) (*matrix.Dense[float64], error) {
	var how reading
	_, cols := j.x.Dims()
	how.follow(preparation{columns: j.in.names.Columns}, cols)
	in, err := j.open(ctx, path, how)
	if err != nil {
		return nil, err
	}
	centers, err := readFinite[float64](ctx, j.session, in)
	if err != nil {
		return nil, err
	}
	return matrix.Collect[float64](ctx, centers)
}

// clusterFigure draws the rows by cluster, on two principal components if they have more columns, beside the clusters' sizes.
func clusterFigure[T matrix.Float](ctx context.Context, j *job[T], x matrix.Source[T], m *kmeans.Model[T], clusters []int) (figure, error) {
	axis, shares := "Column", []float64(nil)
	if rows, cols := x.Dims(); cols > 2 && rows > 1 {
		plane, err := pca.Fit(ctx, x, pca.Config{Components: 2})
		if err != nil {
			return nil, err
		}
		if x, err = plane.TransformStream(x); err != nil {
			return nil, err
		}
		axis, shares = "PC", plane.ExplainedVarianceRatio()
	}
	coloured := *j.in
	coloured.names.Labels = make([]string, len(clusters))
	for i, c := range clusters {
		coloured.names.Labels[i] = strconv.Itoa(c)
	}
	points, err := j.fitted.view().scores(ctx, x, &coloured, axis, shares)
	sizes := floatsOf(m.Sizes())
	bars := chart.Bars{Axes: chart.Axes{Title: "The largest clusters", XLabel: "Rows"}}
	for _, c := range largest(sizes, maxClasses) {
		bars.Names, bars.Values = append(bars.Names, "cluster "+strconv.Itoa(c)), append(bars.Values, sizes[c])
	}
	return grid("", 2, []figure{points, bars}), err
}

func floatsOf(counts []int) []float64 {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = float64(n)
	}
	return values
}

func (v *view[T]) showKMeans(m *kmeans.Model[T]) {
	v.title, v.solver, v.prefix, v.firstNumber = "k-means", "lloyd", "cluster", 0
	v.basis = func(ctx context.Context) (matrix.Source[T], error) {
		if svd, ok := pipeline.Find[*tsvd.Model[T]](v.Model); ok {
			return svd.Inverse(ctx, m.Centers())
		}
		return m.Centers(), nil
	}
	v.details = func(r *report.Report) {
		_, k := m.Dims()
		r.Headline = strings.TrimSuffix(r.Headline, ", reduced to "+report.Count(k)) + ", in " + report.Of(k, "cluster")
		r.Set("inertia", m.Inertia())
		r.Set("n_iter", m.Iterations())
		r.Set("hit_limit", m.HitLimit())
		r.Set("spherical", m.Spherical())
		r.Set("sizes", m.Sizes())
		r.Fact("iterations", "%d", m.Iterations())
		r.Fact("inertia", "%s", report.Number(m.Inertia()))
		r.FromZero = true
		r.Numbers("size", floatsOf(m.Sizes()))
		if top, err := kmeans.TopTerms(context.Background(), v.Model, topCount); err == nil {
			names := make([][]string, k)
			for c, terms := range top {
				names[c], _ = splitTerms(terms)
			}
			r.Set("top_terms", names)
			r.Words("top terms", names)
		}
	}
	v.figure = func(ctx context.Context, _ matrix.Source[T], in *input) (figure, error) {
		top, err := kmeans.TopTerms(ctx, v.Model, topCount)
		if err != nil {
			return nil, err
		}
		var panels []figure
		for _, c := range largest(floatsOf(m.Sizes()), 12) {
			bars := chart.Bars{Axes: chart.Axes{Title: fmt.Sprintf("Cluster %d: %s", c, report.Of(m.Sizes()[c], "document")), XLabel: "Weight above the others"}}
			if bars.Names, bars.Values = splitTerms(top[c]); len(top[c]) > 0 {
				panels = append(panels, bars)
			}
		}
		return grid("k-means of "+in.title(), columnsFor(len(panels)), panels), nil
	}
}

func splitTerms(terms []kmeans.Term) (names []string, weights []float64) {
	names = []string{} // an empty list in JSON
	for _, term := range terms {
		names, weights = append(names, term.Text), append(weights, term.Weight)
	}
	return names, weights
}
