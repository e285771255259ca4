package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/matrix"
)

type nmfFlags struct {
	config nmf.Config
	text   tfidfFlags
	topics topicFlags
}

func (s *session) nmf() *cobra.Command {
	return fitCommand(s, method[nmfFlags]{
		name: "nmf", short: "Non-negative matrix factorisation: topics of text, or tastes in ratings",
		example: `  lowrank nmf corpus.txt -k 20 --top-terms 15 --top-documents 3 --plot topics.png
  lowrank nmf ratings.csv --triplets user,item,rating --model ratings.lowrank`,
		reads: numbers | texts, basis: true, nonNegative: true,
		components: "components to find (default 10, or half of the input's shorter side)",
		declare:    (*nmfFlags).declare, prepare: (*nmfFlags).prepare,
		fit32: fitNMF[float32], fit64: fitNMF[float64],
	})
}

func (o *nmfFlags) declare(f option.Set) {
	c := &o.config
	f.Enum(&c.Solver, "solver", "coordinate descent or multiplicative updates", "auto", "cd", "mu").For("Solver")
	f.Enum(&c.Init, "init", "the first factors", "auto", "nndsvd", "nndsvda", "nndsvdar", "random").For("Init")
	f.Enum(&c.Loss, "loss", "what to minimise", "frobenius", "kullback-leibler", "itakura-saito").For("Loss")
	f.Int(&c.MaxIterations, 1, "max-iter", "the most iterations (default 200; 400 with --solver, --init, --loss or --missing)").For("MaxIterations")
	f.Float(&c.Tolerance, option.NonNegative, "tol", "stop once progress is below this share of the error; 0 runs all of --max-iter (default 0.0001)").For("Tolerance")
	f.Enum(&c.Missing, "missing", "which cells are unobserved, and so predicted (default empty for --triplets with values)", "none", "zero", "empty").For("Missing")
	f.Bool(&c.NoShrinkage, "no-shrinkage", "with --missing, do not keep rows with few cells near the average").For("NoShrinkage")
	f.Float(&c.AlphaW, option.NonNegative, "alpha-w", "the penalty on the rows' weights (default 0)").For("AlphaW")
	f.Float(&c.AlphaH, option.NonNegative, "alpha-h", "the penalty on the components (default 0)").For("AlphaH")
	f.Float(&c.L1Ratio, option.Unit, "l1-ratio", "the share of those penalties that is L1 and not L2 (default 0)").For("L1Ratio")
	o.text.declare(f)
	o.topics.declare(f.Under(outputFlags))
}

func (o *nmfFlags) prepare(s *session, shared *fitFlags) error {
	c, f := &o.config, s.flags(methodFlags)
	if len(shared.reading.Triplets) == 3 && !f.Given("missing") {
		c.Missing = nmf.EmptyMissing
	}
	c.Seed, shared.reading.Ratings = shared.seed, c.Missing != nmf.NoneMissing
	shared.reading.Missing = shared.reading.Missing || shared.reading.Ratings
	shared.forMatrices = []string{"missing", "standardize"}
	if f.Given("tol") && c.Tolerance == 0 {
		c.Iterations, c.MaxIterations = cmp.Or(c.MaxIterations, 200), 0
	}
	if err := s.usage(
		f.Only(c.Missing == nmf.NoneMissing, "is for --missing none", "standardize"),
		f.Only(c.Missing != nmf.NoneMissing, "is for --missing", "no-shrinkage"),
		f.Only(f.Given("alpha-w", "alpha-h"), "is for --alpha-w and --alpha-h", "l1-ratio"),
		f.Only(c.Solver != nmf.CoordinateDescent || c.Loss == nmf.Frobenius, "cd is for --loss frobenius; use mu", "solver"),
	); err != nil {
		return err
	}
	o.text.config.Unsigned = o.text.config.Unsigned || o.text.config.Hash != 0
	return o.text.prepare(s, shared)
}

