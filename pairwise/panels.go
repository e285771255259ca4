package pairwise

import (
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	panelBytes   = 64        // one row of a panel
	chunkBytes   = 256 << 10 // the panels of one chunk stay in the L2 cache
	packedBytes  = 2 << 20   // all chunks stay in the L3 cache
	drainChunks  = 64        // after so many, sums move to float64, which bounds their error at any depth
	maxTileWidth = 512       // a few rows of a tile stay in the L1 cache

	// OpenBLAS gets only multiples of these rows and columns. Its kernels for the edges of a
	// matrix may sum in another order, and a result must not depend on its place.
	libraryRows, libraryCols = 24, 16
)

// chunking returns how many of depth columns to sum at a time, and how many rows to pack.
// Short sums also round less, which matters in float32.
func chunking[T matrix.Float](depth int) (step, width int) {
	longest := 256
	if vec.Single[T]() {
		longest = 128
	}
	step = ceilDiv(depth, ceilDiv(depth, longest))
	count := min(chunkBytes/(step*panelBytes), packedBytes/(depth*panelBytes))
	// Three panels are a whole number of the kernel's heights, so a strip that ends at the diagonal leaves no odd rows.
	return step, min(maxTileWidth, max(3, count&^1)*simd.PanelWidth[T]())
}

// panels is rows of y, transposed and laid out to be paired with rows of x. For the
// tile kernel each chunk of their columns is cut into panels, and for OpenBLAS it is one.
type panels[T matrix.Float] struct {
	pairing            simd.Pairing
	library            bool
	data               []T
	width, depth, step int              // width is the number of rows, with padding
	totals             []float64        // of long rows
	wide               *panels[float64] // stands in, if OpenBLAS is of use only in float64
	wideRows, wideSums []float64
	edge, edgeSums     []T // the last few rows of x, with padding, and their results
}

// newPanels returns empty panels for pairing so many rows of x with so many of y.
func newPanels[T matrix.Float](pairing simd.Pairing, rows, cols, depth int) panels[T] {
	step, _ := chunking[T](max(1, depth))
	library := pairing == simd.Product && rows >= libraryRows/4 && backend.UsesLibrary[T](false, step, cols)
	return panels[T]{pairing: pairing, library: library, depth: depth, step: step}
}

// newUniformPanels is [newPanels] for results that must not depend on their place in a tile.
func newUniformPanels[T matrix.Float](pairing simd.Pairing, rows, cols, depth int) panels[T] {
	p := newPanels[T](pairing, rows, cols, depth)
	switch {
	case !p.library || vec.Single[T]() && uniformSingle() || !vec.Single[T]() && uniformDouble():
	case !simd.Accelerated && uniformDouble():
		p.wide = new(newPanels[float64](pairing, rows, cols, depth))
	default:
		p.library = false
	}
	return p
}

var uniformSingle, uniformDouble = sync.OnceValue(libraryIsUniform[float32]), sync.OnceValue(libraryIsUniform[float64])

// libraryIsUniform reports whether OpenBLAS rounds a dot product alike wherever it lies in a
// small or a large tile. Its float32 kernel for AVX2, for one, does not.
func libraryIsUniform[T matrix.Float]() bool {
	const depth = 127
	a, b, c := backend.NewMat[T](tileRows, depth), backend.NewMat[T](depth, maxTileWidth), backend.NewMat[T](tileRows, maxTileWidth)
	for k := range depth { // the terms cancel, so that their order shows
		left, right := math.Sincos(float64(k * k))
		for i := range a.Rows {
			a.Row(i)[k] = T(left)
		}
		for j := range b.Cols {
			b.Row(k)[j] = T(right / 3)
		}
	}
	backend.LibraryProduct(a, b, 0, c)
	backend.LibraryProduct(a.Slice(0, libraryRows, 0, depth), b.Slice(0, depth, 0, libraryCols), 0, c.Slice(0, libraryRows, 0, libraryCols))
	return slices.Min(c.Data) == slices.Max(c.Data)
}

// padded returns the width that so many rows take.
func (p *panels[T]) padded(rows int) int {
	if p.library {
		return roundUp(rows, libraryCols)
	}
	return roundUp(rows, simd.PanelWidth[T]())
}

func (p *panels[T]) pack(rows backend.Mat[T]) {
	if p.width = p.padded(rows.Rows); p.wide != nil {
		p.wide.pack(p.widened(rows))
		return
	}
	if p.width*p.depth > len(p.data) {
		p.data = memory.Make[T](p.width * p.depth)
	}
	panelWidth := simd.PanelWidth[T]()
	if p.library {
		panelWidth = p.width
	}
	for i := 0; i < rows.Rows; i += panelWidth {
		for k := 0; k < p.depth; k += p.step {
			step, height := min(p.step, p.depth-k), min(panelWidth, rows.Rows-i)
			panel := p.data[k*p.width+i*step:][:panelWidth*step]
			if height < panelWidth {
				clear(panel)
			}
			simd.Transpose(panel, panelWidth, rows.Data[i*rows.Stride+k:], rows.Stride, height, step)
		}
	}
}

func (p *panels[T]) widened(rows backend.Mat[T]) backend.Mat[float64] {
	wide := scratchMat(&p.wideRows, rows.Rows, rows.Cols)
	backend.Copy(wide, rows)
	return wide
}

