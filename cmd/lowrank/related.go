package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/engine/search"
)

func (s *session) related() *cobra.Command {
	cmd := &cobra.Command{
		Use: "related MODEL WORD", Short: "List the terms nearest to a word, by a search index or an LSA model",
		Example: `  lowrank related corpus.lowrank ship -n 20`,
	}
	n := 10
	option.Under(cmd, outputFlags).Int(&n, 1, "number,n", "terms to list (default 10)")
	return s.command(cmd, func(ctx context.Context, args []string) error {
		path, word := args[0], args[1]
		m, err := loadSearchable(ctx, path)
		if err != nil {
			return err
		}
		s.lap(&s.seconds.Read)
		terms, err := m.Related(ctx, word, n)
		if errors.Is(err, search.ErrNoKnownTerm) {
			return fmt.Errorf("%s does not know the word %.80q; try another", path, word)
		} else if err != nil {
			return s.explain(err, &input{name: path})
		}
		s.lap(&s.seconds.Fit)
		if len(terms) == 0 {
			s.notice("the components of %s relate no other term to %.80q", path, word)
		}
		if s.json {
			r := new(report.Report)
			r.Set("word", word)
			r.Set("terms", terms)
			return s.print(r, 0)
		}
		rows := make([][]string, len(terms))
		for i, term := range terms {
			rows[i] = []string{fmt.Sprintf("%.4f", term.Weight), term.Text}
		}
		s.progress.Clear()
		_, err = io.WriteString(s.stdout, terminal.Table(rows, 1))
		return err
	})
}
