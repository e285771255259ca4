package simd

import (
	"sync/atomic"
	"unsafe"
)

// Pairing is a way to reduce two rows a and b to one number.
type Pairing int

// The pairings. Each gives the same bits for (a, b) as for (b, a).
const (
	Product            Pairing = iota // Σ a·b
	SquaredDifference                 // Σ (a - b)²
	AbsoluteDifference                // Σ |a - b|
	LargestDifference                 // max |a - b|
	// ShortProduct is Σ a·b for 16-bit integers, two to each float32 (see [Shorts]). A sum must fit 32 bits.
	ShortProduct
)

const (
	// TileHeight is a number of rows that fills whole tiles of every shape.
	TileHeight = 12
	// PanelHeight is the number of rows in a tile that is [PanelWidth] wide.
	PanelHeight = 6
)

// PanelWidth returns the number of elements in two vectors, which is one cache line.
func PanelWidth[T Float]() int { return 2 * Lanes[T]() }

var wide atomic.Bool

// UseWide turns the tiles for AVX-512 on or off, and reports whether they are on, which needs
// such a CPU. Panels that were laid out for one setting must not be used under the other.
func UseWide(on bool) bool {
	wide.Store(on && hasWide)
	return wide.Load()
}

// TileLanes returns the number of elements in the widest vector that tiles use.
func TileLanes[T Float]() int { return Lanes[T]() << asInt(wide.Load()) }

// Shorts views each element of x as two 16-bit integers. Stored so, they are
// packed and moved by the code for float32.
func Shorts(x []float32) []int16 {
	return unsafe.Slice((*int16)(unsafe.Pointer(unsafe.SliceData(x))), 2*len(x))
}

// Block is a small matrix product, or another pairing of each row of A with each
// column of B, which is computed in tiles that stay in registers. The caller keeps
// its operands small enough for the caches.
//
// B and C are Panels panels of Width columns each. Width is from [Lanes] to three times
// [TileLanes] for a [Product]. For other pairings it is [PanelWidth], so is B's stride, and ACol is 1.
// At that width terms are summed in order, so that a result does not depend on its
// place in C. All norms are positive.
type Block[T Float] struct {
	Pairing                    Pairing
	Rows, Depth, Width, Panels int

	A          []T // element (i, k) is at i·ARow + k·ACol, so A may be transposed
	ARow, ACol int
	B          Strided[T]
	PanelStep  int // from one panel of B to the next

	// Prefetch is rows that are needed soon, and need not exist. While row i is computed,
	// each panel fetches Ahead more elements of row i+Below. The default is more of A.
	Prefetch     Strided[T]
	Below, Ahead int
}

// Into sets C to alpha·A·B + D, or for another pairing joins its results to D. D may
// be C or empty, and with a stride of 0 repeats one row.
func (b *Block[T]) Into(c, d Strided[T], alpha T) {
	if h := b.splitRows(); h > 0 {
		upper, lower := b.cut(h)
		upper.Into(c, d, alpha)
		lower.Into(c.from(h, 0), d.from(h, 0), alpha)
		return
	}
	dStep := b.Width
	if d.Data == nil {
		d, dStep = Strided[T]{Data: Reinterpret[T](zeros[:])}, 0
	}
	_, _ = c.Data[(b.Rows-1)*c.Stride+b.Panels*b.Width-1], d.Data[(b.Rows-1)*d.Stride+(b.Panels-1)*dStep+b.Width-1]
	if b.checkBounds(); !Accelerated {
		b.intoGo(c, d, dStep, alpha)
		return
	}
	precision, vectors := asInt(!Single[T]()), Padded[T](b.Width)/Lanes[T]()
	cAt, dAt, tall := placeOf(c, b.Width), placeOf(d, dStep), b.Rows
	if b.isWide() {
		b.runWide(&wideKernels[precision][b.Pairing], cAt, dAt, alpha)
		return
	}
	if b.Pairing == Product {
		switch rest := b.Rows % 6; {
		case vectors != 2:
			tall = 0
		case b.Rows > 6 && rest == 2: // two tiles of four beat six and four
			tall -= 8
		case rest < 5:
			tall -= rest
		}
		b.run(sweep{fourRowKernels[precision][vectors-1], 4, tall, b.Rows, 0, b.Panels, 1}, cAt, dAt, alpha)
	}
	b.run(sweep{sixRowKernels[precision][b.Pairing], 6, 0, tall, 0, b.Panels, 1}, cAt, dAt, alpha)
}

func (b *Block[T]) isWide() bool { return b.Width >= PanelWidth[T]() && wide.Load() }

