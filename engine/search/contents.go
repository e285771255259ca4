package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

const (
	maxCount     = math.MaxUint16 // a word counts at most this often in one document
	maxDocuments = math.MaxInt32
	stopMark     = " " // starts the term of a stop word, which so differs from every stem
)

// table is a sparse matrix of counts, whose rows list their columns in any order.
type table struct {
	offsets []int64
	columns []uint32
	counts  []uint16
}

func (t *table) row(i int) (columns []uint32, counts []uint16) {
	lo, hi := t.offsets[i], t.offsets[i+1]
	return t.columns[lo:hi], t.counts[lo:hi]
}

func (t *table) endRow() { t.offsets = append(t.offsets, int64(len(t.columns))) }

// namedTable is a table with a name for each column.
type namedTable struct {
	table
	names documents.Names
}

// contents is all that an index knows of a run of documents, each of which is a row.
type contents struct {
	ids    documents.Names
	words  namedTable // unstemmed and with stop words, in the order of first occurrence
	values namedTable // of fields, each named by fieldValue
	terms  documents.Names
	termOf []uint32 // for each word
}

func (c *contents) rows() int { return c.ids.Len() }

// size returns about how many bytes c holds, with the hash table of its ids and its tallies.
func (c *contents) size() int64 {
	names := c.words.names.Len() + c.terms.Len() + c.values.names.Len()
	return c.ids.Size() + c.words.names.Size() + c.terms.Size() + c.values.names.Size() +
		int64(6*(len(c.words.columns)+len(c.values.columns))+documentBytes*c.rows()+32*names)
}

const documentBytes = 64 // two offsets, a length, and slots in the table of ids

func fieldValue(field, value string) string { return field + "=" + value }

