package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	chunkBytes = 256 << 10 // parsed at once, while it is in cache
	maxRecord  = 256 << 20 // the longest line, CSV row or document

	notUTF8 = "the text is not UTF-8; name its encoding with {Encoding}, such as windows-1252"
)

var newline = []byte{'\n'}

func lookUpEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement { // which stands for encodings that x/text does not read
		return nil, because(matrix.ErrConfig, "unknown encoding %s; use a WHATWG name, such as utf-8, utf-16le, latin1, windows-1252, shift_jis or gbk", quote(name))
	}
	return found, nil
}

// decoder returns what turns text with these first bytes into UTF-8, or nil if nothing needs to.
func (in *Input) decoder(start []byte) transform.Transformer {
	const lowestMark = 0xef // every byte-order mark starts with this byte or a higher one
	if in.encoding == encoding.Nop && (len(start) == 0 || start[0] < lowestMark) {
		return nil
	}
	return unicode.BOMOverride(in.encoding.NewDecoder())
}

// isBinary reports whether text starts with more NUL bytes than stray padding explains.
func isBinary(start []byte) bool {
	start = start[:min(len(start), 1024)]
	return bytes.Count(start, []byte{0}) > max(3, len(start)/32)
}

// oldMac turns carriage returns into line feeds.
type oldMac struct{ io.Reader }

func (r oldMac) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// chunk is a run of whole records. It ends in a line feed.
type chunk struct {
	data []byte
	line int // the number of its first line
}

// lineAt returns the number of the line that holds data[at].
func (c *chunk) lineAt(at int) int { return c.line + bytes.Count(c.data[:at], newline) }

// chunker cuts decoded text into chunks.
type chunker struct {
	in    *Input
	r     io.Reader             // nil after the end
	whole func(data []byte) int // the length of the whole records at the start of data
	rest  []byte                // read, and not yet handed out
	line  int                   // the number of rest's first line
	step  int
}

func wholeLines(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

func (in *Input) chunker() (*chunker, error) {
	text := in.content
	start, err := head(text)
	if decoder := in.decoder(start); err == nil && decoder != nil {
		text = bufio.NewReaderSize(transform.NewReader(text, decoder), headBytes)
		start, err = head(text)
	}
	if err != nil {
		return nil, err
	}
	if isBinary(start) {
		return nil, badData("it is a binary file in no known format: save it as CSV, Parquet or .npy; for UTF-16 without a byte-order mark, add {Encoding} utf-16le")
	}
	c := &chunker{in: in, r: text, whole: wholeLines, line: 1, step: int(min(chunkBytes, cmp.Or(in.size, chunkBytes)+16))}
	if bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start[:max(0, len(start)-1)], '\r') >= 0 {
		c.r = oldMac{text}
	}
	return c, nil
}

// extend reads onto the end of data. At the end of the input it completes the last line.
func (c *chunker) extend(data []byte) ([]byte, error) {
	if len(data) >= maxRecord {
		return nil, &Error{Line: c.line, Err: because(matrix.ErrTooLarge, "the line is longer than the limit of %s, or opens a quote that is never closed", memory.Format(maxRecord))}
	}
	want := len(data) + max(c.step, len(data))
	for data = slices.Grow(data, want-len(data)); len(data) < want; {
		n, err := c.r.Read(data[len(data):want])
		if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
			if c.r = nil; len(data) > 0 && data[len(data)-1] != '\n' {
				data = append(data, '\n')
			}
			break
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// peek returns the next lines without consuming them: at least n, if there are
// so many, unless they are very long.
func (c *chunker) peek(n int) (lines []byte, err error) {
	for c.r != nil {
		if found := bytes.Count(c.rest, newline); found >= n || found > 0 && len(c.rest) >= 8<<20 {
			break
		}
		if c.rest, err = c.extend(c.rest); err != nil {
			return nil, err
		}
	}
	return c.rest[:wholeLines(c.rest)], nil
}

// skip consumes n bytes of what peek returned.
func (c *chunker) skip(n int) {
	c.line, c.rest = c.line+bytes.Count(c.rest[:n], newline), c.rest[n:]
}

// readLine consumes one line and returns it with its line feed, or nothing at the end.
func (c *chunker) readLine() (line []byte, err error) {
	if line = c.rest; bytes.IndexByte(line, '\n') < 0 {
		line, err = c.peek(1)
	}
	line = line[:bytes.IndexByte(line, '\n')+1]
	c.skip(len(line))
	return line, err
}

// skipTo consumes the lines above the given one.
func (c *chunker) skipTo(line int) error {
	for c.line < line {
		if skipped, err := c.readLine(); err != nil || len(skipped) == 0 {
			return err
		}
	}
	return nil
}

func (c *chunker) next(out *chunk) (more bool, err error) {
	data, end := append(out.data[:0], c.rest...), 0
	if len(data) >= c.step {
		end = c.whole(data)
	}
	for end == 0 && c.r != nil {
		if data, err = c.extend(data); err != nil {
			return false, err
		}
		end = c.whole(data)
	}
	if c.r == nil {
		end = len(data)
	}
	out.data, out.line, c.rest = data[:end], c.line, append(c.rest[:0], data[end:]...)
	c.line += bytes.Count(out.data, newline)
	return end > 0, nil
}

// parseChunks parses the rest of the input on every thread, each reusing one P,
// and commits the results in order.
func parseChunks[P any](ctx context.Context, c *chunker, parse, commit func(*chunk, *P) error) error {
	type item struct {
		chunk
		parsed P
	}
	return pipe.Ordered(ctx,
		func(it *item) (bool, error) {
			defer c.in.progress(ctx)
			return c.next(&it.chunk)
		},
		func(it *item) error { return parse(&it.chunk, &it.parsed) },
		func(it *item) error { return commit(&it.chunk, &it.parsed) })
}

// scaleUp estimates how many items the input holds, if a chunk of it holds n.
func (in *Input) scaleUp(n int, c *chunk) int {
	return int(float64(n) * min(1.1*float64(in.size)/float64(max(1, len(c.data))), 1<<30))
}
