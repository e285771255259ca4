package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

const predictionColumn = "prediction"

func (s *session) predict() *cobra.Command {
	cmd := &cobra.Command{
		Use: "predict MODEL INPUT", Short: "Give each row's class or cluster, or each cell's rating",
		Example: `  lowrank predict wine.lowrank new.csv --probabilities
  lowrank predict ratings.lowrank pairs.csv --triplets user,item`,
	}
	var probabilities bool
	option.Under(cmd, outputFlags).Bool(&probabilities, "probabilities", "add a column for the probability of each class")
	return s.applyCommand(cmd, numbers|texts, "write a line for each of the input's to `FILE`: .csv, .tsv or .parquet (default CSV on standard output)",
		func(ctx context.Context, a *application) error { return predict[float32](ctx, a, probabilities) },
		func(ctx context.Context, a *application) error { return predict[float64](ctx, a, probabilities) })
}

func predict[T matrix.Float](ctx context.Context, a *application, probabilities bool) error {
	m, err := loadWithin[T](ctx, a)
	if err != nil {
		return err
	}
	parts := m.Parts()
	_, assigns := parts[len(parts)-1].(pipeline.Predictor[T])
	switch {
	case !assigns && !takesMissing(m):
		return fmt.Errorf(`%s: it predicts nothing, as it is no classifier, clustering or NMF with --missing; "lowrank transform" applies it`, a.modelPath)
	case probabilities && m.Classes() == nil:
		return usagef("--probabilities is for a classifier, and %s is none", a.modelPath)
	case takesMissing(m) && (a.reading.Triplets != nil || m.origin.layout.Triplets != nil):
		return predictCells(ctx, a, m, parts[0].(*nmf.Model[T]))
	case takesMissing(m):
		return completeRows(ctx, a, m, parts[0].(*nmf.Model[T]))
	case a.output != "" && !files.KeepsNames(a.output):
		return usagef("-o %s has no place for the names of classes; use .csv, .tsv or .parquet", a.output)
	}
	return predictRows(ctx, a, m, probabilities)
}

// predictRows writes the class or the cluster of each row.
func predictRows[T matrix.Float](ctx context.Context, a *application, m model[T], withProbabilities bool) error {
	in, x, err := readFor(ctx, a, m)
	if err != nil {
		return err
	}
	rows, cols := x.Dims()
	var classes []string
	if m.Classes() != nil {
		classes = m.Classes().Names()
	}
	names, shares := in.outputNames(nil), matrix.New[T](rows, 0)
	if withProbabilities {
		if err := a.budget.check(denseBytes[T](rows, len(classes)), "the probabilities", "predict a part of the rows at a time"); err != nil {
			return err
		}
		shares = matrix.New[T](rows, len(classes))
		for _, class := range classes {
			names.Columns = append(names.Columns, "probability_"+class)
		}
	}
	predictions := make([]string, 0, rows)
	if err := matrix.Visit(ctx, matrix.Chunks(x, 1<<14), func(first int, block matrix.Matrix[T]) error {
		codes, err := m.Predict(ctx, block)
		for _, code := range codes {
			if classes == nil {
				predictions = append(predictions, strconv.Itoa(code))
			} else {
				predictions = append(predictions, classes[code])
			}
		}
		if err != nil || !withProbabilities {
			return err
		}
		p, err := m.Probabilities(ctx, block)
		if err != nil {
			return err
		}
		return linalg.Copy(ctx, shares.Slice(first, first+len(codes), 0, len(classes)), p)
	}); err != nil {
		return a.explain(err, in)
	}
	names.Fields = append(slices.Clone(names.Fields), files.Field{Name: predictionColumn, Values: predictions})
	addMatrix(a.session, a.orStdout(a.output), shares, names)

	_, k := m.Dims()
	r := newReport(rows, cols, k, m.view().solver)
	r.Headline = report.Of(rows, "prediction")
	if classes != nil {
		r.Set("classes", classes)
		reportAccuracy(r, predictions, in.names.Labels)
	}
	if a.json && a.output == "" {
		r.Set("predictions", predictions)
		if withProbabilities {
			r.Set("probabilities", slices.Collect(slices.Chunk(linalg.Raw(shares).Data, len(classes))))
		}
	}
	return a.finish(ctx, r, in)
}

// reportAccuracy adds the share of the predictions that are right, if the true labels are known.
func reportAccuracy(r *report.Report, predictions, truth []string) {
	if truth == nil {
		return
	}
	correct := 0
	for i, label := range truth {
		if label == predictions[i] {
			correct++
		}
	}
	accuracy := float64(correct) / float64(len(truth))
	r.Set("accuracy", accuracy)
	r.Fact("accuracy", "%s", report.Percent(accuracy))
}

// onlyClassifies reports whether transforming by m would return its input.
func (m model[T]) onlyClassifies() bool {
	parts := m.Parts()
	in, out := m.Dims()
	_, transforms := parts[0].(pipeline.Transformer[T])
	_, selects := parts[0].(*forest.Model[T])
	return len(parts) == 1 && m.Classes() != nil && (!transforms || selects && in == out)
}
