package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

type evaluateFlags struct {
	k           int
	split       datasets.SplitConfig
	standardize bool
	text        tfidfFlags
	plot        plotting
	reading     reading
}

func (s *session) evaluate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "evaluate INPUT", Short: "Compare the methods by how well a classifier does on their output",
		Long: "Split the rows by class into a training and a test part. Fit each method that suits the input,\n" +
			"and then a logistic model, on the first, and show the accuracy on the second.",
		Example: "  lowrank evaluate wine.csv --label class -k 2",
	}
	o := &evaluateFlags{k: 2, split: datasets.SplitConfig{TestShare: 0.3}}
	f := option.Under(cmd, methodFlags)
	f.Int(&o.k, 1, "components,k", "columns to reduce to (default 2)").For("Components")
	f.Float(&o.split.TestShare, option.Fraction, "test-share", "the share of the rows kept for testing (default 0.3)").For("TestShare")
	f.Bool(&o.standardize, "standardize", "scale columns to unit variance first; dense input is, unless --standardize=false")
	o.text.declare(f)
	o.plot.declare(f.Under(outputFlags))
	o.reading.declare(f.Under(inputFlags), numbers|texts)
	f.Under(option.General).Seed(&o.split.Seed)
	return s.command(cmd, func(ctx context.Context, args []string) error {
		shared := &fitFlags{reading: o.reading, plot: o.plot}
		if err := o.text.prepare(s, shared); err != nil {
			return err
		}
		if err := shared.check(s, args[0]); err != nil {
			return err
		}
		o.reading.splitsFirst = true
		in, err := s.open(ctx, args[0], o.reading)
		if err != nil {
			return err
		}
		if o.reading.single(s, in.file.Float32()) {
			return evaluate(ctx, &job[float32]{session: s, fitFlags: shared, in: in}, o)
		}
		return evaluate(ctx, &job[float64]{session: s, fitFlags: shared, in: in}, o)
	})
}

// outcome is how one method did.
type outcome struct {
	Method     string  `json:"method"`
	Components int     `json:"n_components"`
	Correct    int     `json:"correct"`
	Accuracy   float64 `json:"accuracy"`
	Seconds    float64 `json:"seconds"`
}

// trial is the two parts of the data.
type trial[T matrix.Float] struct {
	train, test             matrix.Matrix[T]
	trainLabels, testLabels []string
}

func evaluate[T matrix.Float](ctx context.Context, j *job[T], o *evaluateFlags) error {
	if err := j.read(ctx, numbers|texts, false); err != nil {
		return err
	}
	j.lap(&j.seconds.Read)
	classes, err := j.in.classes()
	if err != nil {
		return err
	}
	t, err := splitInput(ctx, j, o)
	if err != nil {
		return j.explain(err, j.in)
	}
	if err := t.prepare(ctx, j.session, j.in); err != nil {
		return err
	}
	trainRows, cols := t.train.Dims()
	k := o.k
	if limit := min(trainRows, cols); k > limit && j.flags(methodFlags).Given("components") {
		return fmt.Errorf("%s: -k is %d, want at most %d for a training part of %s", j.in.name, k, limit, describeShape(trainRows, cols))
	}
	k = min(k, cols)
	_, isDense := t.train.(*matrix.Dense[T])
	standardize := o.standardize || isDense && !j.flags(methodFlags).Given("standardize")

	var outcomes []outcome
	for _, c := range candidates(t.train, k, classes.Len(), o.split.Seed) {
		steps := c.steps
		if standardize {
			steps = append([]pipeline.Step[T]{scaler[T](scale.Config{NoMean: !isDense || c.name == "nmf"})}, steps...)
		}
		result, err := t.run(ctx, c.name, steps)
		if err != nil && (ctx.Err() != nil || c.steps == nil) {
			return j.explain(err, j.in)
		} else if err != nil {
			j.notice("%s is left out: %s", c.name, j.oneLine(errors.New(j.describe(err))))
			continue
		}
		outcomes = append(outcomes, result)
	}

	r := newReport(len(j.in.names.Labels), cols, k, "logistic")
	r.Set("n_train", trainRows)
	r.Set("n_test", len(t.testLabels))
	r.Set("standardized", standardize)
	r.Set("results", outcomes)
	r.Headline = fmt.Sprintf("Logistic accuracy on %s of %s, after training on %s",
		report.Of(len(t.testLabels), "test row"), j.in.name, report.Count(trainRows))
	r.Fact("standardized", "%s", map[bool]string{true: "yes", false: "no"}[standardize])
	r.Rows = [][]string{{"accuracy", "correct", "seconds", "columns", "method"}}
	bars := chart.Bars{Axes: chart.Axes{Title: "Logistic model on " + j.in.title(), XLabel: "Test accuracy", XRange: chart.Range{Max: 115}}, Unit: "%"}
	for _, result := range outcomes {
		r.Rows = append(r.Rows, []string{report.Percent(result.Accuracy), report.Count(result.Correct),
			fmt.Sprintf("%.3f", result.Seconds), report.Count(result.Components), result.Method})
		bars.Names = append(bars.Names, result.Method+", "+report.Of(result.Components, "column"))
		bars.Values = append(bars.Values, 100*result.Accuracy)
	}
	j.plot.add(j.session, func(context.Context) (figure, error) { return bars, nil })
	return j.finish(ctx, r, j.in)
}