// spelled is the scripts that are cut into pairs, and whose single letters mean nothing.
var spelled = []*unicode.RangeTable{unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func (r *rules) isStopWord(word string) bool {
	letter, size := utf8.DecodeRuneInString(word)
	return r.analyzer.IsStopWord(word) || size == len(word) && unicode.In(letter, spelled...)
}

// termOf returns the term that a folded word counts as.
func (r *rules) termOf(word string) string {
	if r.isStopWord(word) {
		return stopMark + word
	}
	return r.analyzer.Stem(word)
}

func isStop(term string) bool { return strings.HasPrefix(term, stopMark) }

func (r *rules) checkField(field string) error {
	switch {
	case slices.Contains(r.Fields, field):
		return nil
	case len(r.Fields) == 0:
		return fmt.Errorf("%w %.80q: the index was built with none", ErrUnknownField, field)
	}
	return fmt.Errorf("%w %.80q: the index has %s", ErrUnknownField, field, strings.Join(r.Fields, ", "))
}

// numbering numbers strings in order of arrival.
type numbering struct {
	list    *text.List
	numbers map[string]uint32
}

func newNumbering(size int) numbering {
	return numbering{new(text.List), make(map[string]uint32, size)}
}

func (n numbering) of(name string) uint32 {
	number, known := n.numbers[name]
	if !known {
		number = uint32(n.list.Len())
		n.numbers[name] = number
		n.list.Append(name)
	}
	return number
}

// reader turns documents into contents.
type reader struct {
	*rules
	budget  tfidf.Budget
	lastID  int64
	counter *text.Counter

	ids        *text.List
	values     table
	valueNames numbering
	pending    []string // texts that are yet to be counted
	blocks     []*text.Block
	counts     [][]uint16 // of each block, in place of its own
	entries    int
}

// read counts a stream. Documents without an id get the numbers after lastID, of which it returns the new value.
func (r *rules) read(ctx context.Context, stream Stream, lastID int64, budget tfidf.Budget) (*contents, int64, error) {
	in := reader{
		rules: r, budget: budget, lastID: lastID, counter: r.analyzer.NewCounter(),
		ids: new(text.List), values: table{offsets: []int64{0}}, valueNames: newNumbering(0),
	}
	size := int64(0)
	for document, err := range stream {
		if err == nil {
			err = in.add(document)
		}
		if size += int64(len(document.Text)) + documentBytes; err == nil && size >= budget.Buffers()/16 {
			size, err = 0, in.countPending(ctx)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	c, err := in.finish(ctx)
	return c, in.lastID, err
}

func (in *reader) add(document Document) error {
	if in.ids.Len() == maxDocuments {
		return fmt.Errorf("%w: over %d documents", matrix.ErrTooLarge, maxDocuments)
	}
	id := document.ID
	if id == "" {
		in.lastID++
		id = strconv.FormatInt(in.lastID, 10)
	} else if '1' <= id[0] && id[0] <= '9' {
		if number, err := strconv.ParseUint(id, 10, 62); err == nil {
			in.lastID = max(in.lastID, int64(number))
		}
	}
	in.ids.Append(id)
	in.pending = append(in.pending, document.Text)

	for field := range document.Fields {
		if err := in.checkField(field); err != nil {
			return fmt.Errorf("document %.80q: %w", id, err)
		}
	}
	for _, field := range in.Fields {
		for _, value := range document.Fields[field] {
			in.values.columns, in.values.counts = append(in.values.columns, in.valueNames.of(fieldValue(field, value))), append(in.values.counts, 1)
		}
	}
	in.values.endRow()
	return nil
}

func (in *reader) countPending(ctx context.Context) error {
	blocks, err := in.counter.Add(work.WithProgress(ctx, nil), in.pending)
	if fault, ok := errors.AsType[*text.DocumentError](err); ok {
		fault.Index += in.ids.Len() - len(in.pending)
	}
	if err != nil {
		return err
	}
	counts := make([][]uint16, len(blocks))
	if err := parallel.For(ctx, len(blocks), func(_, i int) error {
		counts[i] = make([]uint16, len(blocks[i].Counts))
		for e, count := range blocks[i].Counts {
			counts[i][e] = uint16(min(count, maxCount))
		}
		blocks[i].Counts = nil
		return nil
	}); err != nil {
		return err
	}
	for i, b := range blocks {
		in.blocks, in.counts, in.entries = append(in.blocks, b), append(in.counts, counts[i]), in.entries+len(counts[i])
	}
	clear(in.pending)
	in.pending = in.pending[:0]
	work.Report(ctx, "counting terms", in.ids.Len(), 0)

	// While the blocks are joined, their columns are held twice.
	need := in.counter.Size() + in.ids.Size() + 4*in.valueNames.list.Size() + in.budget.Buffers()/2 +
		int64(10*(in.entries+len(in.values.columns))+documentBytes*in.ids.Len())
	if need > in.budget.Limit() {
		return &tfidf.BudgetError{Need: need, Have: in.budget.Limit(), What: fmt.Sprintf("counting the words of the first %d documents", in.ids.Len())}
	}
	return nil
}

func (in *reader) finish(ctx context.Context) (*contents, error) {
	c := &contents{ids: documents.NamesOf(in.ids), values: namedTable{in.values, documents.NamesOf(in.valueNames.list)}}
	if err := in.countPending(ctx); err != nil {
		return nil, err
	}
	words, err := in.counter.Frequencies(ctx)
	if err == nil {
		err = in.counter.Renumber(ctx, in.blocks)
	}
	if err != nil {
		return nil, err
	}
	stems := make([]string, words.Len())
	const stemCost = 1000
	if err := parallel.Each(ctx, len(stems), stemCost, func(lo, hi int) {
		for word := lo; word < hi; word++ {
			stems[word] = in.termOf(words.Term(word))
		}
	}); err != nil {
		return nil, err
	}
	numberTerms := func() error {
		terms := newNumbering(len(stems))
		c.termOf = make([]uint32, len(stems))
		for word, stem := range stems {
			c.termOf[word] = terms.of(stem)
		}
		c.terms = documents.NamesOf(terms.list)
		return nil
	}
	listWords := func() error {
		list := new(text.List)
		for word := range words.Len() {
			list.Append(words.Term(word))
		}
		c.words = namedTable{in.joinBlocks(), documents.NamesOf(list)}
		return nil
	}
	return c, parallel.Do(ctx, numberTerms, listWords, func() error { return documents.CheckIDs(c.ids) })
}

// joinBlocks returns the counted blocks as one table, and lets them go.
func (in *reader) joinBlocks() table {
	t := table{make([]int64, 1, in.ids.Len()+1), nil, slices.Concat(in.counts...)}
	in.counts, t.columns = nil, memory.Make[uint32](in.entries)[:0]
	for i, b := range in.blocks {
		for _, end := range b.Offsets[1:] {
			t.offsets = append(t.offsets, int64(len(t.columns))+end)
		}
		t.columns, in.blocks[i] = append(t.columns, b.Columns...), nil
	}
	return t
}

// merge returns the documents of the parts that are not deleted, and only their words.
func merge(parts []*part) *contents {
	if len(parts) == 1 && parts[0].live == nil {
		return parts[0].contents
	}
	c, ids := new(contents), new(text.List)
	for _, p := range parts {
		for row := range p.rows() {
			if p.live.has(row) {
				ids.Append(p.ids.At(row))
			}
		}
	}
	terms := newNumbering(0)
	c.values = mergeTables(parts, func(p *part) *namedTable { return &p.values }, func(*part, uint32) {})
	c.words = mergeTables(parts, func(p *part) *namedTable { return &p.words }, func(p *part, word uint32) {
		c.termOf = append(c.termOf, terms.of(p.terms.At(int(p.termOf[word]))))
	})
	c.ids, c.terms = documents.NamesOf(ids), documents.NamesOf(terms.list)
	return c
}

// mergeTables joins the live rows of one table of each part. It calls added for each
// column of the result in turn, with its origin.
func mergeTables(parts []*part, tableOf func(*part) *namedTable, added func(p *part, column uint32)) namedTable {
	rows, entries, width := 0, 0, 0
	for _, p := range parts {
		t := tableOf(p)
		rows, width = rows+p.documents, max(width, t.names.Len())
		for row := range p.rows() {
			if p.live.has(row) {
				entries += int(t.offsets[row+1] - t.offsets[row])
			}
		}
	}
	all, names := table{make([]int64, 1, rows+1), make([]uint32, 0, entries), make([]uint16, 0, entries)}, newNumbering(width)
	for _, p := range parts {
		t := tableOf(p)
		renumbered := make([]uint32, t.names.Len()) // from 1
		for row := range p.rows() {
			if !p.live.has(row) {
				continue
			}
			columns, counts := t.row(row)
			for _, column := range columns {
				if renumbered[column] == 0 {
					known := names.list.Len()
					if renumbered[column] = 1 + names.of(t.names.At(int(column))); names.list.Len() > known {
						added(p, column)
					}
				}
				all.columns = append(all.columns, renumbered[column]-1)
			}
			all.counts = append(all.counts, counts...)
			all.endRow()
		}
	}
	return namedTable{all, documents.NamesOf(names.list)}
}
