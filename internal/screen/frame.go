// Package screen rules out most pairs of dense rows at a fraction of the cost of
// comparing them. It never rules out a pair that is near enough, so a caller that
// compares the others has an exact result.
//
// A row is coded as its length and its direction in small integers. Rounding moves
// a direction by little, so the product of two codes gives their cosine c to within
// a known ε, and for lengths a and b
//
//	x·y ≤ ab(c + ε) and ‖x - y‖² ≥ a² + b² - 2ab(c + ε).
//
// After a rotation to the rows' principal axes, the leading columns hold most of each
// direction. Their product, plus that of the lengths of the rest, is at least c. Each
// query finds out as it goes how many columns it needs.
//
// Reference for the bound from leading columns: Li, Chan, Yiu and Mamoulis, FEXIPRO, SIGMOD 2017.
package screen

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	codeLength   = 32000 // of a direction in 16-bit integers; the product of two fits 32 bits
	negligible   = 1e-30 // no squared length is coded as less, or as more than its inverse
	centerRows   = 256   // the sample that gives the centre and the scale
	firstLevel   = 16    // columns
	levelGrowth  = 1.35  // from one level's columns to the next's
	rowsPerAxis  = 8     // in the sample that gives the axes
	widestRotate = 2048  // beyond it, the rounding of a rotation spoils the bound
)

// Integers says whether directions are coded in 16 bits or stay float32, which is
// faster where integers have no wider multiplication. Tests change it.
var Integers = simd.Kernels() == "avx2"

// Geometry is what makes two rows near.
type Geometry int

// The geometries. A limit is a distance in the first two, and minus a product in the last.
const (
	Distances Geometry = iota // ‖x - y‖
	Angles                    // the same at length 1, with a row of zeros at √2 from all
	Products                  // -x·y
)

// Frame is the coordinates in which rows are coded. It is safe for concurrent use.
type Frame[T matrix.Float] struct {
	layout
	scale  T   // a power of two, which keeps lengths within float32
	offset []T // minus the centre: lengths count from there, to keep them and so the error small
	axes   backend.Mat[float32]
}

// layout is the part of a frame that does not depend on the rows' precision.
type layout struct {
	geometry Geometry
	integers bool
	// A level is the first ends[l] values of a code. The last of them is the length
	// of the direction's other columns, except at the top level, which has them all.
	ends   []int
	unit   float64 // the frame's scale
	margin float64 // ε
	slack  float64 // relative, for the rounding of lengths and of the bound itself
	jitter float64 // how far scaling to length 1 may move two rows apart
}

// NewFrame returns a frame that suits a sample of the rows. Other rows may be coded in
// it too. Those too far away for float32 are never ruled out.
func NewFrame[T matrix.Float](rows backend.Mat[T], g Geometry) *Frame[T] {
	d, samples := rows.Cols, min(rows.Rows, centerRows)
	f := &Frame[T]{scale: 1, offset: make([]T, d)}
	if g != Angles {
		var largest T
		for i := range samples {
			largest = max(largest, vec.MaxAbs(rows.Row(i*rows.Rows/samples)))
		}
		_, exponent := math.Frexp(float64(largest))
		_, high := vec.SafeSquares[T]()
		_, most := math.Frexp(float64(high))
		f.scale = T(math.Ldexp(1, -max(-most, min(exponent, most))))
	}
	rounding := float64(d/32+24) * vec.Roundoff[float32]()
	f.layout = layout{geometry: g, integers: Integers && d <= 1<<16, unit: float64(f.scale), slack: 16 * rounding}
	if g == Angles {
		f.jitter = float64(d/4+32) * vec.Roundoff[T]()
	}
	f.setLevels([]int{d}, rounding)
	if g != Products {
		point, offset := make([]T, d), make([]T, d)
		for i := range samples {
			f.place(point, rows.Row(i*rows.Rows/samples))
			vec.Axpy(offset, -1/T(samples), point)
		}
		f.offset = offset
	}
	return f
}

