package randproj

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// denseProduct sets dst = X·Aᵀ. It transposes a few rows of X at a time, so that
// each entry of A meets all of them in whole vectors.
func denseProduct[T matrix.Float](ctx context.Context, dst, x *matrix.Dense[T], a *sparse.CSR[T]) error {
	offsets, indices, values := a.Raw()
	rows, width := spmm.Rows[T]{Offsets: offsets, Indices: indices, Values: values}, 2*vec.Padded[T](1)
	if x.Cols() <= 1024 { // a tile of twice the width still fits in the L2 cache
		width *= 2
	}
	type tiles struct{ in, out backend.Mat[T] }
	scratch := make([]tiles, parallel.Workers(ctx))
	return parallel.Ranges(ctx, x.Rows(), width*parallel.Grain(width*(x.Cols()+a.NNZ())/8), func(worker, lo, end int) error {
		s := &scratch[worker]
		if s.in.Data == nil {
			*s = tiles{backend.NewMat[T](x.Cols(), width), backend.NewMat[T](a.Rows(), width)}
		}
		for ; lo < end; lo += width {
			n := min(width, end-lo)
			if _, err := x.Slice(lo, lo+n, 0, x.Cols()).MaxAbs(ctx); err != nil {
				_, err = x.MaxAbs(ctx) // to count the row from the top
				return err
			}
			backend.Transpose(s.in.Slice(0, x.Cols(), 0, n), linalg.Raw(x).Slice(lo, lo+n, 0, x.Cols()))
			rows.Gather(s.out, s.in)
			backend.Transpose(linalg.Raw(dst).Slice(lo, lo+n, 0, a.Rows()), s.out.Slice(0, a.Rows(), 0, n))
		}
		return nil
	})
}

// denseIsFaster reports whether multiplying by all of a sparse R, zeros too, costs less
// than [denseProduct] and this many further multiply-adds a row. R is then small.
func denseIsFaster[T matrix.Float](r *sparse.CSR[T], further int) bool {
	const transposing, gathering = 4, 3 // a value or an entry, in multiply-adds for each lane
	in, out := r.Dims()
	return float64(in)*float64(vec.Padded[T](out)) <= float64(transposing*vec.Padded[T](1)*(in+out)+gathering*r.NNZ()+further) && in <= 1<<22/out
}

// addProduct adds a row times w to sum. The row is dense if indices is nil.
func addProduct[S, T matrix.Float](sum []S, indices []uint32, values []T, w *sparse.CSR[T]) {
	for j, v := range values {
		if indices != nil {
			j = int(indices[j])
		}
		if v != 0 {
			targets, weights := w.Row(j)
			for e, t := range targets {
				sum[t] += S(v) * S(weights[e])
			}
		}
	}
}

// rowProduct sets dst to a row times Rᵀ. A long row is summed in float64, so that the error does not grow with it.
func (m *Model[T]) rowProduct(dst []T, indices []uint32, values []T) {
	const longRow = 4096
	if len(values) <= longRow || !vec.Single[T]() {
		clear(dst)
		addProduct(dst, indices, values, m.sparse)
		return
	}
	sum, _ := m.sums.Get().(*[]float64)
	if sum == nil {
		sum = new(make([]float64, len(dst)))
	}
	addProduct(*sum, indices, values, m.sparse)
	vec.Convert(dst, *sum)
	clear(*sum)
	m.sums.Put(sum)
}

// rowCost returns the rough number of operations in a row of x·w.
func rowCost[T matrix.Float](x, w *sparse.CSR[T]) int {
	return (1 + x.NNZ()/max(1, x.Rows())) * (8 + w.NNZ()/w.Rows())
}

