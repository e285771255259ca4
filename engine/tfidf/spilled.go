package tfidf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/files/spill"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

// Spilled is the rows of a corpus in a temporary file. It is a matrix.Source of
// *sparse.CSR blocks. The file holds counts, which are weighed as they are read.
type Spilled[T matrix.Float] struct {
	model         *Model[T]
	records       *spill.Records // each is the blocks of one batch, with their lengths
	rows, entries int
	ids           *text.List
	packed        [][]byte
	idle          atomic.Pointer[unpacker[T]] // the last pass's memory, for the next
}

type unpacker[T matrix.Float] struct {
	blocks []*text.Block
	arrays arrays[T]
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
	u, first := s.idle.Swap(nil), 0
	if u == nil {
		u = new(unpacker[T])
	}
	defer s.idle.Store(u)
	return s.records.Each(ctx, func(_ int, record []byte) error {
		blocks, err := u.unpack(ctx, record)
		if err != nil {
			return err
		}
		x, err := s.model.weighBlocks(ctx, blocks, &u.arrays)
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

// append adds one record.
func (s *Spilled[T]) append(ctx context.Context, blocks []*text.Block) error {
	for len(s.packed) < len(blocks) {
		s.packed = append(s.packed, make([]byte, 8))
	}
	err := parallel.For(ctx, len(blocks), func(_, i int) (err error) {
		s.packed[i], err = blocks[i].AppendBinary(s.packed[i][:8])
		binary.LittleEndian.PutUint64(s.packed[i], uint64(len(s.packed[i])-8))
		return err
	})
	if err != nil {
		return err
	}
	for _, b := range blocks {
		s.rows, s.entries = s.rows+b.Rows(), s.entries+len(b.Columns)
	}
	return s.records.Append(s.packed[:len(blocks)]...)
}

func (u *unpacker[T]) unpack(ctx context.Context, record []byte) ([]*text.Block, error) {
	var packed [][]byte
	for len(record) > 0 {
		if len(record) < 8 || binary.LittleEndian.Uint64(record) > uint64(len(record)-8) {
			return nil, fmt.Errorf("%w: the temporary file of counts is damaged", matrix.ErrData)
		}
		end := 8 + binary.LittleEndian.Uint64(record)
		packed, record = append(packed, record[8:end]), record[end:]
	}
	for len(u.blocks) < len(packed) {
		u.blocks = append(u.blocks, new(text.Block))
	}
	return u.blocks[:len(packed)], parallel.For(ctx, len(packed), func(_, i int) error { return u.blocks[i].UnmarshalBinary(packed[i]) })
}

// finish rewrites the file with the vocabulary's columns for the counter's own.
func (s *Spilled[T]) finish(ctx context.Context, counter *text.Counter, dir string) error {
	finished, err := spill.NewRecords(dir)
	if err != nil {
		return err
	}
	raw, total := s.records, s.rows
	s.records, s.rows, s.entries = finished, 0, 0
	var u unpacker[T]
	err = raw.Each(ctx, func(_ int, record []byte) error {
		work.Report(ctx, "ordering terms", s.rows, total)
		blocks, err := u.unpack(ctx, record)
		if err != nil {
			return err
		}
		if err := counter.Finish(ctx, blocks); err != nil {
			return err
		}
		return s.append(ctx, blocks)
	})
	s.packed = nil
	return errors.Join(err, raw.Close())
}