// setLevels takes the ends of the levels, and how far a direction has moved before it is coded.
func (l *layout) setLevels(ends []int, moved float64) {
	if width := float64(ends[len(ends)-1]); l.integers {
		moved += math.Sqrt(width) / 2 / codeLength
	} else {
		moved += width * vec.Roundoff[float32]()
	}
	l.ends, l.margin = ends, moved*(2+moved)+l.slack
}

// depth returns the float32 elements that hold a level.
func (l *layout) depth(level int) int {
	if l.integers {
		return (l.ends[level] + 1) / 2
	}
	return l.ends[level]
}

func (l *layout) top() int { return len(l.ends) - 1 }

// Work returns the rough cost of screening a pair with all columns, in multiply-adds.
func (l *layout) Work() int { return l.depth(l.top())/2 + 1 }

// RotationPays reports whether [Frame.Rotate] repays its cost for so many pairs,
// if so many rows are coded.
func (f *Frame[T]) RotationPays(pairs, coded float64) bool {
	d := float64(len(f.offset))
	return d >= 3*firstLevel && d <= widestRotate && pairs > 4*d*coded+256*d*d
}

// Rotate turns the frame to the principal axes of a sample of the rows, before any are coded in it.
func (f *Frame[T]) Rotate(ctx context.Context, rows backend.Mat[T]) error {
	d := rows.Cols
	sample, e := matrix.New[float32](min(rows.Rows, rowsPerAxis*d), d), f.NewEncoder()
	for i := range sample.Rows() {
		point, _, inverse := e.point(rows.Row(i * rows.Rows / sample.Rows()))
		vec.Scale(sample.Row(i), inverse, point)
	}
	gram, err := linalg.Gram(ctx, sample)
	if err != nil {
		return err
	}
	_, axes, err := linalg.Eigh(ctx, matrix.Convert[float64](gram), d)
	if err != nil {
		return err
	}
	var ends []int
	for end := float64(firstLevel); end < 0.8*float64(d); end *= levelGrowth {
		ends = append(ends, int(end)&^1)
	}
	ends = append(ends, d+len(ends))
	// A column of zeros at the end of each level leaves room for the length of the rest.
	f.axes = backend.NewMat[float32](d, ends[len(ends)-1])
	for i := range d {
		start := 0
		for level, end := range ends {
			vec.Convert(f.axes.Row(i)[start:], axes.Row(i)[start-level:min(d, end-level)])
			if start = end; level < len(ends)-1 {
				f.axes.Row(i)[end-1] = 0
			}
		}
	}
	f.setLevels(ends, float64(d+64)*math.Sqrt(float64(d))*vec.Roundoff[float32]())
	return nil
}

// place sets point to where a row lies in the frame. It reports whether that is
// off all of its axes, at a right angle to every other row.
func (f *Frame[T]) place(point, row []T) (apart bool) {
	if f.geometry == Angles {
		apart = !vec.Normalize(point, row)
		vec.Axpy(point, 1, f.offset)
		return apart
	}
	copy(point, f.offset)
	vec.Axpy(point, f.scale, row)
	return false
}

// weight returns the factor of b² in a bound.
func (l *layout) weight() float32 {
	if l.geometry == Products {
		return 0
	}
	return 1
}

// cutoff returns the most that weight·b² - 2ab(c + ε) can be for a row within
// limit of a query of length a.
func (l *layout) cutoff(a float32, limit float64) float32 {
	if l.geometry == Products {
		limit = 2 * limit * l.unit * l.unit
	} else {
		limit = limit*l.unit + l.jitter
		limit = limit*limit*(1+l.slack) - float64(a)*float64(a)*(1-l.slack)
	}
	return float32(max(-math.MaxFloat32, min(limit+negligible/vec.Roundoff[float32](), math.MaxFloat32)))
}
