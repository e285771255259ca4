package agglo

import (
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Grid returns the connectivity of an image or a volume with the given sides, such
// as Grid(8, 8). Its cells are numbered with the last side running fastest, and
// each is linked to itself and to the next along every axis, both ways.
func Grid(sides ...int) (*sparse.CSR[float64], error) {
	size := 1.0
	for _, side := range sides {
		size *= float64(max(side, 0))
	}
	if len(sides) == 0 || size == 0 {
		return nil, fmt.Errorf("agglo: %w: a grid of sides %v, want one or more, each above 0", matrix.ErrConfig, sides)
	}
	cells := int(min(size, sparse.MaxCols+1))
	if err := matrix.CheckSize[float64](cells, 2*(2*len(sides)+1)); err != nil {
		return nil, fmt.Errorf("agglo: a grid of sides %v: %w", sides, err)
	}
	offsets, indices := make([]int64, 1, cells+1), make([]uint32, 0, cells*(2*len(sides)+1))
	for cell := range cells {
		indices = append(indices, uint32(cell))
		step := 1
		for _, side := range slices.Backward(sides) {
			place := cell / step % side
			if place > 0 {
				indices = append(indices, uint32(cell-step))
			}
			if place < side-1 {
				indices = append(indices, uint32(cell+step))
			}
			step *= side
		}
		slices.Sort(indices[offsets[cell]:])
		offsets = append(offsets, int64(len(indices)))
	}
	return sparse.New(cells, cells, offsets, indices, slices.Repeat([]float64{1}, len(indices)))
}

// graph lists, for each column, the later columns that it is linked to, in order.
type graph [][]int

// newGraph checks the connectivity. It returns nil if any two columns may merge.
func newGraph(config Config, d int) (graph, error) {
	if config.Connectivity == nil {
		return nil, nil
	}
	if rows, cols := check.Dims(config.Connectivity); rows != d || cols != d {
		return nil, fmt.Errorf("%w: Connectivity is %d×%d, want %d×%[4]d, since the data has %[4]d columns", matrix.ErrShape, rows, cols, d)
	}
	g, err := readGraph(config.Connectivity, d)
	if err != nil {
		return nil, fmt.Errorf("in Connectivity, %w", err)
	}
	edges, parts, clusters := 0, d, newSets(d)
	for i, later := range g {
		slices.Sort(later)
		g[i] = slices.Compact(later)
		edges += len(g[i])
		for _, j := range g[i] {
			if a, b := clusters.find(i), clusters.find(j); a != b {
				clusters.join(a, b)
				parts--
			}
		}
	}
	if config.Threshold == 0 && config.Components < parts {
		apart := 1
		for clusters.find(apart) == clusters.find(0) {
			apart++
		}
		return nil, fmt.Errorf("%w: Components is %d, but Connectivity falls into %d parts (no path joins columns 0 and %d); ask for that many clusters or add edges",
			matrix.ErrConfig, config.Components, parts, apart)
	}
	if edges == d*(d-1)/2 {
		return nil, nil
	}
	return g, nil
}

func readGraph(connectivity matrix.Matrix[float64], d int) (graph, error) {
	g, values := make(graph, d), make([]float64, d)
	csr, isSparse := connectivity.(*sparse.CSR[float64])
	var indices []uint32
	for i := range d {
		if isSparse {
			indices, values = csr.Row(i)
		} else {
			connectivity.CopyRow(values, i)
		}
		for j, v := range values {
			if isSparse {
				j = int(indices[j])
			}
			if math.IsNaN(v * 0) {
				return nil, &matrix.CellError{Row: i, Col: j, Value: v, Err: matrix.ErrNotFinite}
			}
			if v != 0 && i != j {
				g[min(i, j)] = append(g[min(i, j)], max(i, j))
			}
		}
	}
	return g, nil
}
