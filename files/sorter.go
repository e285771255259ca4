package files

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const (
	// freeRows is how many rows a sparse file may claim without entries to show for
	// them. Each row costs memory, so beyond that one row in 16 must have an entry.
	freeRows = 1 << 24
	// sortBytes is the memory that an entry takes while it is put in order.
	sortBytes = 48
	// bands is the number of runs of rows by which entries are grouped on disk.
	bands = 4096
)

func checkSparseShape(rows, cols, entries int) error {
	switch {
	case rows < 0 || cols < 0:
		return badData("its shape is %d×%d", rows, cols)
	case rows == 0 || cols == 0:
		return because(matrix.ErrEmpty, "its shape is %d×%d, with no values", rows, cols)
	case rows > sparse.MaxCols || cols > sparse.MaxCols:
		return because(matrix.ErrTooLarge, "its shape is %d×%d, and the limit is %d a side", rows, cols, sparse.MaxCols)
	case rows > freeRows && rows/16 > entries:
		return because(matrix.ErrTooLarge, "it claims %d rows for %d entries; above %d rows the limit is 16 rows an entry", rows, entries, freeRows)
	}
	return nil
}

// sorter turns entries in any order into rows. When they outgrow their room it
// writes them out as a run, grouped by band, and in the end reads each band from every run.
type sorter[T matrix.Float] struct {
	in         *Input
	room       room
	rows, cols int

	is, js pile[uint32]
	values pile[T]
	packed []uint64 // an entry on disk is row<<32 | column, then its value
	disk   *spill.File
	runs   [][]int64 // where each band of each run starts, and the last one ends
}

func newSorter[T matrix.Float](in *Input, room room, rows, cols, expected int) *sorter[T] {
	s := &sorter[T]{in: in, room: room, rows: rows, cols: cols}
	s.reset(min(expected, s.capacity()+piece))
	return s
}

func (s *sorter[T]) capacity() int { return int(s.room.bytes / sortBytes) }

func (s *sorter[T]) bandRows() int { return (s.rows + bands - 1) / bands }

func (s *sorter[T]) reset(n int) {
	s.is.reset(n)
	s.js.reset(n)
	s.values.reset(n)
}

// add takes entries that lie within the matrix.
func (s *sorter[T]) add(t *triplets[T]) error {
	s.is.add(t.rows)
	s.js.add(t.cols)
	s.values.add(t.values)
	switch {
	case s.values.n <= s.capacity():
		return nil
	case !s.room.streams:
		return s.room.full()
	}
	return s.writeRun()
}

func (s *sorter[T]) writeRun() (err error) {
	if s.disk == nil {
		if s.disk, err = spill.Create(s.in.opts.TempDir); err != nil {
			return err
		}
		s.in.keep(s.disk)
	}
	is, js, values, height := s.is.all(), s.js.all(), s.values.all(), s.bandRows()
	next, starts := make([]int, bands+1), make([]int64, bands+1)
	for _, i := range is {
		next[int(i)/height+1] += 2
	}
	for band := range starts {
		if band > 0 {
			next[band] += next[band-1]
		}
		starts[band] = s.disk.Size() + 8*int64(next[band])
	}
	packed := resize(&s.packed, 2*len(is))
	for e, i := range is {
		at := &next[int(i)/height]
		packed[*at], packed[*at+1] = uint64(i)<<32|uint64(js[e]), math.Float64bits(float64(values[e]))
		*at += 2
	}
	s.runs = append(s.runs, starts)
	s.reset(len(is))
	_, err = s.disk.Write(npy.View[byte](packed))
	return err
}

func (s *sorter[T]) finish(ctx context.Context) (matrix.Source[T], error) {
	if s.disk == nil {
		all := triplets[T]{s.is.all(), s.js.all(), s.values.all()}
		return all.matrix(ctx, s.rows, s.cols)
	}
	if err := s.writeRun(); err != nil {
		return nil, err
	}
	s.reset(0)
	var t triplets[T]
	sorted := &store[T]{in: s.in, room: room{s.room.bytes / 2, true}, isSparse: true, cols: s.cols}
	for lo, hi := 0, 0; lo*s.bandRows() < s.rows; lo = hi {
		for hi++; hi < bands && s.entries(lo, hi+1) <= s.capacity()/8; {
			hi++
		}
		first, last := lo*s.bandRows(), min(s.rows, hi*s.bandRows())
		if err := s.readBands(ctx, &t, lo, hi); err != nil {
			return nil, err
		}
		block, err := t.matrix(ctx, last-first, s.cols)
		if err != nil {
			return nil, err
		}
		offsets, indices, values := block.Raw()
		if err := sorted.add(ctx, &batch[T]{rows: last - first, ends: offsets[1:], indices: indices, values: values}); err != nil {
			return nil, err
		}
	}
	return sorted.finish(ctx)
}

// entries counts the entries in bands lo to hi-1.
func (s *sorter[T]) entries(lo, hi int) (n int) {
	for _, starts := range s.runs {
		n += int(starts[hi]-starts[lo]) / 16
	}
	return n
}

// readBands sets t to the entries in bands lo to hi-1, with rows counted from their start.
func (s *sorter[T]) readBands(ctx context.Context, t *triplets[T], lo, hi int) error {
	t.clear()
	first := lo * s.bandRows()
	for _, starts := range s.runs {
		packed := resize(&s.packed, int(starts[hi]-starts[lo])/8)
		if _, err := s.disk.ReadAt(npy.View[byte](packed), starts[lo]); err != nil {
			return err
		}
		for e := 0; e < len(packed); e += 2 {
			t.add(uint32(int(packed[e]>>32)-first), uint32(packed[e]), T(math.Float64frombits(packed[e+1])))
		}
	}
	return ctx.Err()
}
