package files

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/lowrank-go/lowrank/internal/atomicfile"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Save writes a matrix to path as [WriteMatrix] does. On any failure the file
// that was there stays whole.
func Save[T matrix.Float](ctx context.Context, path string, src matrix.Source[T], names Names) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteMatrix(ctx, w, path, src, names) })
}

// CheckOutput returns an error unless a matrix can be written under that name.
func CheckOutput(name string) error {
	_, _, err := outputFormat(name)
	return err
}

// KeepsNames reports whether a matrix that is written under that name has its ids, fields and column names.
func KeepsNames(name string) bool {
	format, _, err := outputFormat(name)
	return err == nil && format.isTable()
}

func outputFormat(name string) (format Format, compression string, err error) {
	switch format, compression = byExtension(name); {
	case format == Lines, format == AutoFormat && filepath.Ext(name[:len(name)-len(compression)]) == "":
		return CSV, compression, nil
	case format == AutoFormat, format == JSONLines, format == XLSX:
		return 0, "", named(name, because(matrix.ErrConfig, "the extension names no matrix format; use .csv, .tsv, .parquet, .npy, .npz, .mtx or .svm, with .gz or .zst if you like"))
	}
	return format, compression, nil
}

// WriteMatrix writes src to w in the format and compression that name's extension
// stands for. A name without one, such as "-", is CSV. It reads src once, a block
// at a time, and every number reads back as the same float.
//
// CSV, TSV and Parquet keep all of names but the categories, and svmlight keeps the labels.
func WriteMatrix[T matrix.Float](ctx context.Context, w io.Writer, name string, src matrix.Source[T], names Names) error {
	rows, cols := src.Dims()
	return writeAs(ctx, w, name, func(w io.Writer, format Format) error {
		if err := names.check(rows, cols); err != nil {
			return err
		}
		switch format {
		case NPZ:
			return writeNPZ(ctx, w, src)
		case Parquet:
			return writeParquet(ctx, w, notInflated[T]{src}, names, false)
		case MatrixMarket:
			return writeMarket(ctx, w, src)
		case SVMLight:
			return writeSVMLight(ctx, w, src, names.Labels)
		case NPY:
			if _, held := src.(*matrix.Dense[T]); held {
				atomicfile.Reserve(w, int64(rows*cols*sizeOf[T]()))
			}
			if err := npy.WriteHeader(w, 0, npy.TypeOf[T](), rows, cols); err != nil {
				return err
			}
			return npy.WriteRows(ctx, w, notInflated[T]{src})
		case TSV:
			return writeCSV(ctx, w, notInflated[T]{src}, names, '\t')
		default:
			return writeCSV(ctx, w, notInflated[T]{src}, names, ',')
		}
	})
}

// WriteIndices is [WriteMatrix] for whole numbers, given row after row. A .npy
// or Parquet file holds them as int64.
func WriteIndices(ctx context.Context, w io.Writer, name string, cols int, indices []int, names Names) error {
	if cols < 1 || len(indices)%cols != 0 {
		return named(name, because(matrix.ErrShape, "%d indices do not make rows of %d", len(indices), cols))
	}
	if format, _ := byExtension(name); format == NPY {
		return writeAs(ctx, w, name, func(w io.Writer, _ Format) error {
			if err := npy.WriteHeader(w, 0, npy.TypeOf[int](), len(indices)/cols, cols); err != nil {
				return err
			}
			return npy.WriteData(ctx, w, indices)
		})
	}
	x := matrix.New[float64](len(indices)/cols, cols)
	for i, index := range indices {
		linalg.Raw(x).Data[i] = float64(index)
	}
	if format, _ := byExtension(name); format == Parquet && names.check(x.Rows(), cols) == nil {
		return writeAs(ctx, w, name, func(w io.Writer, _ Format) error { return writeParquet(ctx, w, x, names, true) })
	}
	return WriteMatrix(ctx, w, name, x, names)
}

func writeAs(ctx context.Context, w io.Writer, name string, write func(io.Writer, Format) error) error {
	format, compression, err := outputFormat(name)
	if err != nil {
		return err
	}
	var packer io.WriteCloser
	switch compression {
	case ".gz":
		packer = gzip.NewWriter(w)
	case ".zst":
		if packer, err = zstd.NewWriter(w, zstd.WithEncoderConcurrency(parallel.Workers(ctx))); err != nil {
			return err
		}
	default:
		return write(w, format)
	}
	if err := write(packer, format); err != nil {
		_ = packer.Close() // only to end its goroutines
		return err
	}
	return packer.Close()
}

func (n *Names) check(rows, cols int) error {
	for _, field := range n.Fields {
		if len(field.Values) != rows {
			return because(matrix.ErrShape, "files: %d values of %s for a %d×%d matrix", len(field.Values), quote(field.Name), rows, cols)
		}
	}
	for _, part := range []struct {
		what      string
		got, want int
	}{{"column names", len(n.Columns), cols}, {"ids", len(n.IDs), rows}, {"labels", len(n.Labels), rows}} {
		if part.got != 0 && part.got != part.want {
			return because(matrix.ErrShape, "files: %d %s for a %d×%d matrix", part.got, part.what, rows, cols)
		}
	}
	return nil
}

