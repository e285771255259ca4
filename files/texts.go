package files

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// Corpus is documents in memory.
type Corpus struct {
	Texts []string
	// IDs holds each document's relative path, its value in [Input.IDColumn], or the
	// number of its line. It is nil for plain lines, where Texts[i] is line i+1.
	IDs    []string
	Labels []string              // nil without Options.Label
	Fields []map[string][]string // nil without Options.Fields; see [Record]
}

func (c *Corpus) clear() { *c = Corpus{c.Texts[:0], c.IDs[:0], c.Labels[:0], c.Fields[:0]} }

// Document is one text of a corpus. Its ID is empty where that of a [Corpus] is nil.
type Document = struct{ ID, Text string }

// Record is a [Document] with the values of Options.Fields, under the names given there.
// An empty cell has no entry, and a JSON array has a value for each element.
type Record = struct {
	ID, Text string
	Fields   map[string][]string
}

// join returns a new corpus with the documents of all parts.
func join(parts ...*Corpus) *Corpus {
	var texts, ids, labels textPile
	var fields []map[string][]string
	for _, part := range parts {
		texts, ids, labels, fields = append(texts, part.Texts), append(ids, part.IDs), append(labels, part.Labels), append(fields, part.Fields...)
	}
	return &Corpus{texts.all(), ids.all(), labels.all(), fields}
}

// ReadTexts reads all documents into memory.
func ReadTexts(ctx context.Context, in *Input) (*Corpus, error) {
	all, rest, err := StreamTexts(ctx, in, memory.Limit()/2)
	if rest != nil {
		return nil, named(in.name, because(matrix.ErrTooLarge, "the texts take over half of the %s of memory", memory.Format(float64(memory.Limit()))))
	}
	return all, err
}

// Documents yields the documents in order, in memory that does not depend on
// their number. After an error it yields nothing more.
func Documents(ctx context.Context, in *Input) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) { in.feed(ctx).documents(new(Corpus), yield) }
}

// Records is [Documents] with each document's fields.
func Records(ctx context.Context, in *Input) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) { in.feed(ctx).records(new(Corpus), yield) }
}

// StreamTexts is for input of unknown size. It returns a corpus if the documents
// take at most limit bytes, and otherwise all of them as [Documents] does.
func StreamTexts(ctx context.Context, in *Input, limit int64) (*Corpus, iter.Seq2[Document, error], error) {
	const perDocument = 32 // the headers of its strings
	f := in.feed(ctx)
	var parts []*Corpus
	for part := range f.parts {
		parts = append(parts, part)
		for _, text := range part.Texts {
			limit -= int64(len(text)) + perDocument
		}
		if limit < 0 {
			all := join(parts...)
			return nil, func(yield func(Document, error) bool) { f.documents(all, yield) }, nil
		}
	}
	if f.err != nil {
		return nil, nil, f.err
	}
	all := join(parts...)
	if err := unifyLabels(all.Labels, in.opts.IgnoreCase); err != nil {
		return nil, nil, named(in.name, err)
	}
	return all, nil, nil
}

// feed reads texts a little ahead of their use.
type feed struct {
	in     *Input
	parts  chan *Corpus
	err    error // set before parts is closed
	cancel context.CancelFunc
}

func (in *Input) feed(ctx context.Context) *feed {
	ctx, cancel := context.WithCancel(ctx)
	f := &feed{in: in, parts: make(chan *Corpus, 4), cancel: cancel}
	in.feeds = append(in.feeds, f)
	go func() {
		defer close(f.parts)
		f.err = in.named(ctx, in.readTexts(ctx, func(part *Corpus) error {
			f.parts <- join(part) // a copy, since the reader reuses its own
			return nil
		}))
	}()
	return f
}

func (f *feed) documents(first *Corpus, yield func(Document, error) bool) {
	f.records(first, func(r Record, err error) bool { return yield(Document{r.ID, r.Text}, err) })
}

