package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

type pairFlags struct {
	fitFlags
	above float64
	text  tfidfFlags
}

func (s *session) pairs() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pairs INPUT", Short: "Each pair of rows or documents whose cosine reaches a threshold, such as near-duplicates",
		Long: "List each pair of rows or documents whose cosine is at least --above, once, exactly and in the input's order.\n" +
			"They go by their ids, or else rows by their index from 0 and documents by their number from 1.",
		Example: `  lowrank pairs embeddings.npy --above 0.95 -o duplicates.csv
  lowrank pairs articles.jsonl --id url --text body --above 0.8`,
	}
	o := new(pairFlags)
	f := option.Under(cmd, methodFlags)
	f.Float(&o.above, option.Cosine, "above", "the least cosine of a pair (required)")
	o.text.declare(f)
	f.Under(outputFlags).String(&o.output, "output,o", "write a line for each pair to `FILE`: .csv or .tsv (default CSV on standard output)")
	o.reading.declare(f.Under(inputFlags), numbers|texts|unlabelled)
	return s.command(cmd, func(ctx context.Context, args []string) error {
		if !f.Given("above") {
			return usagef("--above is missing: give the least cosine of a pair, such as 0.9")
		}
		if err := o.text.prepare(s, &o.fitFlags); err != nil {
			return err
		}
		o.output = s.orStdout(o.output)
		in, single, err := s.openPair(ctx, append(args[:1:1], o.otherInputs...), o.reading, target{"-o", o.output, files.CheckRecords})
		if err != nil {
			return err
		}
		if single {
			return pairs(ctx, &job[float32]{session: s, fitFlags: &o.fitFlags, in: in}, o)
		}
		return pairs(ctx, &job[float64]{session: s, fitFlags: &o.fitFlags, in: in}, o)
	})
}

func pairs[T matrix.Float](ctx context.Context, j *job[T], o *pairFlags) error {
	if err := j.read(ctx, numbers|texts, false); err != nil {
		return err
	}
	j.lap(&j.seconds.Read)
	noun, firstNumber := "row", 0
	if j.x == nil {
		noun, firstNumber = "document", 1
		if _, err := j.vectorize(ctx, o.text.config); err != nil {
			return j.explain(err, j.in)
		}
	}
	x, _ := j.x.(matrix.Matrix[T])
	if _, err := x.MaxAbs(ctx); err != nil {
		return j.explain(err, j.in)
	}
	name := func(i int) string {
		if ids := j.in.names.IDs; ids != nil {
			return ids[i]
		}
		return strconv.Itoa(firstNumber + i)
	}
	count := 0
	join := func(write func(cells ...string) error) error {
		defer j.lap(&j.seconds.Fit)
		if err := write("first", "second", "cosine"); err != nil {
			return err
		}
		return pairwise.Pairs(ctx, x, o.above, func(first, second int, cosine float64) error {
			count++
			return write(name(first), name(second), strconv.FormatFloat(cosine, 'g', -1, 64))
		})
	}
	if o.output == "" {
		if err := join(func(...string) error { return nil }); err != nil {
			return j.explain(err, j.in)
		}
	}
	j.outputs.add(o.output, func(ctx context.Context, w io.Writer) error { return files.WriteRecords(ctx, w, o.output, join) })
	return j.finishWith(ctx, func() *report.Report {
		rows, cols := x.Dims()
		r := newReport(rows, cols, 0, "exact")
		r.Set("n_pairs", count)
		r.Set("above", o.above)
		r.Headline = fmt.Sprintf("%s with a cosine of at least %g among %s", report.Of(count, "pair"), o.above, report.Of(rows, noun))
		return r
	}, j.in)
}