func fitNMF[T matrix.Float](ctx context.Context, j *job[T], o *nmfFlags) (err error) {
	var first []pipeline.Part
	var documents []string
	if j.x == nil {
		if o.topics.documents > 0 {
			documents = j.corpus.texts
		}
		config, err := j.forTopics(o.text.config)
		if err != nil {
			return err
		}
		vectorizer, err := j.vectorize(ctx, config)
		if err != nil {
			return err
		}
		first = append(first, vectorizer)
	}
	rows, cols := j.x.Dims()
	config := o.config
	config.Components = cmp.Or(j.k, max(1, min(10, rows/2, cols/2)))
	var w *matrix.Dense[T]
	fit := func(ctx context.Context, x matrix.Matrix[T], config nmf.Config) (m *nmf.Model[T], _ *matrix.Dense[T], err error) {
		if m, w, err = nmf.FitTransform(ctx, x, config); err == nil && m.Missing() != nmf.NoneMissing && j.model != "" {
			m, err = m.WithRatings(ctx, x, namesOrNumbers(j.in.names.IDs, rows), namesOrNumbers(j.in.names.Columns, cols))
		}
		return m, w, err
	}
	if err := j.fit(ctx, pipeline.UseFused(func(ctx context.Context, x matrix.Matrix[T], config nmf.Config) (*nmf.Model[T], error) {
		m, _, err := fit(ctx, x, config)
		return m, err
	}, fit, config), config.Components); err != nil {
		return err
	}
	m, _ := pipeline.Find[*nmf.Model[T]](j.fitted.Model)
	if m.HitLimit() {
		j.notice("the fit was still improving after %d iterations; raise --max-iter for a closer one", m.Iterations())
	}
	if j.fitted.Model, err = pipeline.Assemble[T](j.fitted.Columns(), append(first, j.fitted.Model)...); err == nil {
		j.reportTopics(o.topics, m, w, documents)
	}
	return err
}

// namesOrNumbers returns the names of n rows or columns, or else their numbers from 1.
func namesOrNumbers(names []string, n int) []string {
	for i := len(names); i < n; i++ {
		names = append(names, strconv.Itoa(i+1))
	}
	return names
}

// topColumns returns the n heaviest columns of each component, without those of weight 0.
func topColumns[T matrix.Float](m *nmf.Model[T], n int) [][]int {
	columns := m.TopColumns(n)
	for c := range columns {
		columns[c] = slices.DeleteFunc(columns[c], func(j int) bool { return m.Weight(c, j) == 0 })
	}
	return columns
}

// takesMissing reports whether the model's input may have empty cells.
func takesMissing[T matrix.Float](m model[T]) bool {
	factors, ok := m.Parts()[0].(*nmf.Model[T])
	return ok && factors.Missing() != nmf.NoneMissing
}

func (v *view[T]) showNMF(m *nmf.Model[T]) {
	v.title, v.solver, v.prefix = "NMF", m.Solver().String(), "part"
	noun := "Part"
	if v.Vectorizer() != nil {
		v.prefix, noun = "topic", "Topic"
	}
	v.basis = denseBasis(m.Components)
	v.details = func(r *report.Report) {
		r.Set("reconstruction_err", m.ReconstructionError())
		r.Set("n_iter", m.Iterations())
		r.Set("hit_limit", m.HitLimit())
		r.Fact("iterations", "%d", m.Iterations())
		r.Fact("error", "%s (%v)", report.Number(m.ReconstructionError()), m.Loss())
		v.reportTop(r, topColumns(m, topCount))
	}
	v.figure = func(_ context.Context, _ matrix.Source[T], in *input) (figure, error) {
		panels := v.componentBars(noun, topColumns(m, topCount), func(c, j int) float64 { return float64(m.Weight(c, j)) })
		if panels == nil {
			return nil, errors.New("--plot: every component is zero, so there is nothing to draw")
		}
		return grid("NMF of "+in.title(), columnsFor(len(panels)), panels), nil
	}
}