// records yields those of first, which it empties, and then the rest.
func (f *feed) records(first *Corpus, yield func(Record, error) bool) {
	defer f.stop()
	part := new(*first)
	for *first = (Corpus{}); part != nil; part = <-f.parts {
		for i, text := range part.Texts {
			record := Record{Text: text}
			if len(part.IDs) > 0 {
				record.ID = part.IDs[i]
			}
			if len(part.Fields) > 0 {
				record.Fields = part.Fields[i]
			}
			if !yield(record, nil) {
				return
			}
		}
	}
	if f.err != nil {
		yield(Record{}, f.err)
	}
}

// stop ends the reading and waits for it. A later loop over the documents gets an error.
func (f *feed) stop() {
	f.cancel()
	if f.in.pipe != nil {
		_ = f.in.pipe.Close() // it cannot fail
	}
	for more := true; more; {
		_, more = <-f.parts
	}
	f.err = named(f.in.name, errUsed)
}

// readTexts emits the documents in order, some at a time.
func (in *Input) readTexts(ctx context.Context, emit func(*Corpus) error) error {
	format := in.format
	if o := &in.opts; in.guessed && (o.namesFields() || o.Delimiter != 0) {
		format = CSV
	} else if in.guessed {
		format = Lines
	}
	read := map[Format]func(context.Context, func(*Corpus) error) error{
		Lines: in.readLines, JSONLines: in.readJSONLines, Folder: in.readFolder,
	}[format]
	if read == nil && format.isTable() {
		read = in.readTextColumn
	}
	if read == nil {
		return badData("%s input holds a matrix, not texts; svd, pca and the other methods read it", format)
	}
	if err := in.begin(format, true); err != nil {
		return err
	}
	documents, incomplete, endsBlank := 0, 0, false
	err := read(ctx, func(part *Corpus) error {
		incomplete += part.dropUnlabelled()
		if n := len(part.Texts); n > 0 {
			documents, endsBlank = documents+n, strings.TrimSpace(part.Texts[n-1]) == ""
		}
		return emit(part)
	})
	in.noticeIncomplete(incomplete)
	if err == nil && endsBlank && format == Lines {
		in.notice("it ends with a blank line, and each of those counts as an empty document")
	}
	if err == nil && documents == 0 || errors.Is(err, errNoRows) {
		return because(matrix.ErrEmpty, "it is empty: there are no documents")
	}
	return err
}

// dropUnlabelled leaves out the documents with an empty label, and returns their number.
func (c *Corpus) dropUnlabelled() int {
	var rows []int
	for i, label := range c.Labels {
		if label == "" {
			rows = append(rows, i)
		}
	}
	*c = Corpus{without(c.Texts, rows, 1), without(c.IDs, rows, 1), without(c.Labels, rows, 1), without(c.Fields, rows, 1)}
	return len(rows)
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
	return badLine(number, notUTF8+", or replace bad bytes with {Encoding} utf-8")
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
	l, table, err := in.openLayout(ctx, &in.opts, true)
	if err != nil {
		return err
	}
	if err := l.chooseDocuments(); err != nil {
		return err
	}
	if in.layout, in.numbered = l, l.ids == nil; !in.numbered {
		in.idColumn = l.idReference()
	}
	return l.scan(ctx, table, func(_ int, b *block) error {
		part := &Corpus{Texts: b.joined(l.documents, "\n"), IDs: b.joined(l.ids, "")}
		if l.label != noColumn {
			part.Labels = b.cellsOf(l.label)
		}
		for i, line := range b.lines {
			if l.ids == nil {
				part.IDs = append(part.IDs, strconv.Itoa(line))
			}
			if l.fields != nil {
				part.Fields = append(part.Fields, map[string][]string{})
			}
			for k, j := range l.fields {
				if value := b.cellsOf(j)[i]; value != "" {
					part.Fields[i][in.opts.Fields[k]] = []string{value}
				}
			}
		}
		return emit(part)
	})
}
