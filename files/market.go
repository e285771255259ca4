package files

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/files/internal/decimal"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const marketBanner = "%%MatrixMarket"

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
	return w.data[w.at : w.at+bytes.IndexAny(w.data[w.at:], " \t\r\n")]
}

// take moves past the n bytes of a number, if they are the whole word.
func (w *words) take(n int) bool {
	if n == 0 || w.data[w.at+n] > ' ' {
		return false
	}
	w.at += n
	return true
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
	value, n := decimal.Parse[float64](w.data[w.at:], '.')
	i, ok := asIndex(value, limit)
	if !ok || !w.take(n) {
		return 0, w.unexpected("a " + what + " from 1 to " + strconv.Itoa(limit))
	}
	return i, nil
}

func asIndex(value float64, limit int) (index uint32, ok bool) {
	i := int64(value)
	return uint32(i - 1), float64(i) == value && uint64(i-1) < uint64(limit)
}

func number[T matrix.Float](w *words) (T, error) {
	w.next()
	value, n := decimal.Parse[T](w.data[w.at:], '.')
	if !w.take(n) {
		return 0, w.unexpected("a finite number")
	}
	return value, nil
}

// market is the header of a Matrix Market file.
type market struct {
	coordinate, pattern bool
	mirror              int // what an entry is multiplied by across the diagonal: 0, 1 or -1
	rows, cols, entries int
	follows             []byte // what follows each number, in a run of the plainest lines
}

func readMarketHeader(c *chunker) (m market, err error) {
	line, err := c.readLine()
	if err != nil {
		return m, err
	}
	banner := strings.Fields(strings.ToLower(string(line)))
	if len(banner) != 5 || banner[0] != strings.ToLower(marketBanner) || banner[1] != "matrix" {
		return m, badLine(1, "want a line such as %q", marketBanner+" matrix coordinate real general")
	}
	m.coordinate, m.pattern = banner[2] == "coordinate", banner[3] == "pattern"
	mirror, known := map[string]int{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[banner[4]]
	if m.mirror = mirror; !known || !m.coordinate && (banner[2] != "array" || m.pattern) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[3]) {
		return m, badLine(1, "a matrix of kind %s cannot be read; want coordinate or array, of real, integer or pattern values", quote(strings.Join(banner[2:], " ")))
	}
	for len(line) > 0 && (line[0] == '%' || len(bytes.TrimSpace(line)) == 0) {
		if line, err = c.readLine(); err != nil {
			return m, err
		}
	}
	sizes, fields := []*int{&m.rows, &m.cols, &m.entries}, bytes.Fields(line)
	if !m.coordinate {
		sizes = sizes[:2]
	}
	for i, size := range sizes {
		n := 0
		if len(fields) == len(sizes) {
			*size, n = decimal.Index(fields[i])
		}
		if n == 0 || n != len(fields[i]) {
			return m, badLine(c.line-1, "want the matrix's size as %d whole numbers", len(sizes))
		}
	}
	m.follows = bytes.Repeat([]byte("  \n")[3-m.width():], 512)
	return m, m.check(c)
}

// width returns how many numbers an entry has.
func (m *market) width() int {
	switch {
	case m.pattern:
		return 2
	case m.coordinate:
		return 3
	}
	return 1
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
	run    []float64
}

func (out *marketEntries[T]) parse(m *market, c *chunk) error {
	out.clear()
	out.listed = 0
	for w := (words{chunk: c}); w.at < len(c.data); {
		for end := out.parseRun(m, &w); w.at <= end && w.at < len(c.data); {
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
	}
	if m.mirror != 0 {
		out.reflect(T(m.mirror))
	}
	return nil
}

// parseRun takes many plain lines at once. It returns the last byte of what must
// then be read an entry at a time: the next line, or the run itself if it has a fault.
func (out *marketEntries[T]) parseRun(m *market, w *words) (end int) {
	count, next := decimal.ParseRun(resize(&out.run, len(m.follows)), w.data, w.at, m.follows, '.')
	next = w.at + wholeLines(w.data[w.at:next])
	if lines := count / m.width(); out.addRun(m, lines) {
		w.at, out.listed = next, out.listed+lines
	}
	return next + max(0, bytes.IndexByte(w.data[next:], '\n'))
}

// addRun adds the first lines of out.run, unless one of them needs a closer look.
func (out *marketEntries[T]) addRun(m *market, lines int) bool {
	width, n := m.width(), len(out.values)
	values := slices.Grow(out.values, lines)[:n+lines]
	for e := range lines {
		value := out.run[e*width+width-1]
		if m.pattern {
			value = 1
		}
		if values[n+e] = T(value); vec.Single[T]() && !decimal.RoundsOnce(value) {
			return false
		}
	}
	if !m.coordinate {
		out.values = values
		return true
	}
	rows, cols := slices.Grow(out.rows, lines)[:n+lines], slices.Grow(out.cols, lines)[:n+lines]
	for e := range lines {
		i, isRow := asIndex(out.run[e*width], m.rows)
		j, isColumn := asIndex(out.run[e*width+1], m.cols)
		if rows[n+e], cols[n+e] = i, j; !isRow || !isColumn {
			return false
		}
	}
	out.triplets = triplets[T]{rows, cols, values}
	return true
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
