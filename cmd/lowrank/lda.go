package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/matrix"
)

func (s *session) lda() *cobra.Command {
	return fitCommand(s, method[lda.Config]{
		name: "lda", short: "Linear discriminant analysis: the directions that separate classes",
		example: `  lowrank lda wine.csv --label class -o scores.csv --plot scores.png`,
		reads:   numbers, streams: true, scatters: true, basis: true, components: "discriminants to keep (default one less than the classes)",
		declare: declareLDA,
		prepare: func(c *lda.Config, s *session, shared *fitFlags) error {
			c.Components = shared.k
			return s.usage(c.Check())
		},
		fit32: fitLDA[float32], fit64: fitLDA[float64],
	})
}

func declareLDA(c *lda.Config, f option.Set) {
	f.Enum(&c.Solver, "solver", "how to find the discriminants", "auto", "svd", "eigen").For("Solver")
	f.Func("shrinkage", "shrink the covariance by `X` from 0 to 1, or auto for Ledoit and Wolf's estimate", func(text string) (err error) {
		if c.Shrinkage, c.LedoitWolf = 0, text == "auto"; !c.LedoitWolf {
			if c.Shrinkage, err = option.Unit.Parse(text); err != nil {
				return errors.New("want auto or a number from 0 to 1")
			}
		}
		return nil
	}).For("Shrinkage", "LedoitWolf")
	f.Func("priors", "the classes' `SHARES` in their sorted order, such as 0.3,0.7 (default those of the rows)", func(text string) error {
		c.Priors = nil
		for word := range strings.SplitSeq(text, ",") {
			prior, err := option.NonNegative.Parse(word)
			if err != nil {
				return fmt.Errorf("for each class, %w", err)
			}
			c.Priors = append(c.Priors, prior)
		}
		return nil
	}).For("Priors")
	f.Bool(&c.EqualWeights, "equal-weights", "weigh each class's covariance alike, whatever its size").For("EqualWeights")
	f.Bool(&c.UnitLength, "unit-length", "scale each discriminant to length 1, not to unit variance within classes").For("UnitLength")
	f.Float(&c.Tolerance, option.Fraction, "tol", "directions with less spread than this share count as constant").For("Tolerance")
}

// classes returns the classes of the input's labels, which the command needs.
func (in *input) classes() (*labels.Classes, error) {
	if in.names.Labels == nil {
		return nil, usagef("%s: the rows need classes; give --label COLUMN or --labels FILE", in.name)
	}
	classes, _, err := labels.New(in.names.Labels)
	return classes, err
}

func fitLDA[T matrix.Float](ctx context.Context, j *job[T], config *lda.Config) error {
	classes, err := j.in.classes()
	if err != nil {
		return err
	}
	rows, cols := j.x.Dims()
	k := min(classes.Len(), cols)
	if err := j.reserve(ctx, lda.StreamMemory(rows, cols, classes.Len(), *config), k, `reduce the columns first with "lowrank pca"`); err != nil {
		return err
	}
	return j.fit(ctx, pipeline.Supervised(lda.Fit[T, string], *config), k)
}

func (v *view[T]) showLDA(m *lda.Model[T]) {
	v.title, v.solver, v.prefix = "LDA", m.Solver().String(), "ld"
	v.basis = denseBasis(m.Components)
	v.details = func(r *report.Report) {
		classes := m.Classes().Names()
		r.Set("explained_variance_ratio", m.ExplainedVarianceRatio())
		r.Set("eigenvalues", m.Eigenvalues())
		r.Set("classes", classes)
		r.Set("priors", m.Priors())
		r.Fact("classes", "%d: %s", len(classes), report.Join(classes, 70))
		r.Numbers("eigenvalue", m.Eigenvalues())
		r.Shares("separation", m.ExplainedVarianceRatio())
		v.reportSigned(r, m.StandardizedComponents())
	}
	v.figure = v.scoresOnly("LD", m.ExplainedVarianceRatio())
}
