package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

var metricNames = []string{"euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev"}

// pair is one matrix or two whose rows are compared. Without a second, y is nil
// and second is first.
type pair[T matrix.Float] struct {
	first, second *input
	x, y          matrix.Matrix[T]
}

// openPair checks the paths, opens the first input, and reports whether to work in float32.
func (s *session) openPair(ctx context.Context, paths []string, how reading, targets ...target) (first *input, single bool, err error) {
	if err := how.check(s, paths...); err != nil {
		return nil, false, err
	}
	if err := s.checkTargets(paths, targets...); err != nil {
		return nil, false, err
	}
	if first, err = s.open(ctx, paths[0], how); err != nil {
		return nil, false, err
	}
	return first, how.single(s, first.file.Float32()), nil
}

// readPair reads both inputs, and matches the columns of the second to the first by name.
func readPair[T matrix.Float](ctx context.Context, s *session, first *input, others []string) (p pair[T], err error) {
	defer s.lap(&s.seconds.Read)
	p.first, p.second = first, first
	if p.x, err = readFinite[T](ctx, s, first); err != nil || len(others) == 0 {
		return p, err
	}
	how := first.flags
	_, width := p.x.Dims()
	how.follow(first.origin(), width)
	if how.Match != nil {
		how.Label, how.Columns, how.Drop = "", nil, nil
	}
	if p.second, err = s.open(ctx, others[0], how); err != nil {
		return p, err
	}
	if p.y, err = readFinite[T](ctx, s, p.second); err != nil {
		return p, err
	}
	if _, cols := p.y.Dims(); cols != width {
		return p, fmt.Errorf("%s has %s and %s has %s; they need the same ones", first.name, report.Of(width, "column"), p.second.name, report.Count(cols))
	}
	return p, nil
}

// readFinite checks the values at once, while it is plain which input holds a fault.
func readFinite[T matrix.Float](ctx context.Context, s *session, in *input) (matrix.Matrix[T], error) {
	x, err := readMatrix[T](ctx, s, in)
	if err != nil {
		return nil, err
	}
	if _, err := x.MaxAbs(ctx); err != nil {
		return nil, s.explain(err, in)
	}
	return x, nil
}

type distanceFlags struct {
	metric  pairwise.Metric
	kernel  pairwise.Kernel
	output  string
	plot    plotting
	reading reading
}

func (s *session) distances() *cobra.Command {
	cmd := &cobra.Command{
		Use: "distances X [Y]", Short: "Distances or kernel values between all rows of one matrix, or of two",
		Example: `  lowrank distances vectors.npy --metric cosine -o distances.npy
  lowrank distances @iris --kernel rbf --gamma 0.5 --plot kernel.png`,
	}
	o := new(distanceFlags)
	f := option.Under(cmd, methodFlags)
	f.Enum(&o.metric, "metric", "the distance", metricNames...)
	f.Enum(&o.kernel.Kind, "kernel", "a similarity in its place (default none)", kernelNames...)
	declareKernelParameters(&o.kernel, f)
	f.Under(outputFlags).String(&o.output, "output,o", "write a row for each row of X to `FILE` (default CSV on standard output)")
	o.reading.declareKeep(f.Under(outputFlags))
	o.plot.declare(f.Under(outputFlags))
	o.reading.declare(f.Under(inputFlags), numbers|unlabelled)
	s.budget.declare(f.Under(option.General), "by writing rows as they are computed")
	return s.command(cmd, func(ctx context.Context, args []string) error {
		if err := cmp.Or(s.usage(f.OneOf("metric", "kernel"), checkKernel(o.kernel, f)), o.plot.prepare(s), o.reading.checkKeep(s.orStdout(o.output))); err != nil {
			return err
		}
		first, single, err := s.openPair(ctx, args, o.reading, matrixFile("-o", o.output), figureFile(o.plot.path))
		if err != nil {
			return err
		}
		if single {
			return distances[float32](ctx, s, o, first, args[1:])
		}
		return distances[float64](ctx, s, o, first, args[1:])
	})
}

func distances[T matrix.Float](ctx context.Context, s *session, o *distanceFlags, first *input, others []string) error {
	p, err := readPair[T](ctx, s, first, others)
	if err != nil {
		return err
	}
	var measure pairwise.Measure = o.metric
	key, name := "metric", o.metric.String()
	what := name + " distance"
	if s.flags(methodFlags).Given("kernel") {
		measure, key, name = o.kernel, "kernel", o.kernel.Kind.String()
		what = name + " kernel"
	}
	rows, cols := p.x.Dims()
	y := cmp.Or(p.y, p.x)
	width, _ := y.Dims()
	output := o.output
	if o.plot.path == "" {
		output = s.orStdout(output)
	}

	// The engine may keep a centred copy of each input, and a stream holds one block.
	inputs := 2 * (heldBytes(p.x) + heldBytes[T](p.y))
	var all matrix.Source[T]
	switch size := denseBytes[T](rows, width); {
	case output == "" && o.plot.path != "":
	case size+inputs <= s.budget.room()/2:
		all, err = pairwise.Matrix(ctx, p.x, p.y, measure)
	case output == "":
		return usagef("the result takes %s, too much to hold; write it to a file with -o", memory.Format(float64(size)))
	default:
		if err = s.budget.check(inputs+leastRoom+min(size, denseBytes[T](8<<20, 1)), "comparing these rows", "use --float32"); err == nil {
			all, err = pairwise.Stream(ctx, p.x, p.y, measure)
		}
	}
	if err != nil {
		return s.explain(err, first)
	}
	names := files.Names{IDName: first.names.IDName, IDs: first.names.IDs, Fields: first.names.Fields, Columns: p.second.names.IDs}
	addMatrix(s, output, all, names)
	o.plot.add(s, func(ctx context.Context) (figure, error) { return heatMap(ctx, p, measure, what) })

	r := newReport(rows, cols, width, "exact")
	r.Set(key, name)
	r.Headline = fmt.Sprintf("The %s of %s × %s rows, over %s", what, report.Count(rows), report.Count(width), report.Of(cols, "column"))
	return s.finish(ctx, r, first)
}

// heatMap draws the measure between the first rows of each side.
func heatMap[T matrix.Float](ctx context.Context, p pair[T], measure pairwise.Measure, what string) (figure, error) {
	const maxRows = 1000
	head := func(x matrix.Matrix[T], in *input) (matrix.Matrix[T], string) {
		if rows, _ := x.Dims(); rows > maxRows {
			return x.RowRange(0, maxRows), "First " + report.Of(maxRows, "row") + " of " + in.title()
		}
		return x, "Row of " + in.title()
	}
	x, down := head(p.x, p.first)
	y, across := head(cmp.Or(p.y, p.x), p.second)
	values, err := pairwise.Matrix(ctx, x, y, measure)
	if err != nil {
		return nil, err
	}
	figure := chart.HeatMap{Title: "All pairs", XLabel: across, YLabel: down, BarLabel: what, Values: matrix.Convert[float64](values)}
	names := func(in *input, rows int) []string {
		for _, all := range [][]string{in.names.IDs, in.names.Labels} {
			if all != nil {
				return all[:rows]
			}
		}
		return nil
	}
	figure.RowNames, figure.ColumnNames = names(p.first, values.Rows()), names(p.second, values.Cols())
	return figure, nil
}