// splitInput divides the rows. The vocabulary of text comes from the training part alone.
func splitInput[T matrix.Float](ctx context.Context, j *job[T], o *evaluateFlags) (t trial[T], err error) {
	y := j.in.names.Labels
	train, test, err := datasets.SplitStratified(y, o.split)
	if err != nil {
		return t, err
	}
	t.trainLabels, t.testLabels = datasets.Select(y, train), datasets.Select(y, test)
	defer func() { j.x = nil }()
	if x, ok := j.x.(matrix.Matrix[T]); ok && j.in.how.impute == nil && len(j.in.how.Categorical) == 0 {
		_, err = x.MaxAbs(ctx)
	}
	switch x := j.x.(type) {
	case *matrix.Dense[T]:
		t.train, t.test = x.SelectRows(train), x.SelectRows(test)
	case *sparse.CSR[T]:
		t.train, t.test = x.SelectRows(train), x.SelectRows(test)
	default:
		documents := j.corpus.take()
		var vectorizer *tfidf.Model[T]
		if vectorizer, t.train, err = tfidf.FitTransform[T](ctx, datasets.Select(documents, train), o.text.config); err == nil {
			t.test, err = vectorizer.Transform(ctx, datasets.Select(documents, test))
		}
	}
	return t, err
}

// prepare fits --one-hot and --impute to the training part alone, and applies them to both.
func (t *trial[T]) prepare(ctx context.Context, s *session, in *input) error {
	if err := fitPreparation[T](ctx, s, in, t.train); err != nil {
		return err
	}
	for _, part := range []*matrix.Matrix[T]{&t.train, &t.test} {
		x, err := prepared[T](ctx, s, in, *part, true)
		if err != nil {
			return err
		}
		*part, _ = x.(matrix.Matrix[T])
	}
	return nil
}

type candidate[T matrix.Float] struct {
	name  string
	steps []pipeline.Step[T]
}

// candidates returns no reduction at all, and then the methods that suit x.
func candidates[T matrix.Float](x matrix.Matrix[T], k, classes int, seed uint32) []candidate[T] {
	// Beyond these, a method's square matrices would make it by far the slowest.
	const maxSide, landmarks = 4000, 500
	rows, cols := x.Dims()
	list := []candidate[T]{{name: "none"}}
	add := func(name string, suits bool, step pipeline.Step[T]) {
		if suits {
			list = append(list, candidate[T]{name, []pipeline.Step[T]{step}})
		}
	}
	kernel := kpca.Config{Components: k, Kernel: pairwise.Kernel{Kind: pairwise.RBF}, Seed: seed}
	if rows > maxSide {
		kernel.Landmarks = min(rows, max(landmarks, 2*k))
	}
	_, isDense := x.(*matrix.Dense[T])
	add("pca", true, pipeline.Use(pca.Fit[T], pca.Config{Components: k, Seed: seed}))
	add("svd", true, pipeline.UseFused(tsvd.Fit[T], tsvd.FitTransform[T], tsvd.Config{Components: k, Seed: seed}))
	add("lda", cols <= maxSide, pipeline.Supervised(lda.Fit[T, string], lda.Config{Components: min(k, classes-1)}))
	add("kpca", isDense, pipeline.UseFused(kpca.Fit[T], kpca.FitTransform[T], kernel))
	add("nmf", !hasNegative(x), pipeline.UseFused(nmf.Fit[T], nmf.FitTransform[T], nmf.Config{Components: k, Seed: seed}))
	add("agglomerate", isDense && cols <= maxSide, pipeline.Use(agglo.Fit[T], agglo.Config{Components: k}))
	add("project", true, pipeline.Use(randproj.Fit[T], randproj.Config{Components: k, Distribution: randproj.Gaussian, Seed: seed}))
	return list
}

func hasNegative[T matrix.Float](x matrix.Matrix[T]) bool {
	var values []T
	switch x := x.(type) {
	case *matrix.Dense[T]:
		values = linalg.Raw(x).Data
	case *sparse.CSR[T]:
		_, _, values = x.Raw()
	}
	return slices.ContainsFunc(values, func(v T) bool { return v < 0 })
}

// run fits the steps and a logistic model to the training part, and scores the test part.
func (t *trial[T]) run(ctx context.Context, name string, steps []pipeline.Step[T]) (outcome, error) {
	start, result := time.Now(), outcome{Method: name}
	steps = append(steps, pipeline.Supervised(logistic.Fit[T, string], logistic.Config{}))
	m, err := pipeline.Fit(ctx, pipeline.Data[T]{Rows: t.train, Labels: t.trainLabels}, steps...)
	if err != nil {
		return result, err
	}
	predicted, err := m.Predict(ctx, t.test)
	if err != nil {
		return result, err
	}
	names := m.Classes().Names()
	for i, code := range predicted {
		if names[code] == t.testLabels[i] {
			result.Correct++
		}
	}
	_, result.Components = m.Dims()
	result.Accuracy, result.Seconds = float64(result.Correct)/float64(len(predicted)), time.Since(start).Seconds()
	return result, nil
}
