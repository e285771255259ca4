package linalg

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// An SVD from LAPACK finds each singular value to within the rounding of the largest.
// That loses real components beside a column of timestamps, or one extreme cell. The
// functions here only ever combine rows, so each column suffers rounding in proportion
// to its own size, and a value is as accurate as the columns that it is made of allow.

// stageRange is the ratio of singular values that one Gram matrix resolves to 1e-11.
const stageRange = 256

// GradedSVD returns all singular values and right vectors of an A that is no taller
// than wide, to high relative accuracy whatever the scales of its columns.
func GradedSVD(ctx context.Context, a *matrix.Dense[float64]) (values []float64, v *matrix.Dense[float64], err error) {
	values, v, err = RightSVD(ctx, a)
	if err != nil || values[len(values)-1] >= values[0]/(stageRange*stageRange) {
		return values, v, err
	}
	memory.Release(Raw(v).Data)
	v = a.Transpose()
	values, err = StagedSVD(ctx, v)
	return values, v, err
}

// StagedSVD is [GradedSVD] without the first attempt by LAPACK. It takes B = Aᵀ, and
// leaves the right vectors in its place.
//
// Each stage turns the unfinished columns of B by the eigenvectors of their Gram matrix,
// keeps those that come out long, and makes the rest orthogonal to all that were kept.
func StagedSVD(ctx context.Context, b *matrix.Dense[float64]) ([]float64, error) {
	s := &stages{b: b, unit: 1, negligible: math.Inf(1)}
	for i := range b.Rows() {
		if size := vec.MaxAbs(b.Row(i)); size > 0 {
			s.negligible = min(s.negligible, size*0x1p-56)
		}
	}
	for len(s.values) < b.Cols() {
		if err := s.deflate(ctx); err != nil {
			return nil, err
		}
		if err := s.keepLong(ctx); err != nil {
			return nil, err
		}
	}
	return s.values, nil
}

type stages struct {
	b          *matrix.Dense[float64]
	values     []float64 // of the finished columns
	unit       float64   // what the unfinished columns have been divided by, or 0 once they are random
	negligible float64   // the rounding of the smallest column of A
}

func (s *stages) unfinished() *matrix.Dense[float64] { return Columns(s.b, len(s.values), s.b.Cols()) }

// deflate makes the unfinished columns orthogonal to the finished ones, and of about unit
// size. If nothing is left of them, random vectors complete the basis.
func (s *stages) deflate(ctx context.Context) error {
	finished, rest := Columns(s.b, 0, len(s.values)), s.unfinished()
	for clean := 0; clean < 2; { // a second pass removes the first one's rounding from the largest columns of A
		size, err := rest.MaxAbs(ctx)
		if err != nil {
			return err
		}
		if size == 0 || s.unit != 0 && size*s.unit <= s.negligible {
			rng := rand.New(rand.NewPCG(uint64(len(s.values)), 0))
			for i := range rest.Rows() {
				for j := range rest.Cols() {
					rest.Set(i, j, rng.NormFloat64())
				}
			}
			size, s.unit, clean = 1, 0, 0
		}
		_, exponent := math.Frexp(size)
		scale := math.Ldexp(1, -min(max(exponent, -1000), 1000))
		s.unit /= scale
		if err := ScaleColumns(ctx, rest, slices.Repeat([]float64{scale}, rest.Cols())); err != nil || len(s.values) == 0 {
			return err
		}
		overlap, err := MulTrans(ctx, finished, rest)
		if err := cmp.Or(err, Gemm(ctx, false, false, -1, finished, overlap, 1, rest)); err != nil {
			return err
		}
		if vec.MaxAbs(Raw(overlap).Data) < 1e-3 {
			clean++
		}
	}
	return nil
}

// keepLong finishes the directions within stageRange of the longest.
func (s *stages) keepLong(ctx context.Context) error {
	rest := s.unfinished()
	gram, err := Gram(ctx, rest)
	if err != nil {
		return err
	}
	squares, turn, err := Eigh(ctx, gram, gram.Rows())
	if err != nil {
		return err
	}
	if _, err := Rotate(ctx, rest, turn); err != nil {
		return err
	}
	long := slices.IndexFunc(append(squares, -1), func(square float64) bool { return square < squares[0]/(stageRange*stageRange) })
	r, err := QR(ctx, Columns(rest, 0, long))
	for j := 0; j < long && err == nil; j++ {
		value := math.Abs(r.At(j, j)) * s.unit
		if n := len(s.values); n > 0 {
			value = min(value, s.values[n-1]) // equal values may differ by rounding
		}
		s.values = append(s.values, value)
	}
	return err
}