// notInflated refuses to spell out the zeros of a huge, very sparse matrix.
type notInflated[T matrix.Float] struct{ matrix.Source[T] }

func (s notInflated[T]) Blocks(ctx context.Context, visit func(int, matrix.Matrix[T]) error) error {
	const maxCells = 1 << 31
	rows, cols := s.Dims()
	cells := float64(rows) * float64(cols)
	return s.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if csr, ok := block.(*sparse.CSR[T]); ok && first == 0 && cells > maxCells && float64(csr.NNZ()) < 0.01*float64(csr.Rows())*float64(cols) {
			return because(matrix.ErrTooLarge, "a sparse %d×%d matrix takes about %s with its zeros written out; write it as .npz, .mtx or .svm",
				rows, cols, memory.Format(cells*float64(sizeOf[T]())))
		}
		return visit(first, block)
	})
}

// asCSR returns the entries of a block that are stored, or else those that are not zero.
func asCSR[T matrix.Float](ctx context.Context, block matrix.Matrix[T]) (*sparse.CSR[T], error) {
	switch x := block.(type) {
	case *sparse.CSR[T]:
		return x, nil
	case *matrix.Dense[T]:
		return sparse.FromDense(x), nil
	}
	dense, err := matrix.Collect(ctx, block)
	if err != nil {
		return nil, err
	}
	return sparse.FromDense(dense), nil
}

// withEntries calls write with src as CSR blocks that can be read again, and the
// number of their entries, which a sparse format states before the entries.
func withEntries[T matrix.Float](ctx context.Context, src matrix.Source[T], write func(src matrix.Source[T], entries int) error) error {
	if inMemory, ok := src.(matrix.Matrix[T]); ok {
		csr, err := asCSR(ctx, inMemory)
		if err != nil {
			return err
		}
		return write(csr, csr.NNZ())
	}
	_, cols := src.Dims()
	disk, err := spill.NewMatrix[T]("", cols)
	if err != nil {
		return err
	}
	err = eachCSR(ctx, src, func(_ int, block *sparse.CSR[T]) error { return disk.Append(ctx, block) })
	if err == nil {
		err = write(disk, disk.NNZ())
	}
	return errors.Join(err, disk.Close())
}

func eachCSR[T matrix.Float](ctx context.Context, src matrix.Source[T], visit func(first int, block *sparse.CSR[T]) error) error {
	return src.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		csr, err := asCSR(ctx, block)
		if err != nil {
			return err
		}
		return visit(first, csr)
	})
}

// writeNPZ writes what scipy.sparse.save_npz does for a CSR matrix, uncompressed.
func writeNPZ[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T]) error {
	return withEntries(ctx, src, func(src matrix.Source[T], entries int) error {
		rows, cols := src.Dims()
		indexType := npy.TypeOf[int32]()
		if cols > math.MaxInt32 {
			indexType = npy.TypeOf[int64]()
		}
		atomicfile.Reserve(w, int64(entries*(sizeOf[T]()+indexType.Size)+8*rows))
		z := npzWriter{zip: zip.NewWriter(w)}
		eachBlock := func(write func(offsets []int64, indices []uint32, values []T) error) {
			if z.err == nil {
				z.err = eachCSR(ctx, src, func(_ int, block *sparse.CSR[T]) error { return write(block.Raw()) })
			}
		}
		z.start("format", npy.Type{Kind: 'S', Size: 3}, []byte("csr"))
		z.start("shape", npy.TypeOf[int](), npy.View[byte]([]int{rows, cols}), 2)
		z.start("indptr", npy.TypeOf[int64](), make([]byte, 8), rows+1)
		var wide []int64
		before := int64(0)
		eachBlock(func(offsets []int64, indices []uint32, _ []T) error {
			for i := range resize(&wide, len(offsets)-1) {
				wide[i] = before + offsets[i+1]
			}
			before += int64(len(indices))
			return npy.WriteData(ctx, z.entry, wide)
		})
		z.start("indices", indexType, nil, entries)
		eachBlock(func(_ []int64, indices []uint32, _ []T) error {
			if indexType.Size == 4 {
				return npy.WriteData(ctx, z.entry, indices)
			}
			for e := range resize(&wide, len(indices)) {
				wide[e] = int64(indices[e])
			}
			return npy.WriteData(ctx, z.entry, wide)
		})
		z.start("data", npy.TypeOf[T](), nil, entries)
		eachBlock(func(_ []int64, _ []uint32, values []T) error { return npy.WriteData(ctx, z.entry, values) })
		if z.err != nil {
			return z.err
		}
		return z.zip.Close()
	})
}

// npzWriter does nothing more after its first error.
type npzWriter struct {
	zip   *zip.Writer
	entry io.Writer
	err   error
}

// start begins an array with the first bytes of its data.
func (z *npzWriter) start(name string, t npy.Type, data []byte, shape ...int) {
	if z.err == nil {
		z.entry, z.err = npy.CreateEntry(z.zip, name+".npy")
	}
	if z.err == nil {
		z.err = npy.WriteHeader(z.entry, 0, t, shape...)
	}
	if z.err == nil {
		_, z.err = z.entry.Write(data)
	}
}
