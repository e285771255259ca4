package inflate

import (
	"errors"
	"hash/crc32"
	"io"
)

// GzipMagic starts every gzip stream.
const GzipMagic = "\x1f\x8b"

var (
	errHeader   = errors.New("invalid gzip header")
	errChecksum = errors.New("the gzip checksum does not match")
)

type gzipReader struct {
	*reader
	inMember  bool
	sum, size uint32
}

// NewGzipReader returns the content of the gzip members in r, one after another.
func NewGzipReader(r io.Reader) io.ReadCloser { return &gzipReader{reader: newReader(r)} }

func (g *gzipReader) Read(p []byte) (int, error) {
	for {
		if !g.inMember && g.err == nil {
			g.startMember()
		}
		n, err := g.reader.Read(p)
		g.sum, g.size = crc32.Update(g.sum, crc32.IEEETable, p[:n]), g.size+uint32(n)
		if !errors.Is(err, io.EOF) || !g.inMember {
			return n, err
		}
		g.endMember()
	}
}

func (g *gzipReader) startMember() {
	const hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	if g.take(24) != 0x088b1f && !g.cutShort() {
		g.fail(errHeader)
	}
	flags := g.take(8)
	g.skip(6)
	if flags&hasExtra != 0 {
		g.skip(g.take(16))
	}
	for _, flag := range []int{hasName, hasComment} {
		for more := flags&flag != 0; more; {
			more = g.take(8) != 0 && g.err == nil
		}
	}
	if flags&hasChecksum != 0 {
		g.skip(2)
	}
	g.inMember, g.final, g.sum, g.size = true, false, 0, 0
}

func (g *gzipReader) skip(bytes int) {
	for range bytes {
		g.take(8)
	}
}

func (g *gzipReader) endMember() {
	g.inMember, g.err = false, nil
	g.align()
	if sum, size := g.take(32), g.take(32); !g.cutShort() && (uint32(sum) != g.sum || uint32(size) != g.size) {
		g.fail(errChecksum)
	}
	g.align()
	if g.fill(); g.at >= g.end {
		g.fail(io.EOF)
	}
}
