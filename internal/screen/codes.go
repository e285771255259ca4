package screen

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const rotateRows = 192 // that are rotated together

// Codes is rows as directions and lengths. The zero value is empty.
type Codes struct {
	directions backend.Mat[float32] // or pairs of 16-bit integers
	lengths    []float32            // NaN for a row that is too far away
}

// Resize makes room for so many rows of a frame, and forgets those before.
func (l *layout) Resize(c *Codes, rows int) {
	c.directions, c.lengths = reshaped(c.directions, rows, l.depth(l.top())), resized(c.lengths, rows)
}

func resized[E any](s []E, n int) []E { return slices.Grow(s[:0], n)[:n] }

func reshaped(m backend.Mat[float32], rows, cols int) backend.Mat[float32] {
	return backend.Mat[float32]{Rows: rows, Cols: cols, Stride: cols, Data: resized(m.Data, rows*cols)}
}

// Encoder codes rows for one goroutine.
type Encoder[T matrix.Float] struct {
	*Frame[T]
	placed           []T
	narrow           []float32
	upright, rotated backend.Mat[float32]
}

// NewEncoder returns an encoder for the frame.
func (f *Frame[T]) NewEncoder() *Encoder[T] {
	e := &Encoder[T]{Frame: f, placed: make([]T, len(f.offset))}
	if e.narrow = simd.As[float32](e.placed); !vec.Single[T]() {
		e.narrow = make([]float32, len(f.offset))
	}
	return e
}

// point returns a row in the frame, valid until the next call. Its direction is inverse times that.
func (e *Encoder[T]) point(row []T) (point []float32, length, inverse float32) {
	apart := e.place(e.placed, row)
	if !vec.Single[T]() {
		vec.Convert(e.narrow, e.placed)
	}
	squared := float64(vec.Dot(e.narrow, e.narrow))
	if apart {
		squared++
	}
	if !(squared < 1/negligible) {
		clear(e.narrow)
		return e.narrow, float32(math.NaN()), 0
	}
	root := math.Sqrt(max(negligible, squared))
	return e.narrow, float32(root), float32(1 / root)
}

// EncodeRow sets row i of c, in a frame that is not rotated.
func (e *Encoder[T]) EncodeRow(c *Codes, i int, row []T) {
	point, length, inverse := e.point(row)
	c.lengths[i] = length
	e.store(c.directions.Row(i), point, inverse)
}

// store codes the direction inverse·point.
func (l *layout) store(code, point []float32, inverse float32) {
	if l.integers {
		code[len(code)-1] = 0 // an odd number of integers leaves half of it
		simd.QuantizeShorts(simd.Shorts(code), point, codeLength*inverse)
	} else {
		vec.Scale(code, codeLength*inverse, point)
	}
}

// Encode sets c to the rows.
func (e *Encoder[T]) Encode(c *Codes, rows backend.Mat[T]) {
	e.Resize(c, rows.Rows)
	if e.top() == 0 {
		for i := range rows.Rows {
			e.EncodeRow(c, i, rows.Row(i))
		}
		return
	}
	for lo := 0; lo < rows.Rows; lo += rotateRows {
		n := min(rotateRows, rows.Rows-lo)
		e.upright, e.rotated = reshaped(e.upright, n, rows.Cols), reshaped(e.rotated, n, e.axes.Cols)
		for i := range n {
			point, length, inverse := e.point(rows.Row(lo + i))
			c.lengths[lo+i] = length
			vec.Scale(e.upright.Row(i), inverse, point)
		}
		backend.Gemm(false, false, 1, e.upright, e.axes, 0, e.rotated)
		for i := range n {
			e.addRests(e.rotated.Row(i))
			e.store(c.directions.Row(lo+i), e.rotated.Row(i), 1)
		}
	}
}

// addRests ends each level of a rotated direction with the length of the columns after it.
func (l *layout) addRests(direction []float32) {
	var squared float32
	end := len(direction)
	for _, start := range slices.Backward(l.ends[:l.top()]) {
		squared += vec.Dot(direction[start:end], direction[start:end])
		end = start - 1
		direction[end] = float32(math.Sqrt(float64(squared)))
	}
}

// take copies a level of a query's code. Its product with any row's is then that level's bound.
func (l *layout) take(dst, code []float32, level int) {
	copy(dst, code)
	for _, end := range l.ends[:level] {
		if l.integers {
			simd.Shorts(dst)[end-1] = 0
		} else {
			dst[end-1] = 0
		}
	}
}

// Strip is coded rows, transposed to be multiplied by queries. The zero value is empty.
type Strip struct {
	packed       []float32
	lengths      []float32
	panel, width int // rows in a panel, and in all of them with padding
}

// Pack sets s to rows lo to hi-1 of c.
func (l *layout) Pack(s *Strip, c *Codes, lo, hi int) {
	depth, unit := c.directions.Cols, simd.PanelWidth[float32]()
	s.panel, s.width = unit, (hi-lo+unit-1)/unit*unit
	if !l.integers {
		s.panel = s.width
	}
	s.packed, s.lengths = resized(s.packed, s.width*depth), append(s.lengths[:0], c.lengths[lo:hi]...)
	clear(s.packed[(s.width-s.panel)*depth:])
	for i := lo; i < hi; i += s.panel {
		simd.Transpose(s.packed[(i-lo)*depth:], s.panel, c.directions.Data[i*depth:], depth, min(s.panel, hi-i), depth)
	}
}

// Unpack sets the rows of c from at on to rows lo to hi-1 of s.
func (l *layout) Unpack(c *Codes, at int, s *Strip, lo, hi int) {
	depth := c.directions.Cols
	copy(c.lengths[at:], s.lengths[lo:hi])
	for i := lo; i < hi; {
		offset := i % s.panel
		n := min(s.panel-offset, hi-i)
		simd.Transpose(c.directions.Data[(at+i-lo)*depth:], depth, s.packed[(i-offset)*depth+offset:], s.panel, depth, n)
		i += n
	}
}

// multiply sets dst, which is as wide as the strip, to the products of its rows with the queries, over the columns that they have.
func (l *layout) multiply(dst, queries backend.Mat[float32], s *Strip) {
	if !l.integers {
		backend.Gemm(false, false, 1, queries, backend.Mat[float32]{Rows: queries.Cols, Cols: s.width, Stride: s.width, Data: s.packed}, 0, dst)
		return
	}
	block := simd.Block[float32]{
		Pairing: simd.ShortProduct, Rows: queries.Rows, Depth: queries.Cols, Width: s.panel, Panels: s.width / s.panel,
		A: queries.Data, ARow: queries.Stride, ACol: 1,
		B: simd.Strided[float32]{Data: s.packed, Stride: s.panel}, PanelStep: s.panel * l.depth(l.top()),
	}
	block.Into(simd.Strided[float32]{Data: dst.Data, Stride: dst.Stride}, simd.Strided[float32]{}, 1)
}
