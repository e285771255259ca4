package scatter

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	libraryDepth = 512 // rows in a tile that BLAS multiplies
	wholeFrom    = 40  // the width from which float32 products repay the checking of each value
)

var errNotWhole = errors.New("a value is not a small whole number of steps")

// libraryWins reports whether BLAS multiplies float64 tiles faster than simd.Outer,
// which has AVX2 and no other vector instructions.
func libraryWins() bool { return simd.Kernels() != "avx2" || backend.WideVectors() }

// tile holds rows in panels of a few columns each, and the sums of their products.
type tile[T, P matrix.Float] struct {
	terms        *Terms
	width, depth int // of a panel
	packed       []P
	places       []int // where in packed each four columns start
	filled       int   // rows
	// sums holds, for each panel, its products with all columns from its own first.
	sums []float64
	// pack writes rows of one group, the first of them to the row that dst starts at.
	pack     func(dst []P, rows backend.Mat[T], group int) error
	multiply func(ctx context.Context, depth int) error
	factors  []float64 // of the columns, if pack has not applied them
}

func newTile[T, P matrix.Float](terms *Terms, width, depth int) *tile[T, P] {
	t := &tile[T, P]{terms: terms, width: width, depth: roundUp(depth, simd.OuterHeight)}
	panels := roundUp(len(terms.Units), width) / width
	t.packed, t.sums = memory.Make[P](panels*t.panelSize()), memory.Make[float64](t.sumsBefore(panels))
	t.places, t.multiply = make([]int, panels*width/4), t.multiplyPanels
	for quad := range t.places {
		t.places[quad] = 4*quad/width*t.panelSize() + 4*quad%width
	}
	return t
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// panelSize leaves two rows spare, or a row's pieces would all compete for one cache set.
func (t *tile[T, P]) panelSize() int { return (t.depth + 2) * t.width }

func (t *tile[T, P]) sumsBefore(panel int) int {
	return panel * (2*roundUp(len(t.terms.Units), t.width) - (panel-1)*t.width) / 2 * t.width
}

func (t *tile[T, P]) Add(ctx context.Context, first int, block matrix.Matrix[T]) error {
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
		err := t.pack(t.packed[t.filled*t.width:], run, group)
		if t.filled += hi - lo; err == nil && t.filled == t.depth {
			t.filled, err = 0, t.multiply(ctx, t.depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tile[T, P]) multiplyPanels(ctx context.Context, depth int) error {
	cols, size := len(t.terms.Units), t.panelSize()
	panels := len(t.packed) / size
	return parallel.Each(ctx, panels, cols*t.width*depth/256, func(lo, hi int) {
		for panel := lo; panel < hi; panel++ {
			own, sums, first := t.packed[panel*size:], t.sums[t.sumsBefore(panel):], panel*t.width
			for i := first; i < cols; i += simd.OuterHeight {
				simd.Outer(sums[(i-first)*t.width:], t.packed[t.places[i/4]:], own, depth)
			}
		}
	})
}

// flush multiplies a tile that is not full, with zeros for the rows that it lacks.
func (t *tile[T, P]) flush(ctx context.Context) error {
	depth := roundUp(t.filled, simd.OuterHeight)
	for panel := range slices.Chunk(t.packed, t.panelSize()) {
		clear(panel[t.filled*t.width : depth*t.width])
	}
	if depth == 0 {
		return nil
	}
	return t.multiply(ctx, depth)
}

func (t *tile[T, P]) Finish(ctx context.Context, total *matrix.Dense[float64]) error {
	if err := t.flush(ctx); err != nil {
		return err
	}
	cols := total.Cols()
	return parallel.Each(ctx, (cols+3)/4, 4*cols, func(lo, hi int) {
		buffer := make([]float64, 4*cols)
		for i := 4 * lo; i < 4*hi; i += 4 {
			own, n := i%t.width, cols-i
			sums := backend.Mat[float64]{Rows: n, Cols: 4, Stride: t.width, Data: t.sums[t.sumsBefore(i/t.width)+own*t.width+own:]}
			rows := backend.Mat[float64]{Rows: 4, Cols: n, Stride: n, Data: buffer}
			backend.Transpose(rows, sums)
			for r := range min(4, n) {
				factor := 1.0
				if t.factors != nil {
					factor = t.factors[i+r]
					vec.Multiply(rows.Row(r), t.factors[i:])
				}
				vec.Axpy(total.Row(i + r)[i:], factor, rows.Row(r))
			}
		}
	})
}

// byFloatTiles suits any data.
func byFloatTiles[T matrix.Float](terms *Terms) *method[T] {
	m := &method[T]{step: 1, rough: terms.Rough && vec.Single[T]() && simd.Kernels() == "avx2"}
	var factors [][]float64
	for g, stats := range terms.Groups {
		m.origins, factors = append(m.origins, stats.Means()), append(factors, terms.factors(g))
	}
	m.newSum = func(rows int) partial[T] {
		switch {
		case m.rough:
			return floatTile[T, float32](terms, simd.OuterWidth[float32](), min(rows, simd.OuterDepth), m.origins, factors)
		case !libraryWins():
			return floatTile[T, float64](terms, simd.OuterWidth[float64](), min(rows, simd.OuterDepth), m.origins, factors)
		}
		t := floatTile[T, float64](terms, roundUp(len(terms.Units), 8), min(rows, libraryDepth), m.origins, factors)
		t.multiply = func(ctx context.Context, depth int) error {
			only := backend.Mat[float64]{Rows: depth, Cols: t.width, Stride: t.width, Data: t.packed}
			return backend.Gram(ctx, true, only, 1, backend.Mat[float64]{Rows: t.width, Cols: t.width, Stride: t.width, Data: t.sums})
		}
		return t
	}
	return m
}

func floatTile[T, P matrix.Float](terms *Terms, width, depth int, origins, factors [][]float64) *tile[T, P] {
	t := newTile[T, P](terms, width, depth)
	t.pack = func(dst []P, rows backend.Mat[T], group int) error {
		simd.Pack(dst, t.places, width, rows.Data, rows.Stride, rows.Rows, origins[group], factors[group])
		return nil
	}
	return t
}

// byWholeTiles suits small whole multiples of one step, such as pixels over 255,
// whose sums float32 holds exactly. It returns nil if the block shows the data to be
// otherwise; if only a later row does, the pass fails with errNotWhole.
func byWholeTiles[T matrix.Float](block matrix.Matrix[T], rows int, terms *Terms) *method[T] {
	if len(terms.Units) < wholeFrom || rows < 256 || terms.Weights != nil || simd.Kernels() != "avx2" {
		return nil
	}
	m := &method[T]{step: findStep(block)}
	for _, stats := range terms.Groups {
		origin := stats.Means()
		for j, mean := range origin {
			// Further out, the slack for rounding could hide real variation.
			if origin[j] = math.Round(mean / m.step); !(math.Abs(origin[j]) <= 2*simd.WholeLimit && stats.Columns[j].Dev <= simd.WholeLimit*m.step) {
				return nil
			}
		}
		m.origins = append(m.origins, origin)
	}
	factors := moments.Reciprocals(terms.Units)
	vec.Scale(factors, m.step, factors)
	m.newSum = func(rows int) partial[T] {
		t := newTile[T, float32](terms, simd.OuterWidth[float32](), min(rows, simd.OuterDepth))
		t.factors = factors
		t.pack = func(dst []float32, run backend.Mat[T], group int) error {
			if !simd.PackWhole(dst, t.places, t.width, run.Data, run.Stride, run.Rows, m.origins[group], 1/m.step) {
				return errNotWhole
			}
			return nil
		}
		return t
	}
	return m
}

// findStep returns 1 if the first rows are whole numbers, and otherwise the
// least gap between them if they are multiples of that. Failing both, it returns NaN.
func findStep[T matrix.Float](block matrix.Matrix[T]) float64 {
	rows, cols := block.Dims()
	sample := make([]T, min(rows, 1+min(4096, rows*cols/128)/cols)*cols)
	for i := range len(sample) / cols {
		block.CopyRow(sample[i*cols:][:cols], i)
	}
	multiplesOf := func(step float64) bool {
		return !slices.ContainsFunc(sample, func(v T) bool {
			return math.Abs(float64(v)/step-math.RoundToEven(float64(v)/step)) > 1e-3*min(1, math.Abs(float64(v)/step))
		})
	}
	if multiplesOf(1) {
		return 1
	}
	for i, v := range sample {
		sample[i] = max(v, -v)
	}
	slices.Sort(sample)
	gap, least, previous := math.Inf(1), math.Inf(1), 0.0
	for _, v := range sample {
		if size := float64(v); size > previous {
			gap, least, previous = min(gap, size-previous), min(least, size), size
		}
	}
	if step := least / math.Round(least/gap); step > 0x1p-1000 && multiplesOf(step) {
		return step
	}
	return math.NaN()
}
