package krylov

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// denseSweep decomposes the operator, on all directions that are not locked, as a
// dense matrix. For a squared operator it keeps the whole eigenbasis, whose tail is
// where the next sweep looks.
func (s *solver[T]) denseSweep(ctx context.Context) error {
	projected, err := s.project(ctx)
	if err != nil {
		return err
	}
	count, size := s.k, float64(vec.MaxAbs(linalg.Raw(projected).Data))
	if s.config.Squared {
		count = projected.Cols()
	}
	values, vectors, err := linalg.Eigh(ctx, projected, count)
	if err != nil {
		return err
	}
	if s.basis == nil {
		s.basis = basisOf(vectors)
	} else if _, err := linalg.Rotate(ctx, s.free(), vectors); err != nil {
		return err
	}
	noise := s.observe(values[0], size)
	for _, value := range values[:s.k-len(s.locked)] {
		if len(s.locked) > 0 {
			value = min(value, s.locked[len(s.locked)-1].value)
		}
		s.locked = append(s.locked, pair{value: value, noise: noise, sweep: s.sweeps})
	}
	return nil
}

// free returns the directions that are not locked, after a first dense sweep.
func (s *solver[T]) free() *matrix.Dense[T] {
	return linalg.Columns(s.basis.storage, len(s.locked), s.n)
}

// project returns the operator as a dense matrix on the directions that are not locked.
func (s *solver[T]) project(ctx context.Context) (*matrix.Dense[T], error) {
	if s.basis == nil {
		if dense, ok := s.op.(stored[T]); ok {
			return dense.Clone(), nil
		}
		return s.image(ctx, linalg.Identity[T](s.n))
	}
	image, err := s.image(ctx, s.free())
	if err != nil {
		return nil, err
	}
	return linalg.MulTrans(ctx, s.free(), image)
}

// image returns op·x, a few columns at a time, since op may go through a much longer side.
func (s *solver[T]) image(ctx context.Context, x *matrix.Dense[T]) (*matrix.Dense[T], error) {
	y, step := matrix.New[T](x.Dims()), max(s.k, 8*s.config.BlockSize)
	for lo := 0; lo < x.Cols(); lo += step {
		hi := min(x.Cols(), lo+step)
		if err := s.op.Mul(ctx, linalg.Columns(y, lo, hi), linalg.Columns(x, lo, hi)); err != nil {
			return nil, err
		}
	}
	s.products += x.Cols()
	return y, nil
}
