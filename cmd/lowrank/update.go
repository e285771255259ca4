package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
)

func (s *session) update() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update MODEL [INPUT]", Short: "Add, replace or delete the documents of a search index",
		Long: "Add the documents of INPUT to a search index, replacing those that have the same ids.\n" +
			"INPUT is read as the index's own input was, unless flags say otherwise.",
		Example: `  lowrank update corpus.lowrank new.jsonl
  lowrank update corpus.lowrank --delete 17,42 --refit`,
	}
	var how reading
	var remove []string
	var refit bool
	f := option.Under(cmd, methodFlags)
	f.List(&remove, "delete", "delete the documents with these `IDS`; quote one that has a comma as in CSV")
	f.Bool(&refit, "refit", "then fit the components to the documents as they now are")
	how.declareForIndex(cmd)

	return s.command(cmd, func(ctx context.Context, args []string) error {
		path := args[0]
		if len(args) == 1 && len(remove) == 0 && !refit {
			return usagef("there is nothing to do: give INPUT, --delete or --refit")
		}
		if stored, err := archive.Stat(path); err != nil {
			return err
		} else if stored.Kind != indexKind {
			return fmt.Errorf(`%s: it is not a search index; build one with "lowrank index CORPUS --model FILE"`, path)
		}
		if err := cmp.Or(how.checkForIndex(s), s.checkTargets(args[1:], anyFile("MODEL", path))); err != nil {
			return err
		}
		if err := s.lock(ctx, path); err != nil {
			return err
		}
		index, err := archive.LoadContext(ctx, path, search.Decode)
		if err != nil {
			return err
		}
		s.lap(&s.seconds.Read)

		var changes search.Changes
		in := &input{name: path}
		if changes, err = index.Delete(ctx, remove...); err != nil {
			return s.explain(err, in)
		}
		if len(args) > 1 {
			if in, err = s.openAsBefore(ctx, index, args[1], how); err != nil {
				return err
			}
			if changes, err = index.Update(ctx, s.records(ctx, in, false), nil); err != nil {
				return s.explain(err, in)
			}
		}
		if refit {
			if err := index.Refit(ctx); err != nil {
				return s.explain(err, &input{name: path})
			}
		}
		s.outputs.add(path, func(ctx context.Context, w io.Writer) error { return index.Write(ctx, w) })
		return s.finishWith(ctx, func() *report.Report {
			r := liveReport(index)
			r.Set("added", changes.Added)
			r.Set("replaced", changes.Replaced)
			r.Set("deleted", len(remove))
			r.Fact("changes", "%s added, %s replaced, %s deleted", report.Count(changes.Added), report.Count(changes.Replaced), report.Count(len(remove)))
			return r
		}, in)
	})
}

// layoutKey names the layout of an index's input in its metadata.
const layoutKey = "lowrank.input"

// layout is how the input of an index was read.
type layout struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Folder bool   `json:"folder"`
	// The rest holds only for a file of the same kind.
	Extension string       `json:"extension"`
	Format    files.Format `json:"format"`
	Glob      string       `json:"glob"`
	Encoding  string       `json:"encoding"`
	Delimiter byte         `json:"delimiter"`
	Header    files.Header `json:"header"`
	Quotes    files.Answer `json:"quotes"`
	SkipRows  int          `json:"skip_rows"`
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func rememberLayout(in *input) (map[string]string, error) {
	o := in.flags
	text, err := json.Marshal(layout{cmp.Or(o.ID, in.file.IDColumn()), o.Text, in.file.Format() == files.Folder, extension(in.name), o.Format, o.Glob, o.Encoding, o.Delimiter, o.Header, o.Quotes, o.SkipRows})
	return map[string]string{layoutKey: string(text)}, err
}

// openAsBefore opens documents for an index. It refuses one file of an indexed folder,
// whose lines would be added beside the file's old version.
func (s *session) openAsBefore(ctx context.Context, index *search.Index, path string, how reading) (*input, error) {
	var old layout
	if err := json.Unmarshal([]byte(cmp.Or(index.Metadata()[layoutKey], "{}")), &old); err != nil {
		return nil, fmt.Errorf("the layout of the index's input: %w", err)
	}
	byPath := old.Folder && how.ID == ""
	how.recall(old, index.Config().Fields, path)
	in, err := s.open(ctx, path, how)
	if err == nil && byPath && in.file.Format() == files.Lines {
		return nil, fmt.Errorf("%s: the index's documents are the files of a folder, so give the folder, and --glob to choose among them; --id none adds this file's lines", path)
	}
	return in, err
}

// recall fills in the flags that were not given from those that built the index.
func (r *reading) recall(old layout, fields []string, path string) {
	r.ID, r.Text, r.Fields, r.OptionalFields = cmp.Or(r.ID, old.ID), cmp.Or(r.Text, old.Text), fields, true
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.Glob, r.Encoding = cmp.Or(r.Glob, old.Glob), cmp.Or(r.Encoding, old.Encoding)
	} else if (path == standardStream || extension(path) == old.Extension) && cmp.Or(r.Format, old.Format) == old.Format {
		r.Format, r.Encoding, r.Delimiter = old.Format, cmp.Or(r.Encoding, old.Encoding), cmp.Or(r.Delimiter, old.Delimiter)
		r.Header, r.Quotes, r.SkipRows = cmp.Or(r.Header, old.Header), cmp.Or(r.Quotes, old.Quotes), cmp.Or(r.SkipRows, old.SkipRows)
	}
}
