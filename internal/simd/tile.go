package simd

import (
	"math"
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

// Shorts views each element of x as two 16-bit integers. Stored so, they are
// packed and moved by the code for float32.
func Shorts(x []float32) []int16 {
	return unsafe.Slice((*int16)(unsafe.Pointer(unsafe.SliceData(x))), 2*len(x))
}

// Block is a small matrix product, or another pairing of each row of A with each
// column of B, which is computed in tiles that stay in registers. The caller keeps
// its operands small enough for the caches.
//
// B and C are Panels panels of Width columns each. Width is from one vector to three
// for a [Product]. For other pairings it is [PanelWidth], so is B's stride, and ACol is 1.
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
	if b.Pairing == Product {
		switch rest := b.Rows % 6; {
		case vectors != 2:
			tall = 0
		case b.Rows > 6 && rest == 2: // two tiles of four beat six and four
			tall -= 8
		case rest < 5:
			tall -= rest
		}
		b.run(fourRowKernels[precision][vectors-1], 4, tall, b.Rows, cAt, dAt, alpha)
	}
	b.run(sixRowKernels[precision][b.Pairing], 6, 0, tall, cAt, dAt, alpha)
}

// AddTo adds A·B to C in float64. Rows must be a multiple of 4, and Width three vectors.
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
		_ = c.Data[(b.Rows-1)*c.Stride+b.Panels*b.Width-1]
		if b.checkBounds(); Accelerated {
			b.run(tileProduct4x3F32To64, 4, 0, b.Rows, placeOf(c, b.Width), placeOf(c, 0), 1)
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

type tileKernel = func(a, b, c, d unsafe.Pointer, next, aRow, aLower, aStep, aCol, bRow, bStep, cRow, cLower, cStep, dRow, dLower, dStep,
	nextRow, nextLower, nextStep, pace, last, depth, tiles int, alphaF64 float64, alphaF32 float32)

// The kernels by precision, and then by pairing or by width in vectors.
var (
	sixRowKernels = [2][ShortProduct + 1]tileKernel{
		{tileProduct6x2F32, tileSquaredDifference6x2F32, tileAbsoluteDifference6x2F32, tileLargestDifference6x2F32, tileShorts6x2F32},
		{tileProduct6x2F64, tileSquaredDifference6x2F64, tileAbsoluteDifference6x2F64, tileLargestDifference6x2F64},
	}
	fourRowKernels = [2][3]tileKernel{
		{tileProduct4x1F32, tileProduct4x2F32, tileProduct4x3F32},
		{tileProduct4x1F64, tileProduct4x2F64, tileProduct4x3F64},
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

// run computes rows lo to hi-1 with a kernel of the given height. It goes down a sole
// panel, which so stays in the L1 cache, and across several, which writes C in order.
func (b *Block[T]) run(kernel tileKernel, height, lo, hi int, c, d place, alpha T) {
	if lo == hi {
		return
	}
	size := sizeOf[T]()
	aRow, last := b.ARow*size, (b.Width-Lanes[T]())*size
	next, nextRow, nextDown, nextAcross, pace := b.prefetching(height)
	for i := lo; i < hi; {
		// A kernel has two groups of rows. For too few rows they overlap, or each repeats one row.
		rows, spread := min(height, hi-i), 1
		lower := rows - height/2
		if lower < 0 {
			lower, spread = rows-1, 0
		}
		tiles, aStep, bStep, cStep, dStep, nextStep := b.Panels, 0, b.PanelStep*size, c.panel, d.panel, nextAcross
		if b.Panels == 1 && hi-i >= 2*height {
			tiles, aStep, bStep, cStep, dStep, nextStep = int(uint32(hi-i)/uint32(height)), height*aRow, 0, height*c.row, height*d.row, height*nextDown
			rows *= tiles
		}
		kernel(unsafe.Pointer(&b.A[i*b.ARow]), unsafe.Pointer(&b.B.Data[0]), unsafe.Add(c.start, i*c.row), unsafe.Add(d.start, i*d.row), next+i*nextDown,
			spread*aRow, lower*aRow, aStep, b.ACol*size, b.B.Stride*size, bStep, spread*c.row, lower*c.row, cStep, spread*d.row, lower*d.row, dStep,
			nextRow, height/2*nextRow, nextStep, pace, last, b.Depth, tiles, float64(alpha), float32(alpha))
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

// eachTileGo visits the results in portable tiles of two rows by four columns. It hands
// over one row of a tile at a time, less any columns that the tile before had.
func (b *Block[T]) eachTileGo(visit func(i, panel, j int, results []T)) {
	var tile [2][4]T
	for i := 0; i < b.Rows; i += 2 {
		rows := min(2, b.Rows-i)
		for panel := range b.Panels {
			for j := 0; j < b.Width; j += 4 {
				first := min(j, b.Width-4)
				b.tileGo(&tile, &b.A[i*b.ARow], &b.A[(i+rows-1)*b.ARow], &b.B.Data[panel*b.PanelStep+first])
				for r := range rows {
					visit(i+r, panel, j, tile[r][j-first:])
				}
			}
		}
	}
}

func (b *Block[T]) intoGo(c, d Strided[T], dStep int, alpha T) {
	b.eachTileGo(func(i, panel, j int, results []T) {
		to, terms := c.Data[i*c.Stride+panel*b.Width+j:][:len(results)], d.Data[i*d.Stride+panel*dStep+j:][:len(results)]
		for at, v := range results {
			to[at] = join(b.Pairing, terms[at], alpha*v)
		}
	})
}

func (b *Block[T]) addToGo(c Strided[float64]) {
	b.eachTileGo(func(i, panel, j int, results []T) {
		for at, v := range results {
			c.Data[i*c.Stride+panel*b.Width+j+at] += float64(v)
		}
	})
}

// ahead reads past a pointer with no bounds check, for inner loops whose callers have made one or vouch for the indices.
func ahead[V any, T Float](p *T, bytes int) *V { return (*V)(unsafe.Add(unsafe.Pointer(p), bytes)) }

func (b *Block[T]) tileGo(tile *[2][4]T, upper, lower, right *T) {
	aCol, bRow := b.ACol*sizeOf[T](), b.B.Stride*sizeOf[T]()
	if b.Pairing != Product {
		tile[0], tile[1] = pairFourGo(b.Pairing, upper, right, aCol, bRow, b.Depth), pairFourGo(b.Pairing, lower, right, aCol, bRow, b.Depth)
		return
	}
	var s0, s1, s2, s3, t0, t1, t2, t3 T
	for k, left, row := b.Depth, 0, 0; k > 0; k, left, row = k-1, left+aCol, row+bRow {
		u, v, r := *ahead[T](upper, left), *ahead[T](lower, left), ahead[[4]T](right, row)
		s0, s1, s2, s3 = s0+u*r[0], s1+u*r[1], s2+u*r[2], s3+u*r[3]
		t0, t1, t2, t3 = t0+v*r[0], t1+v*r[1], t2+v*r[2], t3+v*r[3]
	}
	*tile = [2][4]T{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
}

// pairFourGo pairs one row with four columns.
func pairFourGo[T Float](p Pairing, a, b *T, aCol, bRow, depth int) [4]T {
	var s0, s1, s2, s3 T
	switch p {
	case SquaredDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			d0, d1, d2, d3 := v-r[0], v-r[1], v-r[2], v-r[3]
			s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
		}
	case AbsoluteDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			s0, s1, s2, s3 = s0+abs(v-r[0]), s1+abs(v-r[1]), s2+abs(v-r[2]), s3+abs(v-r[3])
		}
	case LargestDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			s0, s1, s2, s3 = max(s0, abs(v-r[0])), max(s1, abs(v-r[1])), max(s2, abs(v-r[2])), max(s3, abs(v-r[3]))
		}
	default:
		var sums [4]int32
		for k := range depth {
			v := ahead[[2]int16](a, k*aCol)
			for j, r := range ahead[[4][2]int16](b, k*bRow) {
				sums[j] += int32(v[0])*int32(r[0]) + int32(v[1])*int32(r[1])
			}
		}
		s0, s1, s2, s3 = T(sums[0]), T(sums[1]), T(sums[2]), T(sums[3])
	}
	return [4]T{s0, s1, s2, s3}
}

func abs[T Float](v T) T { return T(math.Abs(float64(v))) }

// join combines two partial results of a pairing.
func join[T Float](p Pairing, a, b T) T {
	if p == LargestDifference {
		return max(a, b)
	}
	return a + b
}
