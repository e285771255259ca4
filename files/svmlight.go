package files

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// svmRows is the parsed rows of one chunk.
type svmRows[T matrix.Float] struct {
	batch[T]
	labels []string
}

func readSVMLight[T matrix.Float](ctx context.Context, in *Input, room room, names *Names) (matrix.Source[T], error) {
	chunks, err := in.chunker()
	if err != nil {
		return nil, err
	}
	top, err := chunks.peek(1)
	if err != nil {
		return nil, err
	}
	base := in.opts.IndexBase
	for comment, declared := range map[string]IndexBase{"# Column indices are zero-based": ZeroBased, "# Column indices are one-based": OneBased} {
		if base == AutoBase && bytes.Contains(top[:min(len(top), 256)], []byte(comment)) { // as scikit-learn writes
			base = declared
		}
	}
	base = cmp.Or(base, in.opts.MatchIndexBase)
	firstPair := in.readFirstPair(top)
	rows := &store[T]{in: in, room: room, isSparse: true, cols: sparse.MaxCols}
	lowest, highest := math.MaxInt, -1
	err = parseChunks(ctx, chunks,
		func(c *chunk, out *svmRows[T]) error { return out.parse(c, firstPair) },
		func(c *chunk, out *svmRows[T]) error {
			if len(out.indices) > 0 {
				lowest, highest = min(lowest, int(slices.Min(out.indices))), max(highest, int(slices.Max(out.indices)))
			}
			names.Labels = append(names.Labels, out.labels...)
			rows.expect(in.scaleUp(len(out.values), c))
			return rows.add(ctx, &out.batch)
		})
	if err != nil {
		return nil, err
	}
	if names.Labels == nil {
		return nil, errNoRows
	}
	first, cols, err := in.svmlightColumns(base, lowest, highest)
	if err != nil {
		return nil, err
	}
	if rows.disk == nil {
		rows.cols = cols
		indices := rows.indices.all()
		for e := range indices {
			indices[e] -= uint32(first)
		}
		return rows.finish(ctx)
	}
	x, err := rows.finish(ctx)
	rows.disk.Crop(first, first+cols)
	return x, err
}

// svmlightColumns returns the index of the first column and the number of columns.
func (in *Input) svmlightColumns(base IndexBase, lowest, highest int) (first, cols int, err error) {
	if base == OneBased || base == AutoBase && lowest > 0 {
		first = 1
	}
	width := in.opts.Width
	switch cols = highest + 1 - first; {
	case lowest < first:
		return 0, 0, badData("it has a column index of 0; if its indices start there, add {IndexBase} 0")
	case width > 0 && cols > width:
		return 0, 0, because(matrix.ErrShape, "it has a column index of %d, and the model has %d columns, counted from %d", highest, width, first)
	case width == 0 && cols <= 0:
		return 0, 0, because(matrix.ErrEmpty, "it has no index:value pairs")
	case cols < width && highest >= 0 && base == AutoBase && first == 1:
		return 0, 0, badData("its column indices may start at 0 ({IndexBase} 0) or at 1 ({IndexBase} 1), and the model does not say which")
	}
	in.indexBase = []IndexBase{ZeroBased, OneBased}[first]
	return first, max(cols, width), nil
}

// pairReading is what a pair at the very start of a line is.
type pairReading int

const (
	unknownPair  pairReading = iota
	weightedPair             // a label and a weight, as XGBoost writes them
	featurePair              // the first feature of a row without a label
)

// readFirstPair takes the reading from the options, or else from lines whose indices
// ascend only if the first pair is not one of them.
func (in *Input) readFirstPair(top []byte) pairReading {
	if in.opts.Label == None {
		return featurePair
	}
	weighted := false
	for line := range bytes.Lines(top[:wholeLines(top[:min(len(top), headBytes)])]) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		var indices []int
		for _, word := range bytes.Fields(line) {
			index, _, _ := bytes.Cut(word, []byte(":"))
			j, ok := parseIndex(index)
			if !ok && indices == nil {
				j = math.MaxInt // a label such as -1 is no index
			}
			if ok || indices == nil {
				indices = append(indices, j)
			}
		}
		if len(indices) < 2 || isBlank(line[0]) || !bytes.Contains(bytes.Fields(line)[0], []byte(":")) {
			continue
		}
		if weighted = weighted || indices[0] >= indices[1]; !slices.IsSorted(indices[1:]) {
			weighted = false
			break
		}
	}
	if weighted {
		in.notice("the weights of its labels are left out")
	}
	if weighted || in.opts.Label != "" {
		return weightedPair
	}
	return unknownPair
}

func (out *svmRows[T]) parse(c *chunk, firstPair pairReading) error {
	out.clear()
	out.labels = out.labels[:0]
	for w := (words{chunk: c}); w.at < len(c.data); w.skipLine() {
		indented := isBlank(c.data[w.at]) // as scikit-learn writes a row without labels
		if first := w.next(); first == '\n' || first == '#' {
			continue
		}
		word := w.word()
		label, _, isPair := bytes.Cut(word, []byte(":"))
		switch {
		case isPair && (indented || firstPair == featurePair || view(label) == "qid"):
			word, label = nil, nil
		case isPair && firstPair == unknownPair:
			return badLine(w.lineAt(w.at), "%s may be a label with its weight ({Label} 1), or the first feature of a row without a label ({Label} none)", quote(word))
		}
		w.at += len(word)
		out.labels = append(out.labels, string(bytes.TrimPrefix(label, []byte("+"))))
		if w.next(); bytes.HasPrefix(c.data[w.at:], []byte("qid:")) {
			w.at += len(w.word())
		}
		for w.next() != '\n' && w.next() != '#' {
			pair, _, _ := bytes.Cut(w.word(), []byte("#"))
			index, number, _ := bytes.Cut(pair, []byte(":"))
			j, ok := parseIndex(index)
			if !ok || j >= sparse.MaxCols {
				return w.unexpected("index:value, with an index below 2³²")
			}
			value, ok := parseFloat[T](number, '.')
			if !ok {
				return w.unexpected("index:value, with a finite value")
			}
			w.at += len(pair)
			out.indices, out.values = append(out.indices, uint32(j)), append(out.values, value)
		}
		out.rows, out.ends = out.rows+1, append(out.ends, int64(len(out.values)))
	}
	return nil
}