// runWide takes panels of one vector in threes, and what is left in twos if it can.
func (b *Block[T]) runWide(kernels *[3]tileKernel, c, d place, alpha T) {
	if vectors := (b.Width-1)/PanelWidth[T]() + 1; vectors > 1 || b.Panels == 1 {
		b.run(sweep{kernels[vectors-1], 6, 0, b.Rows, 0, b.Panels, 1}, c, d, alpha)
		return
	}
	twos := (3 - b.Panels%3) % 3
	threes := (b.Panels - 2*twos) / 3
	b.run(sweep{kernels[2], 6, 0, b.Rows, 0, threes, 3}, c, d, alpha)
	b.run(sweep{kernels[1], 6, 0, b.Rows, 3 * threes, twos, 2}, c, d, alpha)
}

// AddTo adds A·B to C in float64. Width must be three times [Lanes] or [TileLanes].
// It may go on to the next multiple of [TileHeight] rows, which A and C must have.
func (b *Block[T]) AddTo(c Strided[float64]) {
	switch h := b.splitRows(); {
	case !Single[T]():
		same := Strided[T]{As[T](c.Data), c.Stride}
		b.Into(same, same, 1)
	case h > 0:
		upper, lower := b.cut(h)
		upper.AddTo(c)
		lower.AddTo(c.from(h, 0))
	default:
		whole, s := *b, sweep{tileProduct4x3F32To64, 4, 0, (b.Rows + 3) &^ 3, 0, b.Panels, 1}
		if b.Width > 3*Lanes[T]() {
			s.kernel, s.height, s.hi = tileProduct6x3F32To64Wide, 6, (b.Rows+5)/6*6
		}
		whole.Rows = s.hi
		_ = c.Data[(s.hi-1)*c.Stride+b.Panels*b.Width-1]
		if whole.checkBounds(); Accelerated {
			b.run(s, placeOf(c, b.Width), placeOf(c, 0), 1)
		} else {
			b.addToGo(c)
		}
	}
}

// splitRows counts sixteen multiply-adds in registers as one element from memory.
func (b *Block[T]) splitRows() int {
	return split(b.Rows/TileHeight, TileHeight*b.Width*b.Panels*(b.Depth/16+1)) * TileHeight
}

func (b *Block[T]) cut(row int) (upper, lower Block[T]) {
	upper, lower = *b, *b
	upper.Rows, lower.Rows, lower.A, lower.Below = row, b.Rows-row, b.A[row*b.ARow:], b.Below+row
	return upper, lower
}

func (b *Block[T]) checkBounds() {
	_, _ = b.A[(b.Rows-1)*b.ARow+(b.Depth-1)*b.ACol], b.B.Data[(b.Panels-1)*b.PanelStep+(b.Depth-1)*b.B.Stride+b.Width-1]
}

type tileKernel = func(a, b, c, d unsafe.Pointer, next, aRow, aLower, aStep, aCol, bRow, bMiddle, bLast, bStep, cRow, cLower, cStep, dRow, dLower, dStep,
	nextRow, nextLower, nextStep, pace, last, depth, tiles int, alphaF64 float64, alphaF32 float32)

// The kernels by precision, and then by pairing, by width in vectors, or by both.
var (
	sixRowKernels = [2][ShortProduct + 1]tileKernel{
		{tileProduct6x2F32, tileSquaredDifference6x2F32, tileAbsoluteDifference6x2F32, tileLargestDifference6x2F32, tileShorts6x2F32},
		{tileProduct6x2F64, tileSquaredDifference6x2F64, tileAbsoluteDifference6x2F64, tileLargestDifference6x2F64},
	}
	fourRowKernels = [2][3]tileKernel{
		{tileProduct4x1F32, tileProduct4x2F32, tileProduct4x3F32},
		{tileProduct4x1F64, tileProduct4x2F64, tileProduct4x3F64},
	}
	wideKernels = [2][ShortProduct + 1][3]tileKernel{
		{
			{tileProduct6x1F32Wide, tileProduct6x2F32Wide, tileProduct6x3F32Wide},
			{tileSquaredDifference6x1F32Wide, tileSquaredDifference6x2F32Wide, tileSquaredDifference6x3F32Wide},
			{tileAbsoluteDifference6x1F32Wide, tileAbsoluteDifference6x2F32Wide, tileAbsoluteDifference6x3F32Wide},
			{tileLargestDifference6x1F32Wide, tileLargestDifference6x2F32Wide, tileLargestDifference6x3F32Wide},
			{tileShorts6x1F32Wide, tileShorts6x2F32Wide, tileShorts6x3F32Wide},
		},
		{
			{tileProduct6x1F64Wide, tileProduct6x2F64Wide, tileProduct6x3F64Wide},
			{tileSquaredDifference6x1F64Wide, tileSquaredDifference6x2F64Wide, tileSquaredDifference6x3F64Wide},
			{tileAbsoluteDifference6x1F64Wide, tileAbsoluteDifference6x2F64Wide, tileAbsoluteDifference6x3F64Wide},
			{tileLargestDifference6x1F64Wide, tileLargestDifference6x2F64Wide, tileLargestDifference6x3F64Wide},
		},
	}
)