// sparseProduct returns x·w. Each task writes from where the products of all entries
// before it would end, and then the gaps that met products have left are closed.
func sparseProduct[T matrix.Float](ctx context.Context, x, w *sparse.CSR[T]) (*sparse.CSR[T], error) {
	const apart = 16 // words that keep the workers' scratch out of each other's cache lines
	rows, k := x.Rows(), w.Cols()
	words := (k + 63) / 64
	grain := parallel.Grain(rowCost(x, w) + words)
	starts := make([]int, (rows+grain-1)/grain+1)
	err := parallel.Ranges(ctx, rows, grain, func(_, lo, hi int) error {
		starts[lo/grain+1] = countProducts(x.Slice(lo, hi), w)
		return nil
	})
	for task := range len(starts) - 1 {
		starts[task+1] += starts[task]
	}
	room := starts[len(starts)-1]
	if err := cmp.Or(err, matrix.CheckSize[T](room, 2)); err != nil {
		return nil, err
	}
	z := spmm.Rows[T]{Offsets: make([]int64, rows+1), Indices: memory.Make[uint32](room), Values: memory.Make[T](room)}
	scratch := make([]rowSums[T], parallel.Workers(ctx))
	err = parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		s, at := &scratch[worker], starts[lo/grain]
		if s.sum == nil {
			s.sum, s.reached = make([]float64, k, k+apart), make([]uint64, words, words+apart)
		}
		s.multiply(z.Offsets[lo+1:hi+1], z.Indices[at:], z.Values[at:], x.Slice(lo, hi), w)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for lo := 0; lo < rows; lo += grain {
		ends, from, to := z.Offsets[lo+1:min(rows, lo+grain)+1], starts[lo/grain], z.Offsets[lo]
		n := int(ends[len(ends)-1])
		copy(z.Indices[to:], z.Indices[from:from+n])
		copy(z.Values[to:], z.Values[from:from+n])
		for i := range ends {
			ends[i] += to
		}
	}
	n := z.Offsets[rows]
	memory.Release(z.Indices[n:])
	memory.Release(z.Values[n:])
	return sparse.New(rows, k, z.Offsets, z.Indices[:n:n], z.Values[:n:n])
}

// countProducts returns a bound on the entries of x·w.
func countProducts[T matrix.Float](x, w *sparse.CSR[T]) int {
	cells := int64(x.Rows()) * int64(w.Cols())
	if cells <= int64(x.NNZ()) {
		return int(cells)
	}
	_, columns, _ := x.Raw()
	starts, _, _ := w.Raw()
	var products int64
	for _, j := range columns {
		products += starts[j+1] - starts[j]
	}
	return int(min(products, cells))
}

// rowSums is one worker's scratch. sum and reached are zero between rows.
type rowSums[T matrix.Float] struct {
	sum     []float64
	reached []uint64 // a bit for each column, which gives a row's entries in order
	hits    []hit[T]
}

// hit is an entry of x whose row of w has entries, and the first of those.
type hit[T matrix.Float] struct {
	at, start, end int64
	target         uint32
	weight         T
}

// findHits has no branch on what it loads, so that its cache misses overlap.
func (s *rowSums[T]) findHits(columns []uint32, w *sparse.CSR[T]) []hit[T] {
	starts, targets, weights := w.Raw()
	s.hits = slices.Grow(s.hits, len(columns))
	hits, n := s.hits[:len(columns)], 0
	for at, j := range columns {
		h := &hits[n]
		h.at, h.start, h.end = int64(at), starts[j], starts[j+1]
		n += int(uint64(h.start-h.end) >> 63)
	}
	for i := range hits[:n] {
		h := &hits[i]
		h.target, h.weight = targets[h.start], weights[h.start]
	}
	return hits[:n]
}

// multiply writes the entries of x·w, and where each row ends.
func (s *rowSums[T]) multiply(ends []int64, indices []uint32, values []T, x, w *sparse.CSR[T]) {
	offsets, columns, cells := x.Raw()
	_, targets, weights := w.Raw()
	hits, sum, reached, n := s.findHits(columns, w), s.sum, s.reached, 0
	for i, end := range offsets[1:] {
		before := len(hits)
		for ; len(hits) > 0 && hits[0].at < end; hits = hits[1:] {
			h := &hits[0]
			cell := float64(cells[h.at])
			sum[h.target] += cell * float64(h.weight)
			reached[h.target/64] |= 1 << (h.target % 64)
			for e := h.start + 1; e < h.end; e++ {
				t := targets[e]
				sum[t] += cell * float64(weights[e])
				reached[t/64] |= 1 << (t % 64)
			}
		}
		if len(hits) < before {
			n += drain(indices[n:], values[n:], sum, reached)
		}
		ends[i] = int64(n)
	}
}

// drain moves the reached sums out, counts them, and leaves sum and reached zero.
func drain[T matrix.Float](indices []uint32, values []T, sum []float64, reached []uint64) (e int) {
	for at, word := range reached {
		for ; word != 0; word, e = word&(word-1), e+1 {
			t := 64*at + bits.TrailingZeros64(word)
			indices[e], values[e], sum[t] = uint32(t), T(sum[t]), 0
		}
	}
	clear(reached)
	return e
}
