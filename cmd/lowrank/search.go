package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

func (s *session) search() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search MODEL [QUERY]", Short: "Find the documents of an LSA model that are nearest to a query",
		Long: "Find the documents of an LSA model that are nearest to a query, by cosine.\nWithout QUERY, read one query a line from standard input.",
		Example: `  lowrank search corpus.lowrank "sailing ship"
  lowrank search corpus.lowrank -n 3 --json < queries.txt`,
	}
	n := 10
	option.Under(cmd, outputFlags).Int(&n, 1, "number,n", "documents to list for each query (default 10)")
	return s.command(cmd, func(ctx context.Context, args []string) error {
		stored, err := archive.Stat(args[0])
		switch {
		case err != nil:
			return err
		case stored.Kind != "lsa":
			return fmt.Errorf(`%s: it holds no documents; fit a model that does with "lowrank lsa CORPUS --model FILE"`, args[0])
		case stored.Float32:
			return search[float32](ctx, s, args[0], args[1:], n)
		}
		return search[float64](ctx, s, args[0], args[1:], n)
	})
}

func search[T matrix.Float](ctx context.Context, s *session, path string, query []string, n int) error {
	m, err := archive.LoadInPlace(ctx, path, lsa.Decode[T])
	if err != nil {
		return err
	}
	s.progress.Stop()
	find := func(query string) ([]lsa.Hit, error) {
		hits, err := m.SearchContext(ctx, query, n)
		if errors.Is(err, lsa.ErrNoKnownTerm) {
			return []lsa.Hit{}, noKnownTerm{fmt.Errorf("%s knows no word of the query %.80q; try other words", path, query)}
		} else if err != nil {
			return nil, s.explain(err, &input{name: path})
		}
		return hits, nil
	}
	if len(query) > 0 {
		hits, err := find(query[0])
		if err != nil {
			return err
		}
		return s.printHits(query[0], hits, false)
	}
	if terminal.Is(s.stdin) {
		s.notice("type one query a line; end with Ctrl-D")
	}
	lines := bufio.NewReader(s.stdin)
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("standard input: %w", err)
		} else if line == "" {
			return nil
		}
		line = strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff")
		hits, err := find(line)
		if _, ok := errors.AsType[noKnownTerm](err); ok {
			s.notice("line %d: %v", number, err)
		} else if err != nil {
			return err
		}
		if err := s.printHits(line, hits, true); err != nil {
			return err
		}
	}
}

// noKnownTerm ends a single search, but is only a notice among many.
type noKnownTerm struct{ error }

func (s *session) printHits(query string, hits []lsa.Hit, oneOfMany bool) error {
	if s.json {
		var answer report.Object
		answer.Set("query", query)
		answer.Set("hits", hits)
		return report.WriteJSON(s.stdout, answer)
	}
	rows := make([][]string, len(hits))
	for i, hit := range hits {
		rows[i] = []string{fmt.Sprintf("%.4f", hit.Score), hit.ID}
	}
	text := terminal.Table(rows, 1)
	if oneOfMany {
		text = terminal.Clean(query) + "\n" + text + "\n"
	}
	_, err := io.WriteString(s.stdout, text)
	return err
}
