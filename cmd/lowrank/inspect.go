package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

func (s *session) inspect() *cobra.Command {
	cmd := &cobra.Command{Use: "inspect MODEL", Short: "Show a model's summary, with the top terms or columns of each component"}
	return s.command(cmd, func(ctx context.Context, args []string) error {
		stored, err := archive.Stat(args[0])
		if err != nil {
			return err
		}
		if stored.Kind == indexKind {
			return s.inspectIndex(ctx, args[0])
		}
		if stored.Float32 {
			return inspect[float32](ctx, s, args[0], stored.Kind, "float32")
		}
		return inspect[float64](ctx, s, args[0], stored.Kind, "float64")
	})
}

func inspect[T matrix.Float](ctx context.Context, s *session, path, kind, precision string) error {
	m, err := loadModel[T](ctx, path, engine.Decode[T])
	if err != nil {
		return err
	}
	s.lap(&s.seconds.Read)
	return s.printInspection(m.view().report(), kind, precision)
}

func (s *session) inspectIndex(ctx context.Context, path string) error {
	index, err := archive.LoadContext(ctx, path, search.Decode)
	if err != nil {
		return err
	}
	s.lap(&s.seconds.Read)
	return s.printInspection(liveReport(index), indexKind, "float32")
}

func (s *session) printInspection(r *report.Report, kind, precision string) error {
	r.Set("kind", kind)
	r.Set("precision", precision)
	r.Fact("precision", "%s", precision)
	s.lap(&s.seconds.Fit)
	return s.print(r, math.MaxInt)
}
