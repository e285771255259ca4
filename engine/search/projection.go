package search

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// projection is a part's documents in a space.
type projection struct {
	vectors    *matrix.Dense[float32] // at length 1 or 0
	coverages  []float32              // the lengths that they had
	signatures []signature
	searcher   *documents.Vectors[float32]
	energy     []float64 // for each component, its summed squares over the live documents, before scaling
}

// leastLength is that below which the vector of a text of length 1 is the solver's
// error, and has no direction.
const leastLength = 1e-5

func (sp *space) project(ctx context.Context, p *part) (*projection, error) {
	columnOf, err := sp.columnsOf(ctx, p)
	if err != nil {
		return nil, err
	}
	k := len(sp.values)
	vectors, err := matrix.Allocate[float32](p.rows(), k)
	if err != nil {
		return nil, err
	}
	x := &projection{vectors, make([]float32, p.rows()), memory.Make[signature](p.rows()), &documents.Vectors[float32]{Source: vectors}, make([]float64, k)}
	runs := weighedPart{p, columnOf}.runs()
	energies := make([][]float64, len(runs))
	blocks := make([]spmm.Rows[float32], parallel.Workers(ctx))
	err = parallel.For(ctx, len(runs), func(worker, i int) error {
		if energies[i] = make([]float64, k); k > 0 {
			x.fill(sp, runs[i], &blocks[worker], energies[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, energy := range energies {
		vec.Axpy(x.energy, 1, energy)
	}
	return x, nil
}

// fill projects a run, and adds to energy. Its weights go to block, whose memory it reuses.
func (x *projection) fill(sp *space, r run, block *spmm.Rows[float32], energy []float64) {
	w := sp.weigher()
	defer sp.weighers.Put(w)
	offsets, columns, values := append(block.Offsets[:0], 0), block.Indices[:0], block.Values[:0]
	var entries []entry
	var spare []uint32
	for row := r.lo; row < r.hi; row++ {
		if r.live.has(row) {
			entries = w.appendRow(entries[:0], r.weighedPart, row)
			spare = x.signatures[row].set(entries, spare)
			for _, e := range entries {
				columns, values = append(columns, e.column), append(values, e.weight)
			}
		}
		offsets = append(offsets, int64(len(columns)))
	}
	*block = spmm.Rows[float32]{Offsets: offsets, Indices: columns, Values: values}
	block.Gather(linalg.Raw(x.vectors.Slice(r.lo, r.hi, 0, len(energy))), linalg.Raw(sp.basis))
	for row := r.lo; row < r.hi; row++ {
		vector := x.vectors.Row(row)
		if x.coverages[row] = float32(documents.Normalize(vector)); x.coverages[row] < leastLength {
			x.coverages[row] = 0
			clear(vector)
		}
		x.addEnergy(energy, 1, row)
	}
}

// cosine returns that of a row and a vector of length 1 or 0.
func (x *projection) cosine(row int, unit []float32) float64 {
	return max(-1, min(1, float64(vec.Dot(x.vectors.Row(row), unit))))
}

// without returns x with the given rows left out of its energy.
func (x *projection) without(rows []int) *projection {
	next := *x
	next.energy = slices.Clone(x.energy)
	for _, row := range rows {
		x.addEnergy(next.energy, -1, row)
	}
	return &next
}

func (x *projection) addEnergy(sums []float64, sign float64, row int) {
	scale := sign * float64(x.coverages[row]*x.coverages[row])
	for c, v := range x.vectors.Row(row) {
		sums[c] += scale * float64(v*v)
	}
}
