// Package distributed fits and applies lowrank's models over sharded files, on
// Apache Beam. The models are ordinary ones, as accurate as on one machine.
//
// The calling process is the driver. It holds the vocabulary and the solver's
// vectors, but no rows, and orders passes over the shards, a dozen to a Beam job. A
// worker holds one block of rows at a time. Text is tokenised twice, to learn the
// vocabulary and to store the rows in binary, which all later passes read.
//
// Data of at most 1,024 columns is factored exactly, in one pass. For wider data,
// block Lanczos runs on the driver, and each product with AᵀA is a pass.
//
// A program must call flag.Parse and then beam.Init at the start of main, since
// on most runners the workers are copies of it. Models and sums are in float64.
//
// References: Demmel, Grigori, Hoemmen and Langou, "Communication-optimal parallel
// and sequential QR and LU factorizations", 2012, and those of package lanczos.
package distributed

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// FitTFIDF learns the vocabulary and the idf of sharded text, exactly as
// [tfidf.Fit] does. Config.Hash needs NoIDF.
func FitTFIDF(ctx context.Context, in Shards, config tfidf.Config) (*tfidf.Model[float64], error) {
	return within(ctx, in, config, func(s *session) (*tfidf.Model[float64], error) { return s.vectorizer(ctx, config) })
}

// FitSVD is [tsvd.Fit] for a sharded matrix. The solver is Auto, Lanczos or Full.
func FitSVD(ctx context.Context, in Shards, config tsvd.Config) (*tsvd.Model[float64], error) {
	return within(ctx, in, config, func(s *session) (*tsvd.Model[float64], error) {
		config.Components = cmp.Or(config.Components, 2)
		p := &problem{Config: config}
		if err := p.check(); err != nil {
			return nil, err
		}
		if err := s.store(ctx, ""); err != nil {
			return nil, err
		}
		return p.truncated(ctx, s)
	})
}

// FitLSA is [lsa.Fit] for sharded text. The model holds no documents, since they
// may not fit on one machine: [Transform] writes their vectors.
func FitLSA(ctx context.Context, in Shards, config lsa.Config) (*lsa.Model[float64], error) {
	const defaultComponents = 100
	return within(ctx, in, config, func(s *session) (*lsa.Model[float64], error) {
		if config.IDs != nil || config.SVD.Components != 0 {
			return nil, fmt.Errorf("%w: IDs and SVD.Components must not be set", matrix.ErrConfig)
		}
		p := &problem{Config: config.SVD}
		p.Components = config.Components
		if err := p.check(); err != nil {
			return nil, err
		}
		vectorizer, err := s.vectorizer(ctx, config.TFIDF)
		if err != nil {
			return nil, err
		}
		file := s.file("vectorizer.lowrank")
		if err := save(ctx, file, vectorizer); err != nil {
			return nil, err
		}
		if err := s.store(ctx, file); err != nil {
			return nil, err
		}
		documents, terms := s.dims()
		p.Components = cmp.Or(p.Components, min(defaultComponents, documents, terms))
		svd, err := p.truncated(ctx, s)
		if err != nil {
			return nil, err
		}
		return lsa.Assemble(vectorizer, svd)
	})
}

// FitPCA is [pca.Fit] for a sharded matrix. The solver is Auto, Lanczos or Full.
// Variance and Rule need every eigenvalue, and so the Full solver or at most 1,024 columns.
func FitPCA(ctx context.Context, in Shards, config pca.Config) (*pca.Model[float64], error) {
	return within(ctx, in, config, func(s *session) (*pca.Model[float64], error) {
		p := &problem{scaling: decompose.Centered, Config: tsvd.Config{
			Components: config.Components, Solver: config.Solver, Tolerance: config.Tolerance,
			Iterations: config.Iterations, Oversamples: config.Oversamples, Seed: config.Seed,
		}}
		if config.Standardize {
			p.scaling = decompose.Standardized
		}
		if config.BatchSize != 0 || config.Memory != 0 {
			return nil, fmt.Errorf("%w: BatchSize and Memory must not be set", matrix.ErrConfig)
		}
		if err := cmp.Or(p.check(), config.Check()); err != nil {
			return nil, err
		}
		if err := s.store(ctx, ""); err != nil {
			return nil, err
		}
		if rows, cols := s.dims(); p.Components == 0 {
			if p.Components = min(rows, cols); p.steps(s)[0].Route != plan.QR {
				return nil, fmt.Errorf("%w: set Components, or the full solver to find all %d", matrix.ErrConfig, p.Components)
			}
		}
		parts, err := p.solve(ctx, s)
		if err != nil {
			return nil, err
		}
		return pca.Assemble(ctx, pca.Parts[float64]{
			Vectors: parts.Vectors, SingularValues: parts.SingularValues, Samples: parts.Samples,
			Mean: p.columns.Mean(), Deviations: p.columns.Deviation(), Solver: parts.Solver, Residual: parts.Residual,
		}, config)
	})
}

// Save writes a model file to any file system that Beam knows.
func Save(ctx context.Context, path string, m archive.Model) error { return named(save(ctx, path, m)) }

func save(ctx context.Context, path string, m archive.Model) error {
	_, err := writeFile(ctx, path, func(w io.Writer) error { return archive.Write(work.WithProgress(ctx, nil), w, m) })
	return err
}
