package scatter

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Rows in a tile, which is also the most terms that are summed in its precision.
const (
	kernelDepth  = 128 // two panels of it fit the L1 cache
	libraryDepth = 512
)

// tile holds a few rows in precision P, and sums TᵀT in float64 over all the rows T that it has held.
// The rows are cut into panels of columns for the tile kernel, and are one panel for OpenBLAS.
type tile[P matrix.Float] struct {
	cols, width, depth int // width is that of a panel
	library            bool
	packed             []P
	places             []int // where in packed each four columns start
	filled             int   // rows
	// sums holds, for each panel, its products with all columns from its own first.
	sums     []float64
	products backend.Mat[P] // of one tile, from OpenBLAS in float32
}

// newTile returns a tile that expects so many rows in all.
func newTile[P matrix.Float](rows, cols int) *tile[P] {
	t := &tile[P]{cols: cols, width: 3 * simd.Lanes[P](), depth: min(rows, kernelDepth)}
	if cols > t.width {
		t.width = 3 * simd.TileLanes[P]()
	}
	if t.library = backend.UsesLibrary[P](false, kernelDepth, cols); t.library {
		t.width, t.depth = roundUp(cols, 8), min(rows, libraryDepth)
	}
	panels := roundUp(cols, t.width) / t.width
	t.packed, t.sums = memory.Make[P](panels*t.panelSize()), memory.Make[float64](t.sumsBefore(panels))
	t.places = make([]int, panels*t.width/4)
	for quad := range t.places {
		t.places[quad] = 4*quad/t.width*t.panelSize() + 4*quad%t.width
	}
	return t
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// panelSize leaves two rows spare, or a row's pieces would all compete for one cache set.
func (t *tile[P]) panelSize() int { return (t.depth + 2) * t.width }

func (t *tile[P]) sumsBefore(panel int) int {
	return panel * (2*roundUp(t.cols, t.width) - (panel-1)*t.width) / 2 * t.width
}

// multiply adds the products of the rows that the tile holds to its sums, and empties it.
func (t *tile[P]) multiply(ctx context.Context) error {
	depth, size := t.filled, t.panelSize()
	switch t.filled = 0; {
	case depth == 0:
		return nil
	case t.library:
		return t.multiplyByLibrary(ctx, depth)
	}
	panels := len(t.packed) / size
	return parallel.Each(ctx, panels, t.cols*t.width*depth/256, func(lo, hi int) {
		block := simd.Block[P]{Depth: depth, Width: t.width, Panels: 1, ARow: 1, ACol: t.width}
		for own := lo; own < hi; own++ {
			block.B = simd.Strided[P]{Data: t.packed[own*size:], Stride: t.width}
			for other, sums := own, t.sums[t.sumsBefore(own):]; other < panels; other, sums = other+1, sums[t.width*t.width:] {
				block.A, block.Rows = t.packed[other*size:], min(t.width, t.cols-other*t.width)
				block.AddTo(simd.Strided[float64]{Data: sums, Stride: t.width})
			}
		}
	})
}

func (t *tile[P]) multiplyByLibrary(ctx context.Context, depth int) error {
	rows, sums := backend.Mat[P]{Rows: depth, Cols: t.cols, Stride: t.width, Data: t.packed}, t.square()
	if same, ok := any(sums).(backend.Mat[P]); ok {
		return backend.UpperGram(ctx, true, rows, 1, same)
	}
	if t.products.Data == nil {
		t.products = backend.NewMat[P](t.cols, t.cols)
	}
	if err := backend.UpperGram(ctx, true, rows, 0, t.products); err != nil {
		return err
	}
	return parallel.Each(ctx, t.cols, t.cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := sums.Row(i)[i:]
			for j, v := range t.products.Row(i)[i:] {
				row[j] += float64(v)
			}
		}
	})
}

// square returns the sums of a tile that is one panel.
func (t *tile[P]) square() backend.Mat[float64] {
	return backend.Mat[float64]{Rows: t.cols, Cols: t.cols, Stride: t.width, Data: t.sums}
}

// Finish adds the sums to the upper triangle of total.
func (t *tile[P]) Finish(ctx context.Context, total *matrix.Dense[float64]) error {
	if err := t.multiply(ctx); err != nil {
		return err
	}
	return parallel.Each(ctx, (t.cols+3)/4, 4*t.cols, func(lo, hi int) {
		buffer := make([]float64, 4*t.cols)
		for i := 4 * lo; i < 4*hi; i += 4 {
			own, n := i%t.width, t.cols-i
			rows := backend.Mat[float64]{Rows: 4, Cols: n, Stride: t.width, Data: t.sums[t.sumsBefore(i/t.width)+own*t.width+own:]}
			if !t.library { // the kernel has filled in the lower triangle
				columns := backend.Mat[float64]{Rows: n, Cols: 4, Stride: t.width, Data: rows.Data}
				rows.Stride, rows.Data = n, buffer
				backend.Transpose(rows, columns)
			}
			for r := range min(4, n) {
				vec.Axpy(total.Row(i + r)[i+r:], 1, rows.Row(r)[r:])
			}
		}
	})
}

// byTiles suits any data.
func byTiles[T matrix.Float](terms *Terms) *method[T] {
	m := &method[T]{rough: terms.Rough && vec.Single[T]()}
	var factors [][]float64
	for g, stats := range terms.Groups {
		m.origins, factors = append(m.origins, stats.Means()), append(factors, terms.factors(g))
	}
	m.newSum = func(rows int) partial[T] {
		if m.rough {
			return &centredRows[T, float32]{newTile[float32](rows, len(terms.Units)), terms, m.origins, factors}
		}
		return &centredRows[T, float64]{newTile[float64](rows, len(terms.Units)), terms, m.origins, factors}
	}
	return m
}

// centredRows centres and scales rows as it packs them into a tile.
type centredRows[T, P matrix.Float] struct {
	*tile[P]
	terms            *Terms
	origins, factors [][]float64 // by group
}

func (t *centredRows[T, P]) Add(ctx context.Context, first int, block matrix.Matrix[T]) error {
	rows, cols := block.Dims()
	dense, isDense := block.(*matrix.Dense[T])
	if !isDense {
		dense = matrix.New[T](1, cols)
	}
	for lo, hi := 0, 1; lo < rows; lo, hi = hi, hi+1 {
		group, run := t.terms.group(first+lo), linalg.Raw(dense)
		if group < 0 {
			continue
		}
		if isDense {
			end := min(rows, lo+t.depth-t.filled)
			if t.terms.Codes == nil {
				hi = end
			}
			for hi < end && t.terms.group(first+hi) == group {
				hi++
			}
			run = run.Slice(lo, hi, 0, cols)
		} else {
			block.CopyRow(run.Data, lo)
		}
		simd.Pack(t.packed[t.filled*t.width:], t.places, t.width, run.Data, run.Stride, run.Rows, t.origins[group], t.factors[group])
		if t.filled += run.Rows; t.filled == t.depth {
			if err := t.multiply(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