// group returns how many rows the tile kernel takes at a time, whose results stay in the L1 cache.
func (p *panels[T]) group() int { return simd.PanelHeight * max(1, maxTileWidth/2/p.width) }

// rowsAtOnce returns how many of so many rows to pair at a time into scratch space. For the
// tile kernel, more than a group only helps to reuse a chunk before going on to the next.
func (p *panels[T]) rowsAtOnce(rows int) int {
	if p.step == p.depth && !p.library {
		return min(rows, p.group())
	}
	return rows
}

// pairInto is [panels.pair] for any dst. It sums straight into dst unless that ends
// inside a panel or has another precision. finish gets each row as wide as the panels.
func pairInto[Out, T matrix.Float](dst backend.Mat[Out], a backend.Mat[T], p *panels[T], scratch *[]T, finish func(i int, sums []T)) {
	if same, ok := any(dst).(backend.Mat[T]); ok && p.width == dst.Cols {
		p.pair(same, a, func(i int) { finish(i, same.Row(i)) })
		return
	}
	sums := scratchMat(scratch, p.rowsAtOnce(dst.Rows), p.width)
	for lo := 0; lo < dst.Rows; lo += sums.Rows {
		p.pair(sums, a.Slice(lo, min(dst.Rows, lo+sums.Rows), 0, a.Cols), func(i int) {
			finish(lo+i, sums.Row(i))
			vec.Convert(dst.Row(lo+i), sums.Row(i)[:dst.Cols])
		})
	}
}

// pair pairs the rows of a with the packed rows into dst, which is as wide as
// the panels. It calls done on each row of dst while that is still in cache.
func (p *panels[T]) pair(dst, a backend.Mat[T], done func(i int)) {
	if p.wide != nil {
		sums := scratchMat(&p.wideSums, a.Rows, p.width)
		p.wide.pair(sums, p.widened(a), func(i int) {
			vec.Convert(dst.Row(i), sums.Row(i))
			done(i)
		})
		return
	}
	run, group := p.depth, p.group()
	if p.depth > drainChunks*p.step && p.pairing != simd.LargestDifference {
		run, p.totals = drainChunks*p.step, resized(p.totals, a.Rows*p.width)
		clear(p.totals)
	}
	if p.library {
		group = a.Rows
	}
	for k := 0; k < p.depth; k += p.step {
		end := min(p.depth, k+p.step)
		last, drains, add := end == p.depth, end%run == 0, k%run > 0
		for lo := 0; lo < a.Rows; lo += group {
			hi := min(a.Rows, lo+group)
			if p.library {
				p.byLibrary(dst, a.Slice(lo, hi, k, end), p.data[k*p.width:], add)
			} else {
				p.byKernel(simd.Strided[T]{Data: dst.Data[lo*dst.Stride:], Stride: dst.Stride}, a.Slice(lo, hi, k, end), p.data[k*p.width:], add)
			}
			for i := lo; i < hi && (last || drains); i++ {
				if run < p.depth {
					drain(p.totals[i*p.width:][:p.width], dst.Row(i), last)
				}
				if last {
					done(i)
				}
			}
		}
	}
}

func (p *panels[T]) byKernel(dst simd.Strided[T], a backend.Mat[T], chunk []T, add bool) {
	width := simd.PanelWidth[T]()
	block := simd.Block[T]{
		Pairing: p.pairing, Rows: a.Rows, Depth: a.Cols, Width: width, Panels: p.width / width,
		A: a.Data, ARow: a.Stride, ACol: 1, B: simd.Strided[T]{Data: chunk, Stride: width}, PanelStep: width * a.Cols,
	}
	var earlier simd.Strided[T]
	if add {
		earlier = dst
	}
	block.Into(dst, earlier, 1)
}

func (p *panels[T]) byLibrary(dst, a backend.Mat[T], chunk []T, add bool) {
	b, whole := backend.Mat[T]{Rows: a.Cols, Cols: p.width, Stride: p.width, Data: chunk}, a.Rows/libraryRows*libraryRows
	var beta T
	if add {
		beta = 1
	}
	if whole > 0 {
		backend.LibraryProduct(a.Slice(0, whole, 0, a.Cols), b, beta, dst.Slice(0, whole, 0, p.width))
	}
	if rest := a.Rows - whole; rest > 0 {
		edge, sums, results := scratchMat(&p.edge, libraryRows, a.Cols), scratchMat(&p.edgeSums, libraryRows, p.width), dst.Slice(whole, a.Rows, 0, p.width)
		backend.Copy(edge.Slice(0, rest, 0, a.Cols), a.Slice(whole, a.Rows, 0, a.Cols))
		backend.Copy(sums.Slice(0, rest, 0, p.width), results)
		backend.LibraryProduct(edge, b, beta, sums)
		backend.Copy(results, sums.Slice(0, rest, 0, p.width))
	}
}

// drain moves sums into totals or, if they are the last, totals into sums.
func drain[T matrix.Float](totals []float64, sums []T, last bool) {
	for j, sum := range sums {
		if totals[j] += float64(sum); last {
			sums[j] = T(totals[j])
		}
	}
}
