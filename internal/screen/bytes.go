package screen

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	queryStep = 16 // a coded query is padded to a multiple of this
	// ScanRows is the most rows that one [Probe.Scan] takes.
	ScanRows = 1024
)

// Bytes is rows coded in one byte for each column, in a frame that is not rotated.
// A single query waits on memory, and so reads these faster than any other codes.
type Bytes struct {
	codes   []int8 // each value of direction i is within steps[i]/2 of steps[i] times its code
	steps   []float32
	lengths []float32
}

// NewBytes returns room for so many rows.
func NewBytes(rows, cols int) Bytes {
	return Bytes{memory.Make[int8](rows*cols + queryStep), make([]float32, rows), make([]float32, rows)}
}

// EncodeBytes sets row i of b.
func (e *Encoder[T]) EncodeBytes(b Bytes, i int, row []T) {
	point, length, inverse := e.point(row)
	b.lengths[i] = length
	if top := vec.MaxAbs(point); top > negligible {
		simd.QuantizeBytes(b.codes[i*len(row):], point, math.MaxInt8/top)
		b.steps[i] = top * inverse / math.MaxInt8
	}
}

// Probe takes one query at a time through [Bytes], for one goroutine.
type Probe[T matrix.Float] struct {
	*Encoder[T]
	codes []int16
	// With s the product of these codes and a row's, their cosine is at most step·(scale·s + shift).
	scale, shift   float32
	length, cutoff float32
	cosines        [ScanRows]float32
}

// NewProbe returns a probe for the frame.
func (f *Frame[T]) NewProbe() *Probe[T] {
	return &Probe[T]{Encoder: f.NewEncoder(), codes: make([]int16, (len(f.offset)+queryStep-1)/queryStep*queryStep)}
}

// Begin starts on a new query.
func (p *Probe[T]) Begin(query []T, limit float64) {
	point, length, inverse := p.point(query)
	p.length, p.scale, p.shift = length, 0, 0
	p.Limit(limit)
	vec.Scale(point, inverse, point)
	top, sum, lost := float64(vec.MaxAbs(point)), 0.0, 0.0
	if top < negligible {
		return
	}
	for _, v := range point {
		sum += math.Abs(float64(v))
	}
	// Rounding at most doubles a code, so no product with bytes passes 32 bits.
	gain := float32(min(codeLength/top, math.MaxInt32/(2.01*math.MaxInt8*sum)))
	simd.QuantizeShorts(p.codes, point, gain)
	for k, v := range point {
		lost += math.Abs(float64(v) - float64(p.codes[k])/float64(gain))
	}
	p.scale, p.shift = 1/gain, float32((sum/2+math.MaxInt8*lost)*(1+0x1p-10))
}

// Limit lowers the query's limit.
func (p *Probe[T]) Limit(limit float64) { p.cutoff = p.layout.cutoff(p.length, limit) }

// Scan calls try, in order, for each of rows lo to hi-1 that may be within the limit, until it returns false.
func (p *Probe[T]) Scan(b Bytes, lo, hi int, try func(row int) bool) {
	d, cosines, lengths := len(p.offset), p.cosines[:hi-lo], b.lengths[lo:hi]
	simd.ByteProducts(cosines, b.steps[lo:], b.codes[lo*d:], d, p.codes, p.scale, p.shift)
	weight, scale, shift := p.weight(), -2*p.length, -2*p.length*float32(p.slack)
	for j := 0; ; j++ {
		if j += simd.FirstCandidate(cosines[j:], lengths[j:], weight, scale, shift, p.cutoff); j == len(cosines) || !try(lo+j) {
			return
		}
	}
}
