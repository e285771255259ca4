package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/matrix"
)

func (s *session) scale() *cobra.Command {
	return fitCommand(s, method[scale.Config]{
		name: "scale", short: "Give each column mean 0 and variance 1",
		example: `  lowrank scale wine.csv --label class -o scaled.csv --model scaler.lowrank`,
		reads:   numbers, streams: true,
		declare: func(c *scale.Config, f option.Set) {
			f.Bool(&c.NoMean, "no-mean", "leave the mean in, as sparse input needs").For("NoMean")
			f.Bool(&c.NoStd, "no-std", "leave the spread as it is").For("NoStd")
		},
		fit32: fitScale[float32], fit64: fitScale[float64],
	})
}

// scaler returns the scaling step, to which NaN is bad data as it is to every method.
func scaler[T matrix.Float](config scale.Config) pipeline.Step[T] {
	config.RejectNaN = true
	return pipeline.Use(scale.Fit[T], config)
}

// scaleInPlace is that step for rows that the command owns, and so need not copy.
func scaleInPlace[T matrix.Float](ctx context.Context, x *matrix.Dense[T], config scale.Config) (*scale.Model[T], error) {
	config.RejectNaN = true
	m, err := scale.Fit[T](ctx, x, config)
	if err != nil {
		return nil, err
	}
	return m, m.TransformInto(ctx, x, x)
}

func fitScale[T matrix.Float](ctx context.Context, j *job[T], config *scale.Config) error {
	const columnBytes = 256 // of the running sums, the model and the report
	_, cols := j.x.Dims()
	if err := j.reserve(ctx, columnBytes*int64(cols), 0, ""); err != nil {
		return err
	}
	x, isDense := j.x.(*matrix.Dense[T])
	if !isDense || !j.wantsRows() {
		return j.fit(ctx, scaler[T](*config), cols)
	}
	m, err := scaleInPlace(ctx, x, *config)
	if err == nil {
		j.z = x
		j.fitted.Model, err = pipeline.Assemble[T](j.in.names.Columns, m)
	}
	return err
}

func (v *view[T]) showScale(m *scale.Model[T]) {
	v.title = "Scaling"
	v.details = func(r *report.Report) {
		r.Set("mean", m.Mean())
		r.Set("scale", m.Scale())
		r.Numbers("mean", m.Mean())
		r.Numbers("scale", m.Scale())
		if names := v.inputNames(); names != nil {
			r.Words("column", slices.Collect(slices.Chunk(names, 1)))
		}
	}
	v.figure = func(_ context.Context, _ matrix.Source[T], in *input) (figure, error) {
		const maxBars = 40
		title, mean, spread := "Columns of "+in.title(), m.Mean(), m.Scale()
		if len(mean) > maxBars {
			series := []chart.Series{{Name: "mean", Values: mean}, {Name: "scale", Values: spread}}
			return chart.Lines{Axes: chart.Axes{Title: title, XLabel: "Column"}, Series: series}, nil
		}
		all := upTo(len(mean))
		return grid(title, 2, []figure{
			v.bars("", "Mean", all, func(j int) float64 { return mean[j] }),
			v.bars("", "Scale", all, func(j int) float64 { return spread[j] }),
		}), nil
	}
}
