package tfidf

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

// Spilled is the rows of a corpus in a temporary file. It is a matrix.Source of
// *sparse.CSR blocks. The file holds counts, which are weighed as they are read.
type Spilled[T matrix.Float] struct {
	model         *Model[T]
	records       *spill.Records // each is the blocks of one batch, packed
	rows, entries int
	ids           *text.List
	packed        [][]byte
	idle          atomic.Pointer[arrays[T]] // the last pass's memory, for the next
}

func newSpilled[T matrix.Float](m *Model[T], dir string) (*Spilled[T], error) {
	records, err := spill.NewRecords(dir)
	if err != nil {
		return nil, err
	}
	return &Spilled[T]{model: m, records: records}, nil
}

// Dims returns the numbers of documents and columns.
func (s *Spilled[T]) Dims() (rows, cols int) { return s.rows, s.model.columns }

// NNZ returns the number of stored entries.
func (s *Spilled[T]) NNZ() int { return s.entries }

// IDs returns the name of each document, or nil if all go by their numbers.
func (s *Spilled[T]) IDs() *text.List { return s.ids }

// Close frees the file's room on disk.
func (s *Spilled[T]) Close() error {
	s.idle.Store(nil)
	return s.records.Close()
}

// Blocks implements matrix.Source.
func (s *Spilled[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	memory, first := cmp.Or(s.idle.Swap(nil), new(arrays[T])), 0
	defer s.idle.Store(memory)
	weighers := make([]weigher[T], parallel.Workers(ctx))
	return s.records.Each(ctx, func(_ int, record []byte) error {
		parts, err := split(record)
		if err != nil {
			return err
		}
		x, err := memory.build(ctx, len(parts), s.model.columns,
			func(i int) (rows, entries int) { return parts[i].size() },
			func(worker, i int, own arrays[T]) error { return weighers[worker].weigh(s.model, own, &parts[i]) })
		if err != nil {
			return err
		}
		first += x.Rows()
		return visit(first-x.Rows(), x)
	})
}

// Collect returns all the rows as a matrix in memory.
func (s *Spilled[T]) Collect(ctx context.Context) (*sparse.CSR[T], error) {
	if err := matrix.CheckSize[T](s.entries, 2); err != nil {
		return nil, named(err)
	}
	var all arrays[T]
	all.offsets, all.columns, all.values = reuse(all.offsets, s.rows+1)[:1], reuse(all.columns, s.entries)[:0], reuse(all.values, s.entries)[:0]
	all.offsets[0] = 0
	err := s.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		offsets, columns, values := block.(*sparse.CSR[T]).Raw()
		for _, offset := range offsets[1:] {
			all.offsets = append(all.offsets, int64(len(all.columns))+offset)
		}
		all.columns, all.values = append(all.columns, columns...), append(all.values, values...)
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	s.idle.Store(nil)
	return sparse.New(s.rows, s.model.columns, all.offsets, all.columns, all.values)
}

// append adds one record. Only final blocks can be weighed.
func (s *Spilled[T]) append(ctx context.Context, blocks []*text.Block, final bool) error {
	for len(s.packed) < len(blocks) {
		s.packed = append(s.packed, nil)
	}
	weights := make([][]T, parallel.Workers(ctx))
	err := parallel.For(ctx, len(blocks), func(worker, i int) error {
		b, own := blocks[i], []T(nil)
		if final && s.model.config.Norm != NoNorm {
			weights[worker] = reuse(weights[worker], len(b.Columns))
			own = weights[worker]
			s.model.weighBlock(own, b)
		}
		s.packed[i] = pack(s.packed[i], b, func(lo, hi int64) float64 {
			if own == nil {
				return 1
			}
			var length [1]float64
			measure(length[:], own, []int64{lo, hi}, s.model.config.Norm)
			return cmp.Or(length[0], 1)
		})
		return nil
	})
	if err != nil {
		return err
	}
	for _, b := range blocks {
		s.rows, s.entries = s.rows+b.Rows(), s.entries+len(b.Columns)
	}
	return s.records.Append(s.packed[:len(blocks)]...)
}

// rewrite replaces the file by one of final blocks, once the model is fitted.
func (s *Spilled[T]) rewrite(ctx context.Context, finish func(context.Context, []*text.Block) error, dir string) error {
	final, err := spill.NewRecords(dir)
	if err != nil {
		return err
	}
	raw, total := s.records, s.rows
	s.records, s.rows, s.entries = final, 0, 0
	var blocks []*text.Block
	err = raw.Each(ctx, func(_ int, record []byte) error {
		work.Report(ctx, "weighing terms", s.rows, total)
		parts, err := split(record)
		if err != nil {
			return err
		}
		for len(blocks) < len(parts) {
			blocks = append(blocks, new(text.Block))
		}
		if err := parallel.For(ctx, len(parts), func(_, i int) error { return parts[i].unpack(blocks[i]) }); err != nil {
			return err
		}
		if err := finish(ctx, blocks[:len(parts)]); err != nil {
			return err
		}
		return s.append(ctx, blocks[:len(parts)], true)
	})
	s.packed = nil
	return errors.Join(err, raw.Close())
}
