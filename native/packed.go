package native

import (
	"sync"

	"github.com/lowrank-go/lowrank/native/simd"
)

const (
	blockVectors = 1536    // of A and C together, which stay in the L2 cache while the panels pass
	distantB     = 1 << 15 // elements from which B comes from beyond that cache
	distantRows  = 48      // rows of A that repay fetching it
)

// zeros stands for a missing term of [simd.Packed], and a missing shift.
var zeros [12]float64

var scratchPool = sync.Pool{New: func() any { return new([]float64) }}

// borrow returns n elements of scratch memory, and what to give back to scratchPool.
func borrow[T Float](n int) ([]T, *[]float64) {
	const line = 8
	scratch := scratchPool.Get().(*[]float64)
	if words := (n*4/simd.Lanes[T]() + line) &^ (line - 1); len(*scratch) < words {
		*scratch = make([]float64, words)
	}
	return simd.Reinterpret[T](*scratch)[:n], scratch
}

func (m Mat[T]) from(i, j int) simd.Strided[T] {
	return simd.Strided[T]{Data: m.Data[i*m.Stride+j:], Stride: m.Stride}
}

// packedMat is the right operand of a product as [simd.Packed] reads it: in blocks
// of rows, each cut into panels of columns.
type packedMat[T Float] struct {
	rows, cols int
	step       int // rows in a block
	data       []T
}

// panelEnd returns where the panel that starts at column j ends. Only a sole panel
// has one vector, so the columns that a last vector repeats are its own panel's.
func panelEnd[T Float](j, cols int) int {
	lanes := simd.Lanes[T]()
	if simd.Padded[T](cols-j) == 4*lanes {
		return j + 2*lanes
	}
	return min(cols, j+3*lanes)
}

// newPacked lays out B, or its transpose, in data, which has room for its rows in whole vectors.
func newPacked[T Float](data []T, b Mat[T], transposed bool) packedMat[T] {
	rows, cols := b.dims(transposed)
	blocks, lanes := (rows+panelDepth-1)/panelDepth, simd.Lanes[T]()
	p := packedMat[T]{rows, cols, simd.Padded[T]((rows + blocks - 1) / blocks), data}
	if cols < lanes {
		clear(data)
	}
	for k := 0; k < rows; k += p.step {
		depth := min(p.step, rows-k)
		for j, end := 0, 0; j < cols; j = end {
			end = panelEnd[T](j, cols)
			padded := simd.Padded[T](end - j)
			put := func(place, from, width int) {
				if transposed {
					Transpose(Mat[T]{depth, width, padded, data[place:]}, b.Slice(from, from+width, k, k+depth))
				} else {
					simd.SubtractRows(simd.Strided[T]{Data: data[place:], Stride: padded}, b.from(k, from), depth, simd.Reinterpret[T](zeros[:])[:width])
				}
			}
			if end-j == padded || cols < lanes {
				put(0, j, end-j)
			} else {
				put(0, j, padded-lanes)
				put(padded-lanes, end-lanes, lanes)
			}
			data = data[depth*padded:]
		}
	}
	return p
}

// multiply sets C = (A - shift)·B + D, one block of A at a time, which is centred while
// the next is fetched. shift may be nil, and D may be empty. D must be at least a vector wide.
func (p *packedMat[T]) multiply(c, a Mat[T], shift []T, d Mat[T]) {
	lanes, padded := simd.Lanes[T](), simd.Padded[T](p.cols)
	height := blockVectors * lanes / (p.step + min(padded, panelDepth))
	if len(p.data) > distantB {
		height = max(height, distantRows)
	}
	height = min(c.Rows, (height/simd.PackedHeight+1)*simd.PackedHeight)
	scratch, loan := borrow[T](height * (p.step + lanes))
	defer scratchPool.Put(loan)
	narrow, centred := Mat[T]{height, lanes, lanes, scratch}, Mat[T]{height, p.step, p.step, scratch[height*lanes:]}
	panels, width := (padded/lanes+2)/3, max(p.cols, lanes)
	for i := 0; i < c.Rows; i += height {
		rows, b := min(height, c.Rows-i), p.data
		sum := c.Slice(i, i+rows, 0, p.cols)
		if p.cols < lanes {
			sum = narrow
		}
		for k := 0; k < p.rows; k += p.step {
			depth, left := min(p.step, p.rows-k), a.from(i, k)
			next := left
			if k+depth < p.rows {
				next = a.from(i, k+depth)
			} else if i+rows < c.Rows {
				next = a.from(i+rows, 0)
			}
			if shift != nil {
				simd.SubtractRows(centred.from(0, 0), left, rows, shift[k:k+depth])
				left = centred.from(0, 0)
			}
			share := (depth + panels - 1) / panels
			for j, end := 0, 0; j < width; j = end {
				end = panelEnd[T](j, width)
				term := sum.from(0, j)
				if k == 0 && d.Data == nil {
					term = simd.Strided[T]{Data: simd.Reinterpret[T](zeros[:])}
				} else if k == 0 {
					term = d.from(i, j)
				}
				fetch, ahead := next, share
				if p.cols > p.rows { // then the result is what waits on memory
					fetch, ahead = sum.from(0, min(end+lanes, width-1)), 3*lanes
				}
				simd.Packed(sum.from(0, j), term, left, b, rows, depth, end-j, fetch, ahead)
				b, next.Data = b[depth*simd.Padded[T](end-j):], next.Data[min(share, len(next.Data)-1):]
			}
		}
		if p.cols < lanes {
			Copy(c.Slice(i, i+rows, 0, p.cols), narrow.Slice(0, rows, 0, p.cols))
		}
	}
}

// packedGemm is Gemm on simd.Packed, for an A that is not transposed.
func packedGemm[T Float](transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) {
	const maxDepth, maxCols = 1024, 384
	if beta != 0 {
		c.scaleBy(beta)
	}
	parts := (c.Cols + maxCols - 1) / maxCols
	for part := range parts {
		j0, j1 := part*c.Cols/parts, (part+1)*c.Cols/parts
		sum := c.Slice(0, c.Rows, j0, j1)
		for k0 := 0; k0 < a.Cols; k0 += maxDepth {
			k1 := min(a.Cols, k0+maxDepth)
			data, loan := borrow[T]((k1 - k0) * simd.Padded[T](j1-j0))
			p := newPacked(data, b.part(transB, k0, k1, j0, j1), transB)
			if alpha != 1 {
				simd.Scale(data, alpha, data)
			}
			var term Mat[T]
			if beta != 0 || k0 > 0 {
				term = sum
			}
			p.multiply(sum, a.Slice(0, a.Rows, k0, k1), nil, term)
			scratchPool.Put(loan)
		}
	}
}
