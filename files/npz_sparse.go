package files

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// piece is how many elements of an array are read at once when it is not read whole.
const piece = 64 << 10

// openSparse opens what scipy.sparse.save_npz writes.
func (z *npz) openSparse(ctx context.Context) (*arrays, error) {
	about, err := z.open(ctx, "format", "shape")
	if err != nil {
		return nil, err
	}
	if !about[0].IsText() || about[0].Count() != 1 || about[1].Count() != 2 {
		return nil, badData("it is not a sparse matrix of two dimensions")
	}
	format, err := npy.Strings(ctx, about[0])
	if err != nil {
		return nil, err
	}
	shape, err := npy.Load[int](ctx, about[1], nil)
	if err != nil {
		return nil, err
	}
	names, major := []string{"data", "indices", "indptr"}, shape[0]
	switch format[0] {
	case "csr":
	case "csc":
		major = shape[1]
	case "coo":
		names = []string{"data", "col", "row"}
		if z.entries["coords"] != nil {
			names = []string{"data", "coords"}
		}
	default:
		return nil, badData("its sparse format is %s, want csr, csc or coo; save x.tocsr()", quote(format[0]))
	}
	found, err := z.open(ctx, names...)
	if err == nil && len(found) == 2 {
		found, err = splitCoords(ctx, found[0], found[1])
	}
	if err != nil {
		return nil, err
	}
	a := &arrays{values: found[0], minor: found[1], major: found[2], format: format[0], rows: shape[0], cols: shape[1]}
	if major++; a.format == "coo" {
		major = a.values.Count()
	}
	if a.minor.Count() != a.values.Count() || a.major.Count() != major {
		return nil, badData("its arrays %s have %d, %d and %d elements, which do not make a %d×%d matrix",
			list(names), a.values.Count(), a.minor.Count(), a.major.Count(), a.rows, a.cols)
	}
	return a, nil
}

// splitCoords returns the values, columns and rows of a COO matrix that has its indices in one array.
func splitCoords(ctx context.Context, values, coords *npy.Array) ([]*npy.Array, error) {
	if len(coords.Shape) != 2 || coords.Shape[0] != 2 || coords.Fortran {
		return nil, badData("its array coords has the shape %v, want two rows in row-major order", coords.Shape)
	}
	return []*npy.Array{values, coords.Row(1), coords.Row(0)}, verify(ctx, coords)
}

func readSparse[T matrix.Float](ctx context.Context, in *Input, room room) (matrix.Source[T], error) {
	a := in.arrays
	entries := a.values.Count()
	if a.format == "csr" {
		entries += a.rows // each has its offset in the file
	}
	if err := checkSparseShape(a.rows, a.cols, entries); err != nil {
		return nil, err
	}
	switch fits := int64(a.values.Count()*(sizeOf[T]()+4)+8*a.rows) <= room.bytes; {
	case a.format != "csr" && int64(a.values.Count()) <= room.bytes/sortBytes:
		return loadUnordered[T](ctx, a)
	case a.format != "csr":
		return readUnordered[T](ctx, in, room)
	case fits:
		return loadCSR[T](ctx, a)
	case room.streams:
		return csrInPlace[T](ctx, in, room)
	}
	return nil, room.full()
}

func loadCSR[T matrix.Float](ctx context.Context, a *arrays) (*sparse.CSR[T], error) {
	offsets, err := npy.Load[int64](ctx, a.major, nil)
	if err != nil {
		return nil, err
	}
	indices, err := npy.Load[uint32](ctx, a.minor, nil)
	if err != nil {
		return nil, err
	}
	values, err := npy.Load[T](ctx, a.values, nil)
	if err != nil {
		return nil, err
	}
	return ownedCSR(ctx, a.rows, a.cols, offsets, indices, values)
}

// eachRun visits the bounds of each row of a CSR matrix or column of a CSC one.
func (a *arrays) eachRun(ctx context.Context, visit func(i, lo, hi int) error) error {
	var offsets []int
	previous, entries := 0, a.values.Count()
	for first := 0; first < a.major.Count(); first += piece {
		if err := npy.Read(ctx, a.major, resize(&offsets, min(piece, a.major.Count()-first)), first); err != nil {
			return err
		}
		for i, offset := range offsets {
			if i += first; offset < previous || offset > entries || i == 0 && offset != 0 || i == a.major.Count()-1 && offset != entries {
				return badData("indptr[%d] is %d, want it to rise from 0 to %d", i, offset, entries)
			}
			if i > 0 {
				if err := visit(i-1, previous, offset); err != nil {
					return err
				}
			}
			previous = offset
		}
	}
	return nil
}

