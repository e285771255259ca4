package backend

import (
	"sync"

	"github.com/lowrank-go/lowrank/internal/simd"
)

const (
	panelDepth   = 256     // rows of a panel of B, which fills most of the L1 cache
	blockVectors = 1536    // of A and C together, which stay in the L2 cache while the panels pass
	distantB     = 1 << 15 // elements from which B comes from beyond that cache
	distantRows  = 48      // rows of A that repay fetching it, or packing it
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

// byTiles computes the product on [simd.Block].
func (p *product[T]) byTiles() {
	if p.beta != 0 {
		p.c.scaleBy(p.beta)
	}
	lanes, cols, step := simd.Lanes[T](), p.c.Cols, 4*panelDepth
	narrow := cols <= 16*lanes
	if p.transA && narrow { // each step along A is another row, and unless A is narrow another page
		step = min(panelDepth, max(64, 512*lanes/p.a.Stride))
	}
	if !p.transB && cols >= lanes && (cols <= 4*simd.TileLanes[T]() || narrow && p.c.Rows < distantRows) {
		p.inPlace(step)
	} else {
		p.packing(step, p.transA && !narrow)
	}
}

// inPlace reads both operands where they lie, step rows of B at a time.
func (p *product[T]) inPlace(step int) {
	block, height := simd.Block[T]{Panels: 1, ARow: p.a.Stride, ACol: 1}, p.c.Rows
	if p.transA {
		block.ARow, block.ACol = 1, p.a.Stride
	}
	if p.c.Cols > 3*simd.TileLanes[T]() { // rows of A then stay in the L2 cache from one panel to the next
		height = distantRows
	}
	for k := 0; k < p.depth; k += step {
		for i := 0; i < p.c.Rows; i += height {
			block.A, block.Rows, block.Depth = p.a.Data[i*block.ARow+k*block.ACol:], min(height, p.c.Rows-i), min(step, p.depth-k)
			for j := 0; j < p.c.Cols; j += block.Width {
				block.B, block.Width = p.b.from(k, j), panelEnd[T](j, p.c.Cols)-j
				if c := p.c.from(i, j); p.beta != 0 || k > 0 {
					block.Into(c, c, p.alpha)
				} else {
					block.Into(c, simd.Strided[T]{}, p.alpha)
				}
			}
		}
	}
}

// packing packs B into panels, step rows at a time, and with copyA transposes A a block at a time.
func (p *product[T]) packing(step int, copyA bool) {
	const maxCols = 384
	c, left := p.c, leftOperand[T]{alpha: p.alpha, transposed: p.transA, copied: copyA}
	data, loan := borrow[T](min(p.depth, step) * simd.Padded[T](min(c.Cols, maxCols)))
	defer scratchPool.Put(loan)
	parts := (c.Cols + maxCols - 1) / maxCols
	for part := range parts {
		j0, j1 := part*c.Cols/parts, (part+1)*c.Cols/parts
		sum := c.Slice(0, c.Rows, j0, j1)
		for k0 := 0; k0 < p.depth; k0 += step {
			k1 := min(p.depth, k0+step)
			var term Mat[T]
			if p.beta != 0 || k0 > 0 {
				term = sum
			}
			left.Mat = p.a.part(p.transA, 0, c.Rows, k0, k1)
			right := pack(data, p.b.part(p.transB, k0, k1, j0, j1), p.transB)
			right.multiply(sum, &left, term)
		}
	}
}

// leftOperand is alpha·(A - shift), or alpha·Aᵀ.
type leftOperand[T Float] struct {
	Mat[T]
	alpha      T
	shift      []T
	transposed bool
	copied     bool // each block is centred or transposed into scratch space before it is used
}

// panels is the right operand, packed in blocks of rows that are cut into panels of columns.
type panels[T Float] struct {
	rows, cols int
	step       int // rows in a block
	data       []T
}

// panelEnd returns where the panel that starts at column j ends. Only a sole panel
// has one vector, so the columns that a last vector repeats are its own panel's.
func panelEnd[T Float](j, cols int) int {
	lanes := simd.TileLanes[T]()
	if left := cols - j; 3*lanes < left && left <= 4*lanes {
		return j + 2*lanes
	}
	return min(cols, j+3*lanes)
}

// pack lays out B, or its transpose, in data, which has room for its rows in whole vectors.
func pack[T Float](data []T, b Mat[T], transposed bool) panels[T] {
	rows, cols := b.dims(transposed)
	blocks := (rows + panelDepth - 1) / panelDepth
	p := panels[T]{rows: rows, cols: cols, step: simd.Padded[T]((rows + blocks - 1) / blocks), data: data[:rows*simd.Padded[T](cols)]}
	if cols < simd.Lanes[T]() {
		clear(p.data)
	}
	for k := 0; k < rows; k += p.step {
		depth := min(p.step, rows-k)
		for j, end := 0, 0; j < cols; j = end {
			end = panelEnd[T](j, cols)
			if panel := p.panel(k, j, end-j); transposed {
				Transpose(Mat[T]{depth, end - j, panel.Stride, panel.Data}, b.Slice(j, end, k, k+depth))
			} else {
				simd.SubtractRows(panel, b.from(k, j), depth, simd.Reinterpret[T](zeros[:])[:end-j])
			}
		}
	}
	return p
}

// panel returns the panel of the given width that starts at element (k, j).
func (p *panels[T]) panel(k, j, width int) simd.Strided[T] {
	return simd.Strided[T]{Data: p.data[k*simd.Padded[T](p.cols)+j*min(p.step, p.rows-k):], Stride: simd.Padded[T](width)}
}

// multiply sets C = A·B + D, one block of A at a time. D may be C, empty, or one row that is at least a vector wide.
func (p *panels[T]) multiply(c Mat[T], a *leftOperand[T], d Mat[T]) {
	lanes, height := simd.Lanes[T](), c.Rows
	if height > simd.TileHeight {
		height = blockVectors * lanes / (p.step + min(simd.Padded[T](p.cols), panelDepth))
		if len(p.data) > distantB {
			height = max(height, distantRows)
		}
		height = min(c.Rows, (height/simd.TileHeight+1)*simd.TileHeight)
	}
	var scratch []T
	if a.copied || p.cols < lanes {
		data, loan := borrow[T](height * (p.step + lanes))
		defer scratchPool.Put(loan)
		scratch = data
	}
	for i := 0; i < c.Rows; i += height {
		rows := min(height, c.Rows-i)
		sum, term := Mat[T]{rows, max(p.cols, lanes), c.Stride, c.Data[i*c.Stride:]}, d
		if d.Data != nil {
			term.Data = d.Data[i*d.Stride:]
		}
		// A row that is shorter than a vector may spill over those that are written after it.
		// The portable tiles write two rows by turns, so theirs may not.
		aside := p.cols < lanes && (!simd.Accelerated || c.Stride > p.cols || p.step < p.rows || i+rows+lanes > c.Rows || d.Stride > 0)
		if aside {
			if sum.Stride, sum.Data = lanes, scratch; d.Stride > 0 {
				simd.SubtractRows(sum.from(0, 0), term.from(0, 0), rows, simd.Reinterpret[T](zeros[:])[:p.cols])
				term = sum
			}
		}
		for k := 0; k < p.rows; k, term = k+p.step, sum {
			block := simd.Block[T]{Rows: rows, Depth: min(p.step, p.rows-k)}
			a.supply(&block, i, k, scratch[min(len(scratch), height*lanes):])
			p.multiplyBlock(&block, sum, term, a.alpha, k)
		}
		if aside {
			Copy(c.Slice(i, i+rows, 0, p.cols), sum.Slice(0, rows, 0, p.cols))
		}
	}
}

// supply gives a block its part of A, from element (i, k) on, and names the part after that for prefetching.
func (a *leftOperand[T]) supply(b *simd.Block[T], i, k int, scratch []T) {
	switch copied := (Mat[T]{b.Rows, b.Depth, simd.Padded[T](b.Depth), scratch}); {
	case a.copied && a.transposed:
		Transpose(copied, a.Slice(k, k+b.Depth, i, i+b.Rows))
		b.A, b.ARow, b.ACol = scratch, copied.Stride, 1
	case a.copied:
		simd.SubtractRows(copied.from(0, 0), a.from(i, k), b.Rows, a.shift[k:k+b.Depth])
		b.A, b.ARow, b.ACol = scratch, copied.Stride, 1
	case a.transposed:
		b.A, b.ARow, b.ACol = a.Data[k*a.Stride+i:], 1, a.Stride
	default:
		b.A, b.ARow, b.ACol = a.Data[i*a.Stride+k:], a.Stride, 1
	}
	switch {
	case a.transposed:
	case k+b.Depth < a.Cols:
		b.Prefetch = a.from(i, k+b.Depth)
	default:
		b.Prefetch, b.Below = a.from(i, 0), b.Rows
	}
}

// multiplyBlock sets C = alpha·A·B + D for the block of B that starts at row k.
func (p *panels[T]) multiplyBlock(b *simd.Block[T], c, d Mat[T], alpha T, k int) {
	widest, j, next, below := 3*simd.TileLanes[T](), 0, b.Prefetch, b.Below
	run := func(panels, width int) {
		b.Panels, b.Width = panels, width
		b.B, b.PanelStep = p.panel(k, j, width), width*b.Depth
		b.Into(c.from(0, j), d.from(0, j), alpha)
		j += panels * width
	}
	if whole := c.Cols/widest - 1; whole >= 8 && p.rows <= shallow || whole > 1 && c.Rows < 4 {
		for j < whole*widest {
			b.Prefetch, b.Below, b.Ahead = c.from(0, j), 4, widest
			run(min(whole-j/widest, max(1, acrossSteps/b.Depth)), widest)
		}
	}
	share := b.Depth/((c.Cols+widest-1)/widest) + 1 // of the next block of A, for each panel to fetch
	for j < c.Cols {
		end := panelEnd[T](j, c.Cols)
		b.Prefetch, b.Below, b.Ahead = next, below, share
		switch {
		case p.cols <= 2*p.rows: // otherwise the result is what waits on memory
		case c.Cols <= panelDepth:
			b.Prefetch, b.Below, b.Ahead = c.from(0, j), c.Rows, widest
		default:
			b.Prefetch, b.Below, b.Ahead = c.from(0, min(end+simd.Lanes[T](), c.Cols-1)), 0, widest
		}
		run(1, end-j)
		next.Data = next.Data[max(0, min(share, len(next.Data)-1)):]
	}
}
