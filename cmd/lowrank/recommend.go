package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

func (s *session) recommend() *cobra.Command {
	cmd := &cobra.Command{
		Use: "recommend MODEL INPUT", Short: "List each row's best unobserved columns by an svd or nmf model",
		Example: `  lowrank svd ratings.csv --triplets user,item,rating --model ratings.lowrank
  lowrank recommend ratings.lowrank ratings.csv -n 3`,
	}
	n := 10
	option.Under(cmd, outputFlags).Int(&n, 1, "number,n", "columns to list for each row (default 10)")
	return s.applyCommand(cmd, numbers|unlabelled, "write a line of row, prediction or score, and column for each to the CSV `FILE` (default standard output)",
		func(ctx context.Context, a *application) error { return recommend[float32](ctx, a, n) },
		func(ctx context.Context, a *application) error { return recommend[float64](ctx, a, n) })
}

// recommender is a truncated SVD or an NMF.
type recommender[T matrix.Float] interface {
	Recommend(ctx context.Context, x matrix.Matrix[T], n int) ([][]nmf.Prediction, error)
}

func recommend[T matrix.Float](ctx context.Context, a *application, n int) error {
	m, err := loadWithin[T](ctx, a)
	if err != nil {
		return err
	}
	factors, ok := m.Parts()[0].(recommender[T])
	if !ok {
		return fmt.Errorf(`%s: it cannot recommend; fit "lowrank svd" or "lowrank nmf" to the ratings as they are, with --triplets user,item,rating`, a.modelPath)
	}
	a.reading.MatchNothing = true
	in, x, err := readFor(ctx, a, m)
	if err != nil {
		return err
	}
	var best [][]nmf.Prediction
	if err := matrix.Visit(ctx, x, func(_ int, block matrix.Matrix[T]) error {
		entries, err := factors.Recommend(ctx, block, n)
		best = append(best, entries...)
		return err
	}); err != nil {
		return a.explain(err, in)
	}

	v := m.view()
	heading := "score" // a model that took gaps for zeros only ranks
	if takesMissing(m) {
		heading = predictionColumn
	}
	names := files.Names{IDName: cmp.Or(in.names.IDName, "row"), Columns: []string{heading}, LabelName: "column"}
	if in.file.Triplets() {
		names.IDName = "row"
	}
	var predictions []T
	for i, entries := range best {
		id := strconv.Itoa(i + 1)
		if in.names.IDs != nil {
			id = in.names.IDs[i]
		}
		for _, entry := range entries {
			names.IDs, names.Labels = append(names.IDs, id), append(names.Labels, v.columnName(entry.Column))
			predictions = append(predictions, T(entry.Value))
		}
	}
	if len(predictions) == 0 {
		return fmt.Errorf("%s: every cell is observed, so there is nothing to recommend", in.name)
	}
	addMatrix(a.session, a.orStdout(a.output), rowsOf(predictions, 1), names)
	rows, cols := x.Dims()
	_, k := m.Dims()
	r := newReport(rows, cols, k, v.solver)
	r.Headline = report.Of(len(predictions), "recommendation") + " for " + report.Of(rows, "row")
	if a.json && a.output == "" {
		list := make([]report.Object, len(predictions))
		for i := range list {
			list[i].Set("row", names.IDs[i])
			list[i].Set("column", names.Labels[i])
			list[i].Set(heading, predictions[i])
		}
		r.Set("recommendations", list)
	}
	return a.finish(ctx, r, in)
}
