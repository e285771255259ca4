package files

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
)

const marketBanner = "%%MatrixMarket"

// isMarket reports whether text starts with the banner, in any case. Some writers put one percent sign, not two.
func isMarket(start []byte) bool {
	start = bytes.TrimLeft(start, "\uFEFF \t\r\n")
	name := bytes.TrimLeft(start, "%")
	return len(name) < len(start) && bytes.EqualFold(name[:min(len(name), 12)], []byte(marketBanner[2:]))
}

// words reads the blank-separated words of a chunk.
type words struct {
	*chunk
	at int
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

// next moves to the next word and returns its first byte, or the line feed.
func (w *words) next() byte {
	data, at := w.data, w.at
	for data[at] <= ' ' && isBlank(data[at]) {
		at++
	}
	w.at = at
	return data[at]
}

func (w *words) skipLine() { w.at += bytes.IndexByte(w.data[w.at:], '\n') + 1 }

// word returns the word at the cursor.
func (w *words) word() []byte {
	rest := w.data[w.at:]
	for i, c := range rest {
		if c <= ' ' && (isBlank(c) || c == '\n') {
			return rest[:i]
		}
	}
	return rest
}

// unexpected returns the error for the word at the cursor.
func (w *words) unexpected(want string) error {
	if w.next() == '\n' {
		return badLine(w.lineAt(w.at), "the line ends early, want %s", want)
	}
	return badLine(w.lineAt(w.at), "found %s, want %s", quote(w.word()), want)
}

// index reads a number from 1 to limit and returns one less.
func (w *words) index(what string, limit int) (uint32, error) {
	w.next()
	word := w.word()
	i, ok := parseIndex(word)
	if !ok { // MATLAB's save -ascii and numpy's savetxt write indices as 1.0e+00
		value, isNumber := parseFloat[float64](word, '.')
		i = int(value)
		ok = isNumber && float64(i) == value
	}
	if !ok || i < 1 || i > limit {
		return 0, w.unexpected("a " + what + " from 1 to " + strconv.Itoa(limit))
	}
	w.at += len(word)
	return uint32(i - 1), nil
}

func number[T matrix.Float](w *words) (T, error) {
	w.next()
	word := w.word()
	value, ok := parseFloat[T](word, '.')
	if !ok {
		return 0, w.unexpected("a finite number")
	}
	w.at += len(word)
	return value, nil
}

// market is the header of a Matrix Market file.
type market struct {
	coordinate, pattern bool
	mirror              int // what an entry is multiplied by across the diagonal: 0, 1 or -1
	rows, cols, entries int
}

func readMarketHeader(c *chunker) (m market, err error) {
	line, err := c.readLine()
	for err == nil && len(line) > 0 && len(bytes.TrimSpace(line)) == 0 {
		line, err = c.readLine()
	}
	if err != nil {
		return m, err
	}
	banner := strings.Fields(strings.ToLower(string(line)))
	if len(banner) != 5 || !isMarket(line) || banner[1] != "matrix" {
		return m, badLine(1, "want a line such as %q", marketBanner+" matrix coordinate real general")
	}
	m.coordinate, m.pattern = banner[2] == "coordinate", banner[3] == "pattern"
	mirror, known := map[string]int{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[banner[4]]
	if m.mirror = mirror; !known || !m.coordinate && (banner[2] != "array" || m.pattern) ||
		!slices.Contains([]string{"real", "double", "float", "integer", "unsigned-integer", "pattern"}, banner[3]) {
		return m, badLine(1, "a matrix of kind %s cannot be read; want coordinate or array, of real, integer or pattern values", quote(strings.Join(banner[2:], " ")))
	}
	for len(line) > 0 && (bytes.HasPrefix(bytes.TrimSpace(line), []byte("%")) || len(bytes.TrimSpace(line)) == 0) {
		if line, err = c.readLine(); err != nil {
			return m, err
		}
	}
	sizes, fields := []*int{&m.rows, &m.cols, &m.entries}, bytes.Fields(line)
	if !m.coordinate {
		sizes = sizes[:2]
	}
	for i, size := range sizes {
		ok := false
		if len(fields) == len(sizes) {
			*size, ok = parseIndex(fields[i])
		}
		if !ok {
			return m, badLine(c.line-1, "want the matrix's size as %d whole numbers", len(sizes))
		}
	}
	return m, m.check(c)
}

// check completes the header and refuses one that claims more than the file holds.
func (m *market) check(c *chunker) error {
	if m.mirror != 0 && m.rows != m.cols {
		return badLine(c.line-1, "a symmetric matrix must be square, not %d×%d", m.rows, m.cols)
	}
	if !m.coordinate {
		cells := float64(m.rows) * float64(m.cols)
		if m.mirror != 0 {
			cells = (cells + float64(m.mirror*m.rows)) / 2
		}
		m.entries = int(min(cells, 1<<53))
	}
	if c.in.size > 0 && int64(m.entries) > c.in.size/2 {
		return badLine(c.line-1, "the header claims %d entries, more than a file of %d bytes can hold", m.entries, c.in.size)
	}
	return checkSparseShape(m.rows, m.cols, m.entries)
}

// marketEntries is the parsed entries of one chunk. An array's have only values.
type marketEntries[T matrix.Float] struct {
	triplets[T]
	listed int // not counting mirror images
}

func (out *marketEntries[T]) parse(m *market, c *chunk) error {
	out.clear()
	out.listed = 0
	for w := (words{chunk: c}); w.at < len(c.data); {
		switch w.next() {
		case '\n':
			w.at++
		case '%':
			w.skipLine()
		default:
			if err := out.parseEntry(m, &w); err != nil {
				return err
			}
			out.listed++
		}
	}
	if m.mirror != 0 {
		out.reflect(T(m.mirror))
	}
	return nil
}

// reflect adds the mirror image of each entry off the diagonal.
func (out *marketEntries[T]) reflect(mirror T) {
	for e, i := range out.rows {
		if j := out.cols[e]; i != j {
			out.add(j, i, mirror*out.values[e])
		}
	}
}

func (out *marketEntries[T]) parseEntry(m *market, w *words) error {
	if !m.coordinate {
		value, err := number[T](w)
		out.values = append(out.values, value)
		return err
	}
	i, err := w.index("row", m.rows)
	if err != nil {
		return err
	}
	j, err := w.index("column", m.cols)
	value := T(1)
	if err == nil && !m.pattern {
		value, err = number[T](w)
	}
	if err != nil {
		return err
	}
	if w.next() != '\n' {
		return w.unexpected("the end of the line")
	}
	out.add(i, j, value)
	return nil
}

func readMarket[T matrix.Float](ctx context.Context, in *Input, room room) (matrix.Source[T], error) {
	chunks, err := in.chunker()
	if err != nil {
		return nil, err
	}
	m, err := readMarketHeader(chunks)
	if err != nil {
		return nil, err
	}
	parse := func(keep func(*triplets[T]) error) error {
		listed := 0
		err := parseChunks(ctx, chunks,
			func(c *chunk, out *marketEntries[T]) error { return out.parse(&m, c) },
			func(_ *chunk, out *marketEntries[T]) error {
				if listed += out.listed; listed > m.entries {
					return badData("it has more than the %d entries that its header claims", m.entries)
				}
				return keep(&out.triplets)
			})
		if err == nil && listed < m.entries {
			return badData("it is cut short: its header claims %d entries, and %d follow", m.entries, listed)
		}
		return err
	}
	if !m.coordinate {
		return readMarketArray(ctx, in, room, &m, parse)
	}
	all := newSorter[T](in, room, m.rows, m.cols, min(m.entries, int(in.size))*(1+m.mirror*m.mirror))
	if err := parse(all.add); err != nil {
		return nil, err
	}
	return all.finish(ctx)
}

// readMarketArray turns the values, which come by columns, into a column-major .npy array.
func readMarketArray[T matrix.Float](ctx context.Context, in *Input, room room, m *market, parse func(func(*triplets[T]) error) error) (matrix.Source[T], error) {
	values := in.newSpool()
	values.expect(128 + min(int64(m.entries), in.size)*int64(sizeOf[T]()))
	if err := npy.WriteHeader(values, 0, npy.TypeOf[T](), m.entries); err != nil {
		return nil, err
	}
	if err := parse(func(t *triplets[T]) error { return npy.WriteData(ctx, values, t.values) }); err != nil {
		return nil, err
	}
	file, size := values.contents()
	a, err := npy.Open(file, 0, size)
	if err != nil {
		return nil, err
	}
	if m.mirror == 0 {
		a.Shape, a.Fortran = []int{m.rows, m.cols}, true
		return readDense[T](ctx, in, room, a)
	}
	if int64(m.entries*2*sizeOf[T]()) > room.bytes {
		return nil, room.full()
	}
	x, at := matrix.New[T](m.rows, m.cols), 0
	for j := range m.cols { // column j of the lower triangle mirrors row j of the upper
		first := j + max(0, -m.mirror)
		upper := x.Row(j)[first:]
		if err := npy.Read(ctx, a, upper, at); err != nil {
			return nil, err
		}
		for i, v := range upper {
			upper[i] = T(m.mirror) * v
			x.Set(first+i, j, v)
		}
		at += len(upper)
	}
	return x, nil
}
