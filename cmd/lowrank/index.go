package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/text"
)

// indexKind is that of a search index in a model file.
const indexKind = "index"

func (s *session) index() *cobra.Command {
	cmd := &cobra.Command{
		Use: "index INPUT", Short: "Build a search index of documents, which ranks by BM25 and LSA together",
		Example: `  lowrank index corpus.txt --model corpus.lowrank
  lowrank index corpus.jsonl --text title,body --fields topic --model corpus.lowrank
  lowrank index notes/ --glob '*.md' --language german --model notes.lowrank`,
	}
	var config search.Config
	var how reading
	var path string
	f := option.Under(cmd, methodFlags)
	f.Int(&config.Components, 1, "components,k", "the most components to keep (default 100, or fewer for a small corpus)").For("Components")
	f.Func("language", "take stems and stop words by the rules of `NAME`, or none (default english)", func(name string) error {
		config.Language = name
		return new(text.Language).UnmarshalText([]byte(name))
	}).For("Language")
	f.Under(outputFlags).String(&path, "model", "write the index to `FILE`")
	f.Under(inputFlags).List(&how.Fields, "fields", "keep these `COLUMNS` or JSON fields, for search --where").For("Fields")
	how.declareForIndex(cmd)
	f.Under(option.General).Seed(&config.Seed)
	s.budget.declare(f.Under(option.General), "by solving from disk")

	return s.command(cmd, func(ctx context.Context, args []string) error {
		if path == "" {
			return usagef("--model is missing: name the file to write the index to")
		}
		config.Fields = how.Fields
		if err := cmp.Or(s.usage(config.Check()), how.checkForIndex(s), s.checkTargets(args, modelFile(path))); err != nil {
			return err
		}
		in, err := s.open(ctx, args[0], how)
		if err != nil {
			return err
		}
		stored, err := search.BuildStream(ctx, s.records(ctx, in, true), config, s.budget.forText())
		if err != nil {
			return s.explain(err, in)
		}
		if stored.Metadata, err = rememberLayout(in); err != nil {
			return err
		}
		if err := s.lock(ctx, path); err != nil {
			return err
		}
		s.outputs.add(path, func(ctx context.Context, w io.Writer) error { return archive.Write(ctx, w, stored) })
		return s.finishWith(ctx, func() *report.Report { return indexReport(stored.Summary(), stored.Config()) }, in)
	})
}

// unusedByIndex is the flags for text that mean nothing to an index.
var unusedByIndex = []string{"label", "float32"}

func (r *reading) declareForIndex(cmd *cobra.Command) {
	r.declare(option.Under(cmd, inputFlags), texts|unlabelled)
	for _, name := range unusedByIndex {
		cmd.Flag(name).Hidden = true
	}
}

func (*reading) checkForIndex(s *session) error {
	return s.usage(s.flags(inputFlags).Only(false, "does not apply to an index", unusedByIndex...))
}

// records returns an input's documents. Those without names go by their lines if
// byLine is set, and otherwise by the index's next numbers.
func (s *session) records(ctx context.Context, in *input, byLine bool) search.Stream {
	return func(yield func(search.Document, error) bool) {
		count := 0
		for record, err := range files.Records(ctx, in.file) {
			count++
			switch {
			case err != nil:
				err = in.readError(err)
			case in.file.IDColumn() != "" && record.ID == "":
				err = fmt.Errorf("document %d has no id in %.80q", count, in.file.IDColumn())
			case in.file.IDColumn() == "" && in.file.Format() != files.Folder && !byLine:
				record.ID = ""
			}
			if !yield(record, err) {
				return
			}
		}
		if err := s.finishReading(ctx, in, count); err != nil {
			yield(search.Document{}, err)
		}
		s.lap(&s.seconds.Read)
	}
}

func indexReport(summary search.Summary, config search.Config) *report.Report {
	r := newReport(summary.Documents, summary.Terms, len(summary.SingularValues), "auto")
	r.Headline = fmt.Sprintf("Index of %s: %s, %s", report.Of(summary.Documents, "document"), report.Of(summary.Terms, "term"), report.Of(len(summary.SingularValues), "component"))
	r.Set("singular_values", summary.SingularValues)
	r.Set("language", config.Language)
	r.Set("fields", config.Fields)
	r.Fact("language", "%s", config.Language)
	if len(config.Fields) > 0 {
		r.Fact("fields", "%s", report.Join(config.Fields, helpWidth))
	}
	return r
}

// liveReport is indexReport with the drift.
func liveReport(index *search.Index) *report.Report {
	r, drift := indexReport(index.Summary(), index.Config()), index.Drift()
	r.Set("drift", drift)
	if drift >= search.RefitDue {
		r.Fact("drift", "%.3f, so a refit is due: lowrank update MODEL --refit", drift)
	} else {
		r.Fact("drift", "%.3f; a refit is due from %g", drift, search.RefitDue)
	}
	return r
}