// place is where C or D lies, with the bytes from row to row and from panel to panel.
type place struct {
	start      unsafe.Pointer
	row, panel int
}

func placeOf[T Float](m Strided[T], panel int) place {
	return place{unsafe.Pointer(&m.Data[0]), m.Stride * sizeOf[T](), panel * sizeOf[T]()}
}

// sweep is the part of a block that one kernel computes.
type sweep struct {
	kernel               tileKernel
	height, lo, hi       int // of a tile, and the range of rows
	first, across, group int // the first panel, the tiles in a row of them, and the panels in a tile
}

// run goes down a sole column of tiles, whose part of B so stays in the L1 cache,
// and across several, which writes C in order.
func (b *Block[T]) run(s sweep, c, d place, alpha T) {
	if s.lo == s.hi || s.across == 0 {
		return
	}
	size, height, vector := sizeOf[T](), s.height, 32
	if s.height == 6 && b.isWide() {
		vector = 64
	}
	aRow, bPanel, last := b.ARow*size, b.PanelStep*size, s.group*b.Width*size-vector
	bMiddle, bLast := vector, last
	if s.group > 1 {
		bMiddle, bLast = bPanel, (s.group-1)*bPanel
	}
	next, nextRow, nextDown, nextAcross, pace := b.prefetching(height)
	right, next := unsafe.Pointer(&b.B.Data[s.first*b.PanelStep]), next+s.first*nextAcross
	for i := s.lo; i < s.hi; {
		// A kernel has two groups of rows. For too few rows they overlap, or each repeats one row.
		rows, spread := min(height, s.hi-i), 1
		lower := rows - height/2
		if lower < 0 {
			lower, spread = rows-1, 0
		}
		tiles, aStep, bStep, cStep, dStep, nextStep := s.across, 0, s.group*bPanel, s.group*c.panel, s.group*d.panel, s.group*nextAcross
		if s.across == 1 && s.hi-i >= 2*height {
			tiles, aStep, bStep, cStep, dStep, nextStep = int(uint32(s.hi-i)/uint32(height)), height*aRow, 0, height*c.row, height*d.row, height*nextDown
			rows *= tiles
		}
		s.kernel(unsafe.Pointer(&b.A[i*b.ARow]), right, unsafe.Add(c.start, i*c.row+s.first*c.panel), unsafe.Add(d.start, i*d.row+s.first*d.panel), next+i*nextDown,
			spread*aRow, lower*aRow, aStep, b.ACol*size, b.B.Stride*size, bMiddle, bLast, bStep, spread*c.row, lower*c.row, cStep, spread*d.row, lower*d.row, dStep,
			nextRow, height/2*nextRow, nextStep, s.group*pace, last, b.Depth, tiles, float64(alpha), float32(alpha))
		i += rows
	}
}

// prefetching returns the address to prefetch from, and in bytes: the distance between the
// rows fetched together, and how far the address moves for each row of C, each panel and every four steps.
func (b *Block[T]) prefetching(height int) (next, row, down, across, pace int) {
	size, from, below, ahead := sizeOf[T](), b.Prefetch, b.Below, b.Ahead
	if from.Data == nil {
		from, below, ahead = Strided[T]{b.A, b.ARow}, TileHeight, b.Depth
		if b.Panels > 1 {
			below, ahead = height, b.Depth/b.Panels+1
		}
	}
	next, row = int(uintptr(unsafe.Pointer(unsafe.SliceData(from.Data)))), from.Stride*size
	if b.Prefetch.Data == nil && b.ACol > 1 { // the same columns, in the caller's next run of depth
		return next + b.Depth*b.ACol*size, b.ACol * size, row, 0, 4 * b.ACol * size
	}
	return next + below*row, row, row, ahead * size, int(uint32(ahead*size+b.Depth/4) / uint32(max(1, b.Depth/4)))
}