func csrInPlace[T matrix.Float](ctx context.Context, in *Input, room room) (matrix.Source[T], error) {
	a, bounds, bytes := in.arrays, []int{0}, 0
	if err := verify(ctx, a.major, a.minor, a.values); err != nil {
		return nil, err
	}
	err := a.eachRun(ctx, func(i, lo, hi int) error {
		if bytes += 8 + (hi-lo)*(sizeOf[T]()+4); bytes >= room.blockBytes(true) || i == a.rows-1 {
			bounds, bytes = append(bounds, i+1), 0
		}
		return nil
	})
	return newInPlace(in, a.cols, bounds, func(ctx context.Context, lo, hi int, b *batch[T]) (matrix.Matrix[T], error) {
		if err := npy.Read(ctx, a.major, resize(&b.ends, hi-lo+1), lo); err != nil {
			return nil, err
		}
		first, last := b.ends[0], b.ends[hi-lo]
		if first < 0 || last < first || last > int64(a.values.Count()) {
			return nil, errChanged
		}
		for i := range b.ends {
			b.ends[i] -= first
		}
		if err := npy.Read(ctx, a.minor, resize(&b.indices, int(last-first)), int(first)); err != nil {
			return nil, err
		}
		if err := npy.Read(ctx, a.values, resize(&b.values, int(last-first)), int(first)); err != nil {
			return nil, err
		}
		return sparse.New(hi-lo, a.cols, b.ends, b.indices, b.values)
	}), err
}

// loadUnordered reads a CSC or COO matrix into memory.
func loadUnordered[T matrix.Float](ctx context.Context, a *arrays) (_ *sparse.CSR[T], err error) {
	var t triplets[T]
	if t.values, err = npy.Load[T](ctx, a.values, nil); err != nil {
		return nil, err
	}
	if t.cols, err = npy.Load[uint32](ctx, a.minor, nil); err != nil {
		return nil, err
	}
	if a.format == "coo" {
		t.rows, err = npy.Load[uint32](ctx, a.major, nil)
	} else if err = verify(ctx, a.major); err == nil {
		t.rows, t.cols = t.cols, memory.Make[uint32](len(t.cols))
		err = a.eachRun(ctx, func(j, lo, hi int) error {
			for e := lo; e < hi; e++ {
				t.cols[e] = uint32(j)
			}
			return nil
		})
	}
	if err == nil {
		err = t.check(a.rows, a.cols)
	}
	if err != nil {
		return nil, err
	}
	return t.matrix(ctx, a.rows, a.cols)
}

// readUnordered reads a CSC or COO matrix a piece at a time.
func readUnordered[T matrix.Float](ctx context.Context, in *Input, room room) (matrix.Source[T], error) {
	a := in.arrays
	if err := verify(ctx, a.major, a.minor, a.values); err != nil {
		return nil, err
	}
	var t triplets[T]
	all, done := newSorter[T](in, room, a.rows, a.cols, a.values.Count()), 0
	// flush adds the next entries, whose columns are in t.cols.
	flush := func(rows *npy.Array) error {
		if err := npy.Read(ctx, rows, resize(&t.rows, len(t.cols)), done); err != nil {
			return err
		}
		if err := npy.Read(ctx, a.values, resize(&t.values, len(t.cols)), done); err != nil {
			return err
		}
		if err := t.check(a.rows, a.cols); err != nil {
			return err
		}
		err := all.add(&t)
		done, t.cols = done+len(t.cols), t.cols[:0]
		return err
	}
	var err error
	if a.format == "csc" {
		err = a.eachRun(ctx, func(j, lo, hi int) (err error) {
			for e := lo; e < hi && err == nil; e++ {
				if t.cols = append(t.cols, uint32(j)); len(t.cols) == piece || e == a.values.Count()-1 {
					err = flush(a.minor)
				}
			}
			return err
		})
	}
	for err == nil && done < a.values.Count() {
		if err = npy.Read(ctx, a.minor, resize(&t.cols, min(piece, a.values.Count()-done)), done); err == nil {
			err = flush(a.major)
		}
	}
	if err != nil {
		return nil, err
	}
	return all.finish(ctx)
}
