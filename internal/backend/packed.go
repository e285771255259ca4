package backend

import (
	"sync"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	blockVectors = 1536    // of A and C together, which stay in the L2 cache while the panels pass
	distantB     = 1 << 15 // elements from which B comes from beyond that cache
	distantRows  = 48      // rows of A that repay fetching it
	shallow      = 64      // the depth up to which writing C in order matters more than keeping B in the L1 cache
	acrossSteps  = 1024    // rows of panels that stay in the L2 cache meanwhile
)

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

// from returns the rows that start at element (i, j), or none of an empty matrix.
func (m Mat[T]) from(i, j int) simd.Strided[T] {
	if m.Data == nil {
		return simd.Strided[T]{}
	}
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
	lanes := simd.Lanes[T]()
	height := blockVectors * lanes / (p.step + min(simd.Padded[T](p.cols), panelDepth))
	if len(p.data) > distantB {
		height = max(height, distantRows)
	}
	height = min(c.Rows, (height/simd.PackedHeight+1)*simd.PackedHeight)
	scratch, loan := borrow[T](height * (p.step + lanes))
	defer scratchPool.Put(loan)
	centred := simd.Strided[T]{Data: scratch[height*lanes:], Stride: p.step}
	for i := 0; i < c.Rows; i += height {
		rows := min(height, c.Rows-i)
		sum := Mat[T]{rows, max(p.cols, lanes), c.Stride, c.Data[i*c.Stride:]}
		// A row that is shorter than a vector may spill over those that are written after it.
		aside := p.cols < lanes && (c.Stride > p.cols || p.step < p.rows || i+rows+lanes > c.Rows)
		if aside {
			sum.Stride, sum.Data = lanes, scratch
		}
		term := d
		if d.Data != nil {
			term.Data = d.Data[i*d.Stride:]
		}
		for k := 0; k < p.rows; k, term = k+p.step, sum {
			depth, left := min(p.step, p.rows-k), a.from(i, k)
			next := left
			if k+depth < p.rows {
				next = a.from(i, k+depth)
			} else if i+rows < c.Rows {
				next = a.from(i+rows, 0)
			}
			if shift != nil {
				simd.SubtractRows(centred, left, rows, shift[k:k+depth])
				left = centred
			}
			p.multiplyBlock(sum, term, left, next, k)
		}
		if aside {
			Copy(c.Slice(i, i+rows, 0, p.cols), sum.Slice(0, rows, 0, p.cols))
		}
	}
}

// multiplyBlock sets C = A·B + D for the block of B that starts at row k.
func (p *packedMat[T]) multiplyBlock(c, d Mat[T], a, next simd.Strided[T], k int) {
	depth, padded, panel := min(p.step, p.rows-k), simd.Padded[T](c.Cols), 3*simd.Lanes[T]()
	b, j := p.data[k*padded:], 0
	if whole := c.Cols/panel - 1; whole > 1 && (p.rows <= shallow || c.Rows < 4) {
		for done, run := 0, 0; done < whole; done += run {
			run = min(whole-done, acrossSteps/depth)
			simd.PackedAcross(c.from(0, j), d.from(0, j), a, b[j*depth:], c.Rows, depth, run)
			j += run * panel
		}
	}
	panels := (padded + panel - 1) / panel
	share := (depth + panels - 1) / panels
	for end := 0; j < c.Cols; j = end {
		end = panelEnd[T](j, c.Cols)
		fetch, ahead := next, share
		if p.cols > 2*p.rows { // then the result is what waits on memory
			fetch, ahead = c.from(0, min(end+simd.Lanes[T](), c.Cols-1)), panel
			if c.Cols <= panelDepth && c.Rows*c.Stride+j < len(c.Data) {
				fetch = c.from(c.Rows, j)
			}
		}
		simd.Packed(c.from(0, j), d.from(0, j), a, b[j*depth:], c.Rows, depth, end-j, fetch, ahead)
		next.Data = next.Data[min(share, len(next.Data)-1):]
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
				vec.Scale(data, alpha, data)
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
