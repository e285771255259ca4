package files

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// Corpus is documents in memory.
type Corpus struct {
	Texts []string
	// IDs holds each document's relative path, its Options.ID, or the number of its
	// line. It is nil for plain lines, where Texts[i] is line i+1.
	IDs    []string
	Labels []string // nil without Options.Label
}

func (c *Corpus) clear() { c.Texts, c.IDs, c.Labels = c.Texts[:0], c.IDs[:0], c.Labels[:0] }

// Document is one text of a corpus. Its ID is empty where that of a [Corpus] is nil.
type Document = struct{ ID, Text string }

// ReadTexts reads all documents into memory.
func ReadTexts(ctx context.Context, in *Input) (*Corpus, error) {
	var all Corpus
	err := in.readTexts(ctx, func(part *Corpus) error {
		all.Texts, all.IDs, all.Labels = append(all.Texts, part.Texts...), append(all.IDs, part.IDs...), append(all.Labels, part.Labels...)
		return nil
	})
	if err != nil {
		return nil, in.named(ctx, err)
	}
	return &all, nil
}

// Documents yields the documents in order, in memory that does not depend on
// their number. After an error it yields nothing more.
func Documents(ctx context.Context, in *Input) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		stopped := errors.New("the loop has ended")
		// With one thread, yield runs on the goroutine of its loop.
		err := in.readTexts(parallel.WithLimit(ctx, 1), func(part *Corpus) error {
			for i, text := range part.Texts {
				document := Document{Text: text}
				if len(part.IDs) > 0 {
					document.ID = part.IDs[i]
				}
				if !yield(document, nil) {
					return stopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(Document{}, in.named(ctx, err))
		}
	}
}

// readTexts emits the documents in order, some at a time.
func (in *Input) readTexts(ctx context.Context, emit func(*Corpus) error) error {
	format := in.format
	if o := &in.opts; in.guessed && (o.Text != "" || o.ID != "" || o.Delimiter != 0) {
		format = CSV
	} else if in.guessed {
		format = Lines
	}
	read := map[Format]func(context.Context, func(*Corpus) error) error{
		Lines: in.readLines, JSONLines: in.readJSONLines, CSV: in.readTextColumn, TSV: in.readTextColumn, Folder: in.readFolder,
	}[format]
	if read == nil {
		return badData("%s input holds a matrix, not texts; svd, pca and the other methods read it", format)
	}
	if err := in.begin(format, true); err != nil {
		return err
	}
	documents := 0
	err := read(ctx, func(part *Corpus) error {
		documents += len(part.Texts)
		return emit(part)
	})
	if err == nil && documents == 0 || errors.Is(err, errNoRows) {
		return because(matrix.ErrEmpty, "it is empty: there are no documents")
	}
	return err
}

// checkUTF8 names the first line of a chunk that is not UTF-8.
func checkUTF8(c *chunk) error {
	if utf8.Valid(c.data) {
		return nil
	}
	number := c.line
	for line := range bytes.Lines(c.data) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return badLine(number, notUTF8+", or replace bad bytes with --encoding utf-8")
}

func (in *Input) readLines(ctx context.Context, emit func(*Corpus) error) error {
	chunks, err := in.chunker()
	if err != nil {
		return err
	}
	return parseChunks(ctx, chunks, func(c *chunk, out *Corpus) error {
		out.clear()
		for line := range strings.Lines(string(c.data)) {
			out.Texts = append(out.Texts, strings.TrimSuffix(line[:len(line)-1], "\r"))
		}
		return checkUTF8(c)
	}, func(_ *chunk, out *Corpus) error { return emit(out) })
}

func (in *Input) readTextColumn(ctx context.Context, emit func(*Corpus) error) error {
	l, chunks, err := in.openCSV(true)
	if err != nil {
		return err
	}
	return parseChunks(ctx, chunks, func(c *chunk, out *csvRows[float64]) error {
		err := out.parse(l, c)
		if l.id == noColumn {
			for _, line := range out.lines {
				out.ids = append(out.ids, strconv.Itoa(line))
			}
		}
		return err
	}, func(_ *chunk, out *csvRows[float64]) error { return emit(&Corpus{out.texts, out.ids, out.labels}) })
}
