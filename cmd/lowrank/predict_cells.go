package main

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

// predictCells writes the value of the cell that each line names.
func predictCells[T matrix.Float](ctx context.Context, a *application, m model[T], factors *nmf.Model[T]) error {
	ratings := factors.Ratings()
	if ratings == nil {
		return fmt.Errorf(`%s: it does not remember its rows, so it cannot look them up; fit it again with "lowrank nmf"`, a.modelPath)
	}
	how := a.reading
	how.MatchTriplets = m.origin.layout.Triplets
	in, err := a.open(ctx, a.inputPath, how)
	if err != nil {
		return err
	}
	rows, columns, err := files.ReadPairs(ctx, in.file)
	if err != nil {
		return in.readError(err)
	}
	if err := a.finishReading(ctx, in, len(rows.Values)); err != nil {
		return err
	}
	a.lap(&a.seconds.Read)
	values, newRows, newColumns := make([]T, len(rows.Values)), 0, 0
	for i, row := range rows.Values {
		values[i] = T(ratings.Predict(row, columns.Values[i]))
		hasRow, hasColumn := ratings.Knows(row, columns.Values[i])
		if !hasRow {
			newRows++
		}
		if !hasColumn {
			newColumns++
		}
	}
	for i, lines := range []int{newRows, newColumns} {
		if lines > 0 {
			a.notice("%s with a %s that the fit never saw got a mean", report.Of(lines, "line"), []string{"row", "column"}[i])
		}
	}
	rows.Name, columns.Name = "row", "column"
	addMatrix(a.session, a.orStdout(a.output), rowsOf(values, 1), files.Names{Fields: []files.Field{rows, columns}, Columns: []string{predictionColumn}})
	cols, k := m.Dims()
	r := newReport(len(values), cols, k, factors.Solver().String())
	r.Headline = report.Of(len(values), "prediction")
	r.Set("unknown_rows", newRows)
	r.Set("unknown_columns", newColumns)
	if a.json && a.output == "" {
		r.Set("predictions", values)
	}
	return a.finish(ctx, r, in)
}

// completeRows writes the input with a prediction in each of its gaps.
func completeRows[T matrix.Float](ctx context.Context, a *application, m model[T], factors *nmf.Model[T]) error {
	in, x, err := readFor(ctx, a, m)
	if err != nil {
		return err
	}
	rows, cols := x.Dims()
	addMatrix(a.session, a.orStdout(a.output), completed[T]{matrix.Chunks(x, max(1, 1<<20/cols)), factors}, in.outputNames(m.Columns()))
	_, k := m.Dims()
	r := newReport(rows, cols, k, factors.Solver().String())
	r.Headline = "Filled the gaps of " + describeShape(rows, cols)
	return a.finish(ctx, r, in)
}

// completed is rows whose gaps are filled as they are read.
type completed[T matrix.Float] struct {
	matrix.Source[T]
	factors *nmf.Model[T]
}

func (c completed[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	return matrix.Visit(ctx, c.Source, func(first int, block matrix.Matrix[T]) error {
		full, err := c.factors.Complete(ctx, block)
		if err != nil {
			return err
		}
		return visit(first, full)
	})
}
