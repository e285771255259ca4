package files

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// segmentBytes is the step in which a pile grows and is given back.
const segmentBytes = 8 << 20

func sizeOf[E npy.Number]() int { return npy.TypeOf[E]().Size }

// pile is a slice that grows without ever holding its elements twice.
type pile[E npy.Number] struct {
	full [][]E
	last []E
	n    int
}

// reserve makes room in an empty pile. Room that is never filled is never resident.
func (p *pile[E]) reserve(n int) {
	if p.n == 0 && cap(p.last) < n {
		p.last = memory.Make[E](n)[:0]
	}
}

func (p *pile[E]) add(x []E) {
	fits := min(len(x), cap(p.last)-len(p.last))
	p.last, p.n = append(p.last, x[:fits]...), p.n+len(x)
	if x = x[fits:]; len(x) > 0 {
		if len(p.last) > 0 {
			p.full = append(p.full, p.last)
		}
		p.last = append(memory.Make[E](max(len(x), min(p.n, segmentBytes/sizeOf[E]())))[:0], x...)
	}
}

// all returns the elements in one slice, which reset reuses.
func (p *pile[E]) all() []E {
	if len(p.full) > 0 {
		joined, step := memory.Make[E](p.n)[:0], segmentBytes/sizeOf[E]()
		for _, segment := range append(p.full, p.last) {
			for lo := 0; lo < len(segment); lo += step {
				piece := segment[lo:min(lo+step, len(segment))]
				joined = append(joined, piece...)
				memory.Release(npy.View[byte](piece))
			}
		}
		p.full, p.last = nil, joined
	}
	return p.last
}

// reset empties the pile and leaves it room for about n elements.
func (p *pile[E]) reset(n int) {
	if cap(p.last) > 2*n {
		memory.Release(npy.View[byte](p.last))
		p.last = nil
	}
	p.full, p.last, p.n = nil, p.last[:0], 0
	p.reserve(n)
}

// textPile is a pile of strings. It is joined once, since growing a slice of
// pointers step by step keeps the garbage collector busy.
type textPile [][]string

func (p *textPile) add(x []string) {
	if len(x) > 0 {
		*p = append(*p, slices.Clone(x))
	}
}

func (p textPile) all() []string { return slices.Concat(p...) }

// room is the memory that a read may fill, and what it does beyond that.
type room struct {
	bytes   int64
	streams bool // use the disk, or else fail
}

func (r room) full() error {
	return because(matrix.ErrTooLarge, "the matrix does not fit in %s of memory, and this job cannot stream it", memory.Format(float64(r.bytes)))
}

// blockBytes is the size of a streamed block, two of which are in memory at once.
// Each sparse block costs a pass over a columns × k result, so those are large.
func (r room) blockBytes(isSparse bool) int {
	if isSparse {
		return int(max(1, min(r.bytes/4, 128<<20)))
	}
	return int(max(1, min(r.bytes/4, 16<<20)))
}

// batch is consecutive rows from a parser. Sparse rows have indices, and ends,
// which holds the number of entries up to the end of each row.
type batch[T matrix.Float] struct {
	rows    int
	values  []T
	indices []uint32
	ends    []int64
}

func (b *batch[T]) clear() {
	*b = batch[T]{0, b.values[:0], b.indices[:0], b.ends[:0]}
}

// store gathers rows in memory, and moves them to disk once they outgrow their room.
type store[T matrix.Float] struct {
	in       *Input
	room     room
	isSparse bool
	cols     int

	tooMany bool // the rows have outgrown their room, or are sure to
	rows    int  // in memory
	values  pile[T]
	indices pile[uint32]
	offsets pile[int64]
	disk    *spill.Matrix[T]
}

func (s *store[T]) bytes() int64 {
	return int64(s.values.n*sizeOf[T]() + 4*s.indices.n + 8*s.offsets.n)
}

// expect prepares for about so many entries, if no row has been added.
func (s *store[T]) expect(entries int) {
	if s.rows > 0 || s.disk != nil {
		return
	}
	if s.tooMany = int64(entries) > 2*s.room.bytes/int64(sizeOf[T]()); s.tooMany {
		s.reset(s.blockEntries())
	} else {
		s.reset(min(entries, int(s.room.bytes)/sizeOf[T]()+chunkBytes))
	}
}

