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
	"github.com/lowrank-go/lowrank/engine/search"
)

func (s *session) search() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search MODEL [QUERY]", Short: "Find documents in a search index or an LSA model",
		Long: "Find documents in a search index, or by cosine in an LSA model.\nWithout QUERY or --like, read one query a line from standard input.",
		Example: `  lowrank search corpus.lowrank "sailing ship" --where topic=history
  lowrank search corpus.lowrank --like 42
  lowrank search corpus.lowrank -n 3 --json < queries.txt`,
	}
	q := search.Query{Limit: 10, Where: map[string][]string{}}
	f := option.Under(cmd, methodFlags)
	f.String(&q.Like, "like", "find the documents most like the one with this `ID`").For("Like")
	f.Func("where", "keep documents with `FIELD=VALUE`; repeat it for more fields, or for other values of one", func(text string) error {
		field, value, found := strings.Cut(text, "=")
		if !found {
			return errors.New("want FIELD=VALUE")
		}
		q.Where[field] = append(q.Where[field], value)
		return nil
	})
	f.Enum(&q.Rank, "rank", "how an index scores: by both, by BM25 or by cosine", "hybrid", "terms", "lsa")
	f = f.Under(outputFlags)
	f.Int(&q.Limit, 1, "number,n", "documents to list for each query (default 10)").For("Limit")
	f.Int(&q.Offset, 0, "offset", "pass over this many of the best first").For("Offset")
	return s.command(cmd, func(ctx context.Context, args []string) error {
		if f.Given("like") && (len(args) > 1 || q.Like == "") {
			return usagef("--like takes an id, in place of QUERY")
		}
		m, err := loadSearchable(ctx, args[0])
		if err != nil {
			return err
		}
		if _, isIndex := m.(*search.Index); !isIndex && (len(q.Where) > 0 || f.Given("rank") && q.Rank != search.LSA) {
			return fmt.Errorf(`%s: an LSA model has no fields and ranks only by cosine; --where and --rank need a model from "lowrank index"`, args[0])
		}
		s.progress.Stop()
		find := func(text string) (search.Result, error) {
			q.Text = text
			return s.find(ctx, m, args[0], q)
		}
		if len(args) == 1 && q.Like == "" {
			return s.answerLines(find)
		}
		result, err := find(strings.Join(args[1:], ""))
		if err != nil {
			return err
		}
		return s.printHits(q, result, false)
	})
}

func (s *session) find(ctx context.Context, m searchable, path string, q search.Query) (search.Result, error) {
	result, err := m.Search(ctx, q)
	switch {
	case errors.Is(err, search.ErrNoKnownTerm), err == nil && q.Like == "" && result.Known != nil && len(result.Known) == 0:
		return result, noKnownTerm{fmt.Errorf("%s knows no word of the query %.80q; try other words", path, q.Text)}
	case err != nil:
		return result, s.explain(err, &input{name: path})
	case len(result.Unknown) > 0:
		s.notice("no document has %s", report.Join(result.Unknown, helpWidth))
	}
	return result, nil
}

// answerLines takes each line of standard input as a query.
func (s *session) answerLines(find func(text string) (search.Result, error)) error {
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
		result, err := find(line)
		if _, ok := errors.AsType[noKnownTerm](err); ok {
			s.notice("line %d: %v", number, err)
		} else if err != nil {
			return err
		}
		if err := s.printHits(search.Query{Text: line}, result, true); err != nil {
			return err
		}
	}
}

// noKnownTerm ends a single search, but is only a notice among many.
type noKnownTerm struct{ error }

func (s *session) printHits(q search.Query, result search.Result, oneOfMany bool) error {
	if s.json {
		var answer report.Object
		answer.Set("query", q.Text)
		if q.Like != "" {
			answer.Set("like", q.Like)
		}
		answer.Set("hits", result.Hits)
		if result.Unknown != nil {
			answer.Set("unknown", result.Unknown)
		}
		return report.WriteJSON(s.stdout, answer)
	}
	rows := make([][]string, len(result.Hits))
	for i, hit := range result.Hits {
		rows[i] = []string{fmt.Sprintf("%.4f", hit.Score), hit.ID}
	}
	text := terminal.Table(rows, 1)
	if oneOfMany {
		text = terminal.Clean(q.Text) + "\n" + text + "\n"
	}
	_, err := io.WriteString(s.stdout, text)
	return err
}
