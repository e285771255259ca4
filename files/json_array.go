package files

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

var (
	// jsonArrayStart is an array of records, as opposed to a line that is one row of numbers.
	jsonArrayStart = regexp.MustCompile(`^\s*\[\s*[\[\]{"]`)
	indentedStart  = regexp.MustCompile(`^\s*\{\s*\n`)
	// jsonStart tells JSON from other text in a file whose name does not.
	jsonStart = regexp.MustCompile(`^\s*(\[\s*(\{\s*"|\[\s*-?\d)|\{\s*\n\s*"|\[\s*-?\d[\d.eE+-]*(\s*,\s*-?\d[\d.eE+-]*)+\s*(\]\r?\n|,?\s*$))`)
)

// jsonChunker returns a chunker with one record on each line, whether the input has
// them so, or in one array, or spread over several lines each.
func (in *Input) jsonChunker() (*chunker, error) {
	c, err := in.chunker()
	if err != nil {
		return nil, err
	}
	if c.rest, err = c.extend(nil); err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(bytes.TrimSpace(c.rest), newline)
	if len(rest) > 0 && jsontext.Value(first).IsValid(lenientJSON...) {
		return c, nil
	}
	if inArray := jsonArrayStart.Match(c.rest); inArray || indentedStart.Match(c.rest) {
		records := &jsonRecords{source: bytes.NewReader(c.rest), inArray: inArray}
		if c.r != nil {
			records.source = io.MultiReader(records.source, c.r)
		}
		records.decoder = jsontext.NewDecoder(readerFunc(records.fetch), lenientJSON...)
		c.r, c.rest = records, nil
	}
	return c, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// jsonRecords reads as JSON Lines, and holds one record at a time.
type jsonRecords struct {
	source  io.Reader
	decoder *jsontext.Decoder
	inArray bool
	line    bytes.Buffer
	count   int
	fetched int // bytes since the last record
}

func (r *jsonRecords) fetch(p []byte) (int, error) {
	if r.fetched > maxRecord {
		return 0, because(matrix.ErrTooLarge, "the record is longer than the limit of %s", memory.Format(maxRecord))
	}
	n, err := r.source.Read(p)
	r.fetched += n
	return n, err
}

func (r *jsonRecords) Read(p []byte) (int, error) {
	if r.line.Len() == 0 {
		if err := r.next(); err == io.EOF { //nolint:errorlint // a wrapped one is a fault
			return 0, err
		} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return 0, badData("record %d is not JSON at byte %d: %v", r.count+1, syntax.ByteOffset, explainJSON(syntax.Err))
		} else if err != nil {
			return 0, err
		}
	}
	return r.line.Read(p)
}

func (r *jsonRecords) next() error {
	d := r.decoder
	if r.inArray && d.InputOffset() == 0 {
		if _, err := d.ReadToken(); err != nil {
			return err
		}
	}
	if r.inArray && d.PeekKind() == ']' {
		_, _ = d.ReadToken() // it has been peeked
		if _, err := d.ReadToken(); err != nil {
			return err
		}
		return badData("more follows the array; put all records in one array, or each on a line of its own")
	}
	value, err := d.ReadValue()
	if err != nil {
		return err
	}
	for part := range bytes.SplitSeq(value, newline) { // no string has a bare line feed
		r.line.Write(part)
	}
	r.count, r.fetched = r.count+1, 0
	return r.line.WriteByte('\n')
}

// explainJSON rewords the faults that have a usual cause.
func explainJSON(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	case strings.Contains(err.Error(), "'N' at start of value"):
		return errors.New("JSON has no NaN; write null for a missing value")
	}
	return err
}
