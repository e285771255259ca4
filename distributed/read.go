package distributed

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func init() { gob.Register(storeStep{}) }

// reader is how a worker reads an input file.
type reader struct {
	Options    files.Options
	BlockBytes int
}

func (s *session) reader() reader {
	options := s.Read
	options.Memory = cmp.Or(options.Memory, 8*int64(s.limits.BlockBytes))
	return reader{options, s.limits.BlockBytes}
}

// open calls use on the shard's file, which must be as any earlier pass found it.
func (r reader) open(ctx context.Context, s *shard, use func(*files.Input) error) error {
	return withCopy(ctx, s.Path, func(local string, sum digest) error {
		if s.Sum != nil && *s.Sum != sum {
			return errChanged
		}
		s.Sum = &sum
		in, err := files.Open(ctx, local, r.Options)
		if err != nil {
			return err
		}
		defer in.Close()
		return use(in)
	})
}

// texts passes the shard's documents to visit, in batches. A shard may have none.
func (r reader) texts(ctx context.Context, s *shard, visit func(texts, ids []string) error) error {
	const overhead = 32 // bytes for a document, however short
	return r.open(ctx, s, func(in *files.Input) error {
		var texts, ids []string
		var size int
		for document, err := range files.Documents(ctx, in) {
			if errors.Is(err, matrix.ErrEmpty) {
				break
			} else if err != nil {
				return err
			}
			if size >= r.BlockBytes {
				if err := visit(texts, ids); err != nil {
					return err
				}
				texts, ids, size = texts[:0], ids[:0], 0
			}
			texts, ids, size = append(texts, document.Text), append(ids, document.ID), size+overhead+len(document.Text)
		}
		if len(texts) == 0 {
			return nil
		}
		return visit(texts, ids)
	})
}

// table passes the shard's rows to visit, in blocks, and returns their names. A shard may have no rows.
func (r reader) table(ctx context.Context, s *shard, visit func(matrix.Matrix[float64]) error) (names files.Names, err error) {
	err = r.open(ctx, s, func(in *files.Input) error {
		if in.Format() == files.SVMLight && (r.Options.Width == 0 || r.Options.IndexBase == files.AutoBase) {
			return fmt.Errorf("%w: one svmlight shard does not tell the columns of all; set --width and --index-base", matrix.ErrConfig)
		}
		table, err := files.StreamTable[float64](ctx, in)
		if empty, ok := errors.AsType[*files.Error](err); ok && errors.Is(err, matrix.ErrEmpty) {
			s.Notices = []string{"skipped, since " + empty.Err.Error()}
			return nil
		} else if err != nil {
			return err
		}
		names, s.Columns, s.Notices = table.Names, table.Columns, in.Notices()
		return matrix.Visit(ctx, table.X, func(_ int, block matrix.Matrix[float64]) error {
			return matrix.Visit(ctx, matrix.Chunks(block, r.height(block)), func(_ int, chunk matrix.Matrix[float64]) error { return visit(chunk) })
		})
	})
	return names, err
}

// height returns how many of a matrix's rows take about BlockBytes.
func (r reader) height(x matrix.Matrix[float64]) int {
	rows, cols := x.Dims()
	if csr, ok := x.(*sparse.CSR[float64]); ok {
		return r.BlockBytes / (8 + 12*csr.NNZ()/max(1, rows))
	}
	return r.BlockBytes / max(1, 8*cols)
}

// modelFile is a model that workers load. Sum is zero until the driver has read it.
type modelFile struct {
	Path string
	Sum  digest
}

// loadModel reads a model, which must be as the driver found it, and describes it for the workers.
func loadModel[M any](ctx context.Context, file modelFile, load func(path string) (M, error)) (m M, loaded modelFile, err error) {
	err = withCopy(ctx, file.Path, func(local string, sum digest) (err error) {
		if loaded = (modelFile{absolute(file.Path), sum}); file.Sum != (digest{}) && file.Sum != sum {
			return errChanged
		}
		m, err = load(local)
		return err
	})
	return m, loaded, err
}

// storeStep parses each shard once, into a file of blocks that later passes read.
type storeStep struct {
	noParts
	Reader     reader
	Vectorizer string // the model file that turns text into rows; empty for a matrix
	Prefix     string // of the files of blocks
}

func (st storeStep) run(ctx context.Context, s *shard) (_ [][]byte, err error) {
	s.Stored = fmt.Sprint(st.Prefix, s.Index)
	var unreadable error
	s.StoredSum, err = writeFile(ctx, s.Stored, func(w io.Writer) (err error) {
		unreadable = st.each(ctx, s, func(block matrix.Matrix[float64]) error {
			if _, err := block.MaxAbs(ctx); err != nil {
				return err
			}
			rows, cols := block.Dims()
			s.Rows, s.Cols, err = s.Rows+rows, cols, writeBlock(w, block)
			return err
		})
		if err != nil {
			unreadable = nil // the fault is the written file's, and not the shard's
		}
		return cmp.Or(err, unreadable)
	})
	return nil, cmp.Or(unreadable, err)
}

func (st storeStep) each(ctx context.Context, s *shard, visit func(matrix.Matrix[float64]) error) error {
	if st.Vectorizer == "" {
		_, err := st.Reader.table(ctx, s, visit)
		return err
	}
	vectorizer, _, err := loadModel(ctx, modelFile{Path: st.Vectorizer}, tfidf.Load[float64])
	if err != nil {
		return err
	}
	return st.Reader.texts(ctx, s, func(texts, _ []string) error {
		block, err := vectorizer.Transform(ctx, texts)
		if err != nil {
			return err
		}
		return visit(block)
	})
}

// store runs a storeStep, and checks that the shards are rows of one matrix.
func (s *session) store(ctx context.Context, vectorizer string) error {
	if err := s.pass(ctx, "reading shards", storeStep{Reader: s.reader(), Vectorizer: vectorizer, Prefix: s.file("blocks-")}, 0, nil); err != nil {
		return err
	}
	s.tell()
	filled := slices.DeleteFunc(slices.Clone(s.shards), func(one shard) bool { return one.Rows == 0 })
	if len(filled) == 0 {
		return fmt.Errorf("%w: the files that match %q have no rows", matrix.ErrEmpty, s.Pattern)
	}
	for _, one := range filled {
		if first := filled[0]; one.Cols != first.Cols {
			return fmt.Errorf("%w: %s has %d columns, and %s has %d", matrix.ErrShape, one.Path, one.Cols, first.Path, first.Cols)
		} else if !slices.Equal(one.Columns, first.Columns) {
			return fmt.Errorf("%w: %s and %s name their columns differently; choose them with --columns", matrix.ErrData, one.Path, first.Path)
		}
	}
	return nil
}

func (s *session) tell() {
	for _, one := range s.shards {
		if s.OnRead != nil {
			s.OnRead(one.Name, one.Columns, one.Notices)
		}
	}
}

// Once it is stored, a shard is a matrix.Source.

func (s *shard) Dims() (rows, cols int) { return s.Rows, s.Cols }

func (s *shard) Blocks(ctx context.Context, visit func(int, matrix.Matrix[float64]) error) error {
	first := 0
	return readBlocks(ctx, s.Stored, s.StoredSum, func(block matrix.Matrix[float64]) error {
		rows, _ := block.Dims()
		first += rows
		return visit(first-rows, block)
	})
}
