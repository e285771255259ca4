package krylov

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// factorization is a block Lanczos factorisation. With V the basis's columns after the
// locked ones, it keeps
//
//	A·V = V·T + next·coupling·Eᵀ,
//
// where E picks V's last block, and next is orthonormal and orthogonal to the whole basis.
type factorization[T matrix.Float] struct {
	*solver[T]
	recent   int                    // the first column that A·next overlaps in exact arithmetic
	t        *matrix.Dense[float64] // the upper triangle of T, at V's own column numbers
	coupling *matrix.Dense[float64]
	next     backend.Mat[T]

	allowedLoss  float64 // of orthogonality, in a new vector
	lockedBefore int     // the pairs that earlier sweeps locked
	logGrowth    float64 // log|det P|, less the factors of the present Ritz values: see missed.go
}

func newFactorization[T matrix.Float](ctx context.Context, s *solver[T]) (*factorization[T], error) {
	s.basis.truncate(len(s.locked))
	f := &factorization[T]{
		solver: s, recent: len(s.locked), lockedBefore: len(s.locked), next: s.basis.borrow(),
		t: matrix.New[float64](s.config.BasisSize, s.config.BasisSize),
	}
	f.randomize(linalg.FromRaw(f.next))
	if s.start != nil && s.sweeps == 1 {
		if err := f.addGuess(ctx); err != nil {
			return f, err
		}
	}
	_, err := f.orthonormalize(ctx, f.next, matrix.New[float64](len(s.locked), f.next.Cols))
	return f, err
}

// randomShare is the length of the random part of a start block that follows a guess.
// That part finds what the guess lacks.
const randomShare = 1.0 / 16

// addGuess turns the random start block towards random combinations of the guess.
func (f *factorization[T]) addGuess(ctx context.Context) error {
	weights := matrix.New[T](f.start.Cols(), f.next.Cols)
	f.randomize(weights)
	f.logGrowth = float64(f.next.Cols) * math.Log(randomShare)
	return linalg.Gemm(ctx, false, false, 1, f.start, weights, randomShare, linalg.FromRaw(f.next))
}

// projected returns a view of T, of which only the upper triangle is kept.
func (f *factorization[T]) projected() *matrix.Dense[float64] {
	return f.t.Slice(len(f.locked), f.basis.cols, len(f.locked), f.basis.cols)
}

// randomize fills the columns of block with vectors of about unit length.
func (f *factorization[T]) randomize(block *matrix.Dense[T]) {
	scale := 0x1p-30 / math.Sqrt(float64(block.Rows()))
	for i := range block.Rows() {
		row := block.Row(i)
		for j := range row {
			row[j] = T(scale * float64(int32(f.rng.Uint32())))
		}
	}
}

func (f *factorization[T]) full() bool { return f.basis.cols+f.next.Cols > f.config.BasisSize }

// extend adds next to the basis, and makes a new one.
func (f *factorization[T]) extend(ctx context.Context) error {
	first, w := f.basis.cols, f.basis.borrow()
	f.basis.add(f.next)
	f.products += w.Cols
	err := f.op.Mul(ctx, linalg.FromRaw(w), linalg.FromRaw(f.next))
	if f.next = w; err != nil {
		return err
	}
	// The recurrence removes what is large. The pass over the whole basis then
	// removes only rounding errors, and so need not be repeated.
	measured, err := pass[T]{from: f.recent}.run(ctx, f.basis, w)
	if err != nil {
		return err
	}
	column := measured.Slice(0, f.basis.cols, 0, w.Cols)
	if f.coupling, err = f.orthonormalize(ctx, w, column); err != nil {
		return err
	}
	f.recordStep()
	backend.Copy(linalg.Raw(f.t).Slice(0, f.basis.cols, first, f.basis.cols), linalg.Raw(column))
	f.recent = first
	return nil
}

// kept returns how many Ritz vectors a restart keeps, of which so many are wanted.
func (f *factorization[T]) kept(wanted int) int {
	return wanted + (f.config.BasisSize-len(f.locked)-wanted)/4
}

// ritz returns T's leading eigenpairs, with the residual of each as a pair of A.
// They are those that may be wanted, the next few, and those that a restart would keep.
func (f *factorization[T]) ritz(ctx context.Context) ([]pair, *matrix.Dense[T], error) {
	first := len(f.locked)
	order, width := f.basis.cols-first, f.next.Cols
	count := f.k + width/2 + 1
	if f.full() {
		count = max(count, f.kept(f.k))
	}
	t := matrix.Convert[T](f.projected())
	size := float64(vec.MaxAbs(linalg.Raw(t).Data))
	values, vectors, err := linalg.Eigh(ctx, t, min(count, order))
	if err != nil {
		return nil, nil, err
	}
	tails := linalg.Small(f.coupling, linalg.As[float64](vectors.Slice(order-width, order, 0, len(values))))
	pairs, noise := make([]pair, len(values)), f.observe(values[0], size)
	for i, value := range values {
		pairs[i] = pair{value: value, noise: noise, sweep: f.sweeps}
		for j := range width {
			pairs[i].residual = math.Hypot(pairs[i].residual, tails.At(j, i))
		}
	}
	return pairs, vectors, nil
}

// compress replaces V with its first count Ritz vectors.
func (f *factorization[T]) compress(ctx context.Context, pairs []pair, vectors *matrix.Dense[T], count int) error {
	first := len(f.locked)
	f.recent = first
	for i, p := range pairs[:count] {
		clear(f.t.Row(first + i))
		f.t.Set(first+i, first+i, p.value)
	}
	return f.basis.rotate(ctx, first, linalg.Columns(vectors, 0, count))
}
