package pairwise

import (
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

// panels is rows laid out for simd.Cross: for each chunk of their columns, the
// transposed panels one after another.
type panels[T matrix.Float] struct {
	data               []T
	count, depth, step int
	maxima             bool           // the results are not sums
	totals             []float64      // of long rows
	deferred           backend.Mat[T] // the rows, if data holds only the chunk in use
}

func (p *panels[T]) width() int { return p.count * simd.PanelWidth[T]() }

func (p *panels[T]) shape(rows backend.Mat[T]) {
	p.count, p.depth, p.deferred = ceilDiv(rows.Rows, simd.PanelWidth[T]()), rows.Cols, backend.Mat[T]{}
	p.step, _ = chunking[T](p.depth)
}

func (p *panels[T]) pack(rows backend.Mat[T]) {
	p.shape(rows)
	if size := p.width() * p.depth; size > len(p.data) {
		p.data = memory.Make[T](size)
	}
	for i := 0; i < rows.Rows; i += simd.PanelWidth[T]() {
		for k := 0; k < p.depth; k += p.step {
			p.packPanel(p.data[k*p.width():], rows, i, k)
		}
	}
}

// packLater is pack for panels that are used once. Each chunk then stays in cache until it is.
func (p *panels[T]) packLater(rows backend.Mat[T]) {
	p.shape(rows)
	p.data, p.deferred = resized(p.data, p.width()*p.step), rows
}

// chunk returns the panels of the columns from k on.
func (p *panels[T]) chunk(k int) []T {
	if p.deferred.Rows == 0 {
		return p.data[k*p.width():]
	}
	for i := 0; i < p.deferred.Rows; i += simd.PanelWidth[T]() {
		p.packPanel(p.data, p.deferred, i, k)
	}
	return p.data
}

// packPanel puts the rows from i on, and their columns from k on, in their place in a chunk.
func (p *panels[T]) packPanel(chunk []T, rows backend.Mat[T], i, k int) {
	lanes, step := simd.PanelWidth[T](), min(p.step, p.depth-k)
	panel, height := chunk[i*step:][:lanes*step], min(lanes, rows.Rows-i)
	if height < lanes {
		clear(panel)
	}
	simd.Transpose(panel, lanes, rows.Data[i*rows.Stride+k:], rows.Stride, height, step)
}

// rowsAtOnce returns how many of so many rows to cross at a time into scratch space.
// More than one group of them only helps to reuse a chunk before going on to the next.
func (p *panels[T]) rowsAtOnce(rows int) int {
	if p.step == p.depth {
		return min(rows, simd.CrossHeight)
	}
	return rows
}

type crossFunc[Out, In matrix.Float] func(c []Out, cRow int, a []In, aRow int, b []In, rows, panels, depth int, add bool)

func crossBy[T matrix.Float](p simd.Pairing) crossFunc[T, T] {
	return func(c []T, cRow int, a []T, aRow int, b []T, rows, panels, depth int, add bool) {
		simd.Cross(p, c, cRow, a, aRow, b, rows, panels, depth, add)
	}
}

// crossInto is crossPanels for any dst. It sums straight into dst unless that ends
// inside a panel or has another precision. finish gets each row as wide as the panels.
func crossInto[T, Out, In matrix.Float](cross crossFunc[Out, In], dst backend.Mat[T], a backend.Mat[In], p *panels[In], scratch *[]Out, finish func(i int, sums []Out)) {
	if same, ok := any(dst).(backend.Mat[Out]); ok && p.width() == dst.Cols {
		crossPanels(cross, same, a, p, func(i int) { finish(i, same.Row(i)) })
		return
	}
	sums := scratchMat(scratch, p.rowsAtOnce(dst.Rows), p.width())
	for lo := 0; lo < dst.Rows; lo += sums.Rows {
		crossPanels(cross, sums, a.Slice(lo, min(dst.Rows, lo+sums.Rows), 0, a.Cols), p, func(i int) {
			finish(lo+i, sums.Row(i))
			vec.Convert(dst.Row(lo+i), sums.Row(i)[:dst.Cols])
		})
	}
}

// crossPanels pairs the rows of a with the packed rows into dst, which is as wide
// as the panels. It calls done on each row of dst while that is still in the L1 cache.
func crossPanels[Out, In matrix.Float](cross crossFunc[Out, In], dst backend.Mat[Out], a backend.Mat[In], p *panels[In], done func(i int)) {
	var totals []float64
	run := p.depth
	if p.depth > drainChunks*p.step && !p.maxima {
		run, p.totals = drainChunks*p.step, resized(p.totals, a.Rows*dst.Cols)
		totals = p.totals
		clear(totals)
	}
	for k := 0; k < p.depth; k += p.step {
		step, chunk := min(p.step, p.depth-k), p.chunk(k)
		last, drains := k+step == p.depth, (k+step)%run == 0
		for i := 0; i < a.Rows; i += simd.CrossHeight {
			height := min(simd.CrossHeight, a.Rows-i)
			cross(dst.Data[i*dst.Stride:], dst.Stride, a.Data[i*a.Stride+k:], a.Stride, chunk, height, p.count, step, k%run > 0)
			for row := i; row < i+height && (last || drains); row++ {
				if len(totals) > 0 {
					drain(totals[row*dst.Cols:][:dst.Cols], dst.Row(row), last)
				}
				if last {
					done(row)
				}
			}
		}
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

// shortRows returns room for rows of depth 16-bit integers (see simd.Shorts), padded with a zero if depth is odd.
func shortRows(scratch *[]float32, rows, depth int) backend.Mat[float32] {
	m := scratchMat(scratch, rows, ceilDiv(depth, 2))
	for i := 0; i < rows && depth%2 == 1; i++ {
		m.Row(i)[m.Cols-1] = 0
	}
	return m
}
