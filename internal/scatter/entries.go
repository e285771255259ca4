package scatter

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const (
	// entryCost is how many multiply-adds of a tile take as long as one of two entries.
	entryCost = 25
	// farUnits is how far from its origin a mean may lie before too many digits cancel.
	farUnits = 8
	// entryRows is how many rows are scaled at a time.
	entryRows = 2048
)

// byEntries multiplies only stored entries, and centres afterwards. Columns whose
// mean is far from zero are nearly full anyway, and are centred first. It returns
// nil unless the block is sparse enough, and that leaves every mean near its origin.
func byEntries[T matrix.Float](block matrix.Matrix[T], terms *Terms) *method[T] {
	csr, ok := block.(*sparse.CSR[T])
	if !ok {
		return nil
	}
	var pairs float64
	for i := range csr.Rows() {
		indices, _ := csr.Row(i)
		pairs += float64(len(indices) * len(indices))
	}
	if cols := float64(csr.Cols()); entryCost*pairs > float64(csr.Rows())*cols*cols {
		return nil
	}
	m, origin := &method[T]{}, make([]float64, csr.Cols())
	for g, stats := range terms.Groups {
		for j, c := range stats.Columns {
			if unit := terms.Units[j]; unit != 0 && math.Abs(c.Mean-origin[j]) > farUnits*unit {
				if origin[j] = c.Mean; g > 0 {
					return nil
				}
			}
		}
		m.origins = append(m.origins, origin)
	}
	scaler := columns.New[float64](origin, moments.Reciprocals(terms.Units), false)
	m.newSum = func(int) partial[T] {
		return &entries[T]{terms, scaler, matrix.New[float64](len(origin), len(origin))}
	}
	return m
}

type entries[T matrix.Float] struct {
	terms  *Terms
	scaler *columns.Map[float64]
	sums   *matrix.Dense[float64]
}

func (e *entries[T]) Add(ctx context.Context, first int, block matrix.Matrix[T]) error {
	rows, _ := block.Dims()
	for lo := 0; lo < rows; lo += entryRows {
		x, err := e.scale(ctx, block.RowRange(lo, min(rows, lo+entryRows)))
		if err != nil {
			return err
		}
		for i := range x.Rows() {
			group, weight := e.terms.group(first+lo+i), 1.0
			if group < 0 {
				continue
			}
			if e.terms.Weights != nil {
				weight = e.terms.Weights[group]
			}
			indices, values := x.Row(i)
			for at, j := range indices {
				sums, left, rest := e.sums.Row(int(j)), weight*values[at], values[at:]
				for other, col := range indices[at:] {
					sums[col] += left * rest[other]
				}
			}
		}
	}
	return ctx.Err()
}

func (e *entries[T]) scale(ctx context.Context, block matrix.Matrix[T]) (*sparse.CSR[float64], error) {
	csr, ok := block.(*sparse.CSR[T])
	if !ok { // a source may mix kinds of block
		dense, err := matrix.Collect(ctx, block)
		if err != nil {
			return nil, err
		}
		csr = sparse.FromDense(dense)
	}
	return e.scaler.Sparse(ctx, sparse.Convert[float64](csr))
}

func (e *entries[T]) Finish(_ context.Context, total *matrix.Dense[float64]) error {
	vec.Axpy(linalg.Raw(total).Data, 1, linalg.Raw(e.sums).Data)
	return nil
}
