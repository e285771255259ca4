package lanczos

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
)

// krylov is a block Lanczos factorisation. With V the basis's columns from the
// locked ones up to size, it keeps
//
//	A·V = V·T + next·coupling·Eᵀ,
//
// where E picks V's last block, and next is orthonormal and clear of the whole basis.
type krylov[T matrix.Float] struct {
	*search[T]
	size      int
	recent    int                    // the first column that A·next can lean on in exact arithmetic
	restarted bool                   // the columns from recent on are Ritz vectors, or none, and not previous
	t         *matrix.Dense[float64] // the upper triangle of T, at V's own column numbers
	coupling  *matrix.Dense[float64]
	next      *matrix.Dense[T]
	previous  *matrix.Dense[T] // V's last block again, where it is quicker to read
	spare     *matrix.Dense[T]
}

func newKrylov[T matrix.Float](ctx context.Context, s *search[T]) (*krylov[T], error) {
	width, capacity := s.config.BlockSize, s.config.BasisSize
	f := &krylov[T]{
		search: s, size: len(s.locked), recent: len(s.locked), restarted: true,
		t:    matrix.New[float64](capacity, capacity),
		next: matrix.New[T](s.n, width), previous: matrix.New[T](s.n, width), spare: matrix.New[T](s.n, width),
	}
	f.randomize(f.next)
	_, err := f.orthonormalize(ctx, f.next, matrix.New[float64](f.size, width))
	return f, err
}

func (f *krylov[T]) release() {
	memory.Release(f.next.Raw().Data)
	memory.Release(f.previous.Raw().Data)
	memory.Release(f.spare.Raw().Data)
}

// randomize fills the columns of block with vectors of about unit length.
func (f *krylov[T]) randomize(block *matrix.Dense[T]) {
	scale := 0x1p-30 / math.Sqrt(float64(f.n))
	for i := range f.n {
		row := block.Row(i)
		for j := range row {
			row[j] = T(scale * float64(int32(f.rng.Uint32())))
		}
	}
}

func (f *krylov[T]) full() bool { return f.size+f.next.Cols() > f.config.BasisSize }

// extend adds next to the basis, and makes a new one.
func (f *krylov[T]) extend(ctx context.Context) error {
	first, w := f.size, f.spare
	f.size, f.products = f.size+w.Cols(), f.products+w.Cols()
	if err := linalg.Copy(ctx, linalg.Columns(f.basis, first, f.size), f.next); err != nil {
		return err
	}
	if err := f.op.Mul(ctx, w, f.next); err != nil {
		return err
	}
	// The recurrence removes what is large. The pass over the whole basis then
	// removes only rounding errors, and so need not be repeated.
	column := f.t.Slice(0, f.size, first, f.size)
	for i := range f.size {
		clear(column.Row(i))
	}
	before := f.previous
	if f.restarted {
		before = linalg.Columns(f.basis, f.recent, first)
	}
	if _, err := f.project(ctx, w, before, f.recent, column, nil); err != nil {
		return err
	}
	if _, err := f.project(ctx, w, f.next, first, column, nil); err != nil {
		return err
	}
	coupling, err := f.orthonormalize(ctx, w, column)
	f.recent, f.restarted, f.coupling = first, false, coupling
	f.previous, f.next, f.spare = f.next, w, f.previous
	return err
}

// project removes from w its part V·H along v, the basis's columns from first on,
// adds H·factor (or H, for nil) to those rows of removed, and returns H's largest entry.
func (f *krylov[T]) project(ctx context.Context, w, v *matrix.Dense[T], first int, removed, factor *matrix.Dense[float64]) (float64, error) {
	if v.Cols() == 0 {
		return 0, nil
	}
	h, err := linalg.MulTrans(ctx, v, w)
	if err != nil {
		return 0, err
	}
	largest, share := float64(simd.MaxAbs(h.Raw().Data)), linalg.As[float64](h)
	if math.IsNaN(largest) {
		return 0, fmt.Errorf("a product of the operator is %w", matrix.ErrNotFinite)
	}
	if factor != nil {
		share = linalg.Small(share, factor)
	}
	if err := native.Add(ctx, removed.Raw().Slice(first, first+v.Cols(), 0, w.Cols()), share.Raw()); err != nil {
		return 0, err
	}
	return largest, linalg.Gemm(ctx, false, false, -1, v, h, 1, w)
}

// orthonormalize turns w into an orthonormal block Q clear of the basis V, and
// returns the R of w = V·H + Q·R, adding H to removed.
//
// Where w has cancelled, Q's direction is rounding noise that leans on V, so the
// step is repeated on Q. A direction that cancels again shows an invariant
// subspace: it carries no weight in R, and a random vector takes its place.
func (f *krylov[T]) orthonormalize(ctx context.Context, w *matrix.Dense[T], removed *matrix.Dense[float64]) (*matrix.Dense[float64], error) {
	var total *matrix.Dense[float64]
	for pass := 0; ; pass++ {
		largest, err := f.project(ctx, w, linalg.Columns(f.basis, 0, f.size), 0, removed, total)
		if err != nil {
			return nil, err
		}
		_, values, right, err := linalg.TallSVD(ctx, w, w.Cols())
		if err != nil {
			return nil, err
		}
		r, least := right.Transpose(), values[len(values)-1]
		for j, value := range values {
			if pass > 0 && value < 0.01 {
				value = 0
				f.randomize(linalg.Columns(w, j, j+1))
			}
			simd.Scale(r.Row(j), value, r.Row(j))
		}
		if total != nil {
			r = linalg.Small(r, total)
		}
		if total = r; least > max(4*largest, values[0]/16) && (pass == 0 || least >= 0.01) || f.size == 0 && pass == 0 {
			return total, nil
		}
	}
}

// ritz returns T's eigenpairs, with the residual of each as a pair of A.
func (f *krylov[T]) ritz(ctx context.Context) ([]pair, *matrix.Dense[T], error) {
	first := len(f.locked)
	order, width := f.size-first, f.next.Cols()
	values, vectors, err := linalg.Eigh(ctx, matrix.Convert[T](f.t.Slice(first, f.size, first, f.size)), order)
	if err != nil {
		return nil, nil, err
	}
	tails := linalg.Small(f.coupling, linalg.As[float64](vectors.Slice(order-width, order, 0, order)))
	pairs, noise := make([]pair, order), f.observe(values)
	for i, value := range values {
		pairs[i] = pair{value: value, noise: noise, sweep: f.sweeps}
		for j := range width {
			pairs[i].residual = math.Hypot(pairs[i].residual, tails.At(j, i))
		}
	}
	return pairs, vectors, nil
}

// compress replaces V with its first count Ritz vectors.
func (f *krylov[T]) compress(ctx context.Context, pairs []pair, vectors *matrix.Dense[T], count int) error {
	first := len(f.locked)
	_, err := linalg.Rotate(ctx, linalg.Columns(f.basis, first, f.size), linalg.Columns(vectors, 0, count))
	f.size, f.recent, f.restarted = first+count, first, true
	for i, p := range pairs[:count] {
		clear(f.t.Row(first + i))
		f.t.Set(first+i, first+i, p.value)
	}
	return err
}