func (s *store[T]) blockEntries() int { return s.room.blockBytes(s.isSparse)/sizeOf[T]() + chunkBytes }

// add takes the rows of b, and may change its ends.
func (s *store[T]) add(ctx context.Context, b *batch[T]) error {
	if s.isSparse {
		if s.offsets.n == 0 {
			s.offsets.add([]int64{0})
		}
		for i := range b.ends {
			b.ends[i] += int64(s.values.n)
		}
		s.offsets.add(b.ends)
		s.indices.add(b.indices)
	}
	s.values.add(b.values)
	s.rows += b.rows
	switch s.tooMany = s.tooMany || s.bytes() > s.room.bytes; {
	case s.tooMany && !s.room.streams:
		return s.room.full()
	case !s.tooMany || s.bytes() < int64(s.room.blockBytes(s.isSparse)):
		return nil
	}
	return s.flush(ctx)
}

// held returns the rows in memory.
func (s *store[T]) held(ctx context.Context) (matrix.Matrix[T], error) {
	if s.isSparse {
		return ownedCSR(ctx, s.rows, s.cols, s.offsets.all(), s.indices.all(), s.values.all())
	}
	return matrix.FromSlice(s.rows, s.cols, s.values.all())
}

func (s *store[T]) flush(ctx context.Context) (err error) {
	if s.disk == nil {
		if s.disk, err = spill.NewMatrix[T](s.in.opts.TempDir, s.cols); err != nil {
			return err
		}
		s.in.keep(s.disk)
	}
	held, err := s.held(ctx)
	if err != nil {
		return err
	}
	block := s.room.blockBytes(s.isSparse)
	parts := min(s.rows, max(1, (int(s.bytes())+block/2)/block))
	for part := range parts {
		lo, hi := s.rows*part/parts, s.rows*(part+1)/parts
		if csr, ok := held.(*sparse.CSR[T]); ok {
			lo, hi = csr.Part(parts, part)
		}
		if err = ctx.Err(); err == nil && lo < hi {
			err = s.disk.Append(ctx, held.RowRange(lo, hi))
		}
		if err != nil {
			return err
		}
	}
	s.reset(s.blockEntries())
	return nil
}

func (s *store[T]) reset(entries int) {
	s.rows = 0
	s.values.reset(entries)
	s.offsets.reset(0)
	if s.isSparse {
		s.indices.reset(entries)
	}
}

// finish returns all the rows: a matrix.Matrix, unless they went to disk.
func (s *store[T]) finish(ctx context.Context) (matrix.Source[T], error) {
	switch {
	case s.disk == nil && s.rows == 0:
		return nil, errNoRows
	case s.disk == nil:
		return s.held(ctx)
	case s.rows > 0:
		if err := s.flush(ctx); err != nil {
			return nil, err
		}
	}
	s.reset(0)
	return s.disk, nil
}

// spool keeps bytes for random access: in memory up to a limit, and then on disk.
type spool struct {
	in    *Input
	limit int64
	held  pile[byte]
	disk  *spill.File
}

func (in *Input) newSpool() *spool { return &spool{in: in, limit: min(in.budget()/8, 256<<20)} }

// expect prepares for so many bytes.
func (s *spool) expect(size int64) {
	if size <= s.limit {
		s.held.reserve(int(size))
	}
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.disk == nil && int64(s.held.n+len(p)) <= s.limit {
		s.held.add(p)
		return len(p), nil
	}
	if s.disk == nil {
		if s.disk, err = spill.Create(s.in.opts.TempDir); err != nil {
			return 0, err
		}
		s.in.keep(s.disk)
		if _, err := s.disk.Write(s.held.all()); err != nil {
			return 0, err
		}
		s.held.reset(0)
	}
	return s.disk.Write(p)
}

// fill writes all of r to the spool.
func (s *spool) fill(ctx context.Context, r io.Reader) error {
	const step = 4 << 20
	for buffer := make([]byte, headBytes); ctx.Err() == nil; {
		if n, err := io.CopyBuffer(s, io.LimitReader(r, step), buffer); err != nil || n < step {
			return err
		}
	}
	return ctx.Err()
}

func (s *spool) contents() (r io.ReaderAt, size int64) {
	if s.disk != nil {
		return s.disk, s.disk.Size()
	}
	return bytes.NewReader(s.held.all()), int64(s.held.n)
}
