package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/matrix"
)

type lsaFlags struct {
	text tfidfFlags
	svd  svdFlags
}

func (s *session) lsa() *cobra.Command {
	return fitCommand(s, method[lsaFlags]{
		name: "lsa", short: "Latent semantic analysis of documents, for search by meaning",
		example: `  lowrank lsa corpus.txt -k 100 --model corpus.lowrank
  lowrank lsa notes/ --glob '*.md' --sublinear-tf --min-df 2 --model notes.lowrank`,
		reads: texts, streams: true, scatters: true, basis: true, components: "components to keep (default 100, or what a small corpus allows)",
		declare: func(o *lsaFlags, f option.Set) {
			o.svd.declare(f)
			o.text.declare(f)
		},
		prepare: func(o *lsaFlags, s *session, shared *fitFlags) error {
			if err := o.svd.prepare(s, shared); err != nil {
				return err
			}
			return o.text.prepare(s, shared)
		},
		fit32: fitLSA[float32], fit64: fitLSA[float64],
	})
}

func fitLSA[T matrix.Float](ctx context.Context, j *job[T], o *lsaFlags) (err error) {
	config := lsa.Config{TFIDF: o.text.config, SVD: o.svd.config, IDs: j.in.names.IDs}
	var m *lsa.Model[T]
	if j.corpus.stream == nil {
		m, err = lsa.FitAs[T](ctx, j.corpus.take(), config)
	} else if m, err = lsa.FitStream[T](ctx, j.corpus.stream, config, j.budget.forText()); err == nil {
		j.closeLater(m)
		if j.wantsRows() {
			j.in.setIDs(m.IDs())
		}
		err = j.finishReading(ctx, j.in, m.Documents())
	}
	if err == nil {
		j.fitted, j.z = model[T]{Model: m.Pipeline(), searchable: m}, m.Vectors()
	}
	return err
}
