// Command lowrank-beam fits and applies lowrank's models over sharded files, on Apache Beam.
//
//	lowrank-beam lsa 'corpus/*.txt' -k 100 --model corpus.lowrank
//	lowrank-beam transform 'corpus/*.txt' --model corpus.lowrank -o 'vectors/*.npy'
//	lowrank-beam search 'vectors/*.npy' --model corpus.lowrank --query 'sailing ship'
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/gcs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"

	"github.com/lowrank-go/lowrank/distributed"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

func main() {
	s := new(settings)
	groups := s.groups()
	arguments := parse(groups)
	beam.Init() // on a worker, this never returns

	if err := s.checkUsage(groups, arguments); err != nil {
		fmt.Fprintf(os.Stderr, "lowrank-beam: %v; see --help\n", err)
		os.Exit(2)
	}
	if !s.verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	s.shards.Pattern, s.shards.Runner = arguments[1], *runners.Runner
	if err := s.run(arguments[0]); err != nil {
		fmt.Fprintln(os.Stderr, "lowrank-beam:", err)
		if errors.Is(err, matrix.ErrConfig) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

// report prints a line for each pass, which has no total, and for the solver's progress between them.
func report(p work.Progress) {
	if p.Total == 0 {
		fmt.Fprintf(os.Stderr, "pass %d: %s\n", p.Done+1, p.Stage)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %d of %d\n", p.Stage, p.Done, p.Total)
	}
}

func (s *settings) run(method string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx = work.WithProgress(ctx, report)
	var columns []string
	s.shards.OnRead = func(path string, names, notices []string) {
		if names != nil {
			columns = names
		}
		for _, notice := range notices {
			fmt.Fprintf(os.Stderr, "%s: %s\n", path, notice)
		}
	}
	switch method {
	case "search":
		hits, err := distributed.Search(ctx, s.shards, s.model, s.query, s.hits)
		for _, hit := range hits {
			if hit.ID != "" {
				hit.ID = "  " + strconv.Quote(hit.ID)
			}
			fmt.Printf("%7.4f  %s:%d%s\n", hit.Score, hit.Path, hit.Row+1, hit.ID)
		}
		return err
	case "transform":
		outputs, err := distributed.Transform(ctx, s.shards, s.model, s.output)
		for _, output := range outputs {
			fmt.Println(output)
		}
		return err
	}
	fitted, err := s.fit(ctx, method)
	if err != nil {
		return err
	}
	var stored archive.Model = fitted
	if columns != nil {
		if stored, err = pipeline.Assemble[float64](columns, fitted); err != nil {
			return err
		}
	}
	if err := distributed.Save(ctx, s.model, stored); err != nil {
		return err
	}
	_, out := fitted.Dims()
	fmt.Printf("%s: %s with %d output columns; \"lowrank inspect\" describes it\n", s.model, method, out)
	return nil
}

func (s *settings) fit(ctx context.Context, method string) (pipeline.Part, error) {
	switch method {
	case "tfidf":
		return distributed.FitTFIDF(ctx, s.shards, s.tfidf)
	case "svd":
		return distributed.FitSVD(ctx, s.shards, s.svd)
	case "lsa":
		config := lsa.Config{Components: s.svd.Components, TFIDF: s.tfidf, SVD: s.svd}
		config.SVD.Components = 0
		return distributed.FitLSA(ctx, s.shards, config)
	default:
		s.pca.Components, s.pca.Solver, s.pca.Tolerance, s.pca.Seed = s.svd.Components, s.svd.Solver, s.svd.Tolerance, s.svd.Seed
		return distributed.FitPCA(ctx, s.shards, s.pca)
	}
}
