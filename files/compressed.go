package files

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// expansion limits how far compressed data may grow: to any ratio up to a size, and past it only to a ratio.
type expansion struct{ size, ratio float64 }

var (
	streamExpansion   = expansion{256 << 20, 2000} // twice what gzip can reach
	parquetExpansion  = expansion{1 << 30, 2000}
	zipExpansion      = expansion{512 << 20, 250}
	workbookExpansion = expansion{64 << 20, 100}
)

func (e expansion) check(compressed, expanded float64, remedy string) error {
	if expanded <= e.size || expanded <= e.ratio*compressed {
		return nil
	}
	return because(matrix.ErrTooLarge, "%s of it expand to %s, and the limit past %s is %.0f times; if that is meant, %s",
		memory.Format(compressed), memory.Format(expanded), memory.Format(e.size), e.ratio, remedy)
}

// decompress sets the input's content to that of raw, which may be compressed.
func (in *Input) decompress(raw io.Reader) error {
	size := int64(headBytes)
	if in.size > 0 {
		size = min(size, in.size)
	}
	in.content = bufio.NewReaderSize(raw, int(size))
	start, err := head(in.content)
	if err != nil {
		return err
	}
	inflater, err := decompressor(start, in.content)
	if inflater != nil {
		in.keep(inflater)
		in.content, in.size = bufio.NewReaderSize(&limited{r: inflater, consumed: &in.consumed}, headBytes), 0
	}
	return err
}

// limited ends a stream that passes streamExpansion.
type limited struct {
	r        io.Reader
	consumed *int64
	produced int64
}

func (l *limited) Read(p []byte) (int, error) {
	if err := streamExpansion.check(float64(*l.consumed), float64(l.produced), "unpack it first"); err != nil {
		return 0, err
	}
	n, err := l.r.Read(p)
	l.produced += int64(n)
	return n, err
}

// decompressor returns the content of r, or nil if its first bytes, of which it
// needs ten, are not those of a compressed stream.
func decompressor(start []byte, r io.Reader) (io.ReadCloser, error) {
	has := func(at int, magic string) bool { return len(start) >= at && bytes.HasPrefix(start[at:], []byte(magic)) }
	switch {
	case has(0, "\x1f\x8b"):
		members := gzipMembers{source: bufio.NewReader(r), Reader: new(gzip.Reader)}
		if err := members.next(); err != nil {
			return nil, damagedStream(err)
		}
		return inflated{members}, nil
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && start[0]>>4 == 5: // pzstd begins with a skippable frame
		const longestWindow = 1 << 31 // of zstd --long=31
		inflater, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(longestWindow))
		if err != nil {
			return nil, err
		}
		return inflated{inflater.IOReadCloser()}, nil
	case has(0, "BZh") && (has(4, "\x31\x41\x59\x26\x53\x59") || has(4, "\x17\x72\x45\x38\x50\x90")): // a block, or the end
		return inflated{io.NopCloser(bzip2.NewReader(r))}, nil
	}
	return nil, nil //nolint:nilnil // there is nothing to undo
}

// gzipMembers reads one gzip member after another, and passes over the zeros that
// pad a file to a block size.
type gzipMembers struct {
	*gzip.Reader
	source *bufio.Reader
}

func (g gzipMembers) next() error {
	for {
		if b, err := g.source.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			break
		}
	}
	_ = g.source.UnreadByte() // it was just read
	err := g.Reset(g.source)
	g.Multistream(false)
	return err
}

func (g gzipMembers) Read(p []byte) (int, error) {
	for {
		n, err := g.Reader.Read(p)
		if errors.Is(err, io.EOF) {
			err = g.next()
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

// inflated tells a fault in compressed data from the end of it.
type inflated struct{ io.ReadCloser }

func (r inflated) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if _, system := errors.AsType[*fs.PathError](err); err != nil && !system && !errors.Is(err, io.EOF) && !errors.Is(err, matrix.ErrData) {
		err = damagedStream(err)
	}
	return n, err
}

func damagedStream(err error) error {
	return badData("the compressed data is cut short or damaged (%v)", err)
}
