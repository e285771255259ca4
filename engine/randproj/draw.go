package randproj

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

// Each function here returns Rᵀ, which has a row for each of the d input columns.

const drawStage = "drawing the projection"

// drawGaussian draws R row by row, as scikit-learn does, and transposes a strip at a time.
func drawGaussian[T matrix.Float](ctx context.Context, r *nprand.Rand, d, k int) (*matrix.Dense[T], error) {
	weights, err := matrix.Allocate[T](d, k)
	if err != nil {
		return nil, err
	}
	const line = 16 // values that fill a cache line or two
	strip, size := backend.NewMat[T](min(k, max(2, 1<<15/(d*line))*line), d), T(1/math.Sqrt(float64(k)))
	for first := 0; first < k; first += strip.Rows {
		n := min(strip.Rows, k-first)
		if err := nprand.FillNormal(ctx, r, strip.Data[:n*d]); err != nil {
			return nil, err
		}
		err := parallel.Ranges(ctx, d, max(64, parallel.Grain(8*n)), func(_, lo, hi int) error {
			target := linalg.Raw(weights).Slice(lo, hi, first, first+n)
			backend.Transpose(target, strip.Slice(0, n, lo, hi))
			for j := range target.Rows {
				vec.Scale(target.Row(j), size, target.Row(j))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		work.Report(ctx, drawStage, first+n, k)
	}
	return weights, nil
}

// checkEntries returns an error unless a sparse d×k matrix of that many entries,
// and its transpose, fit in memory.
func checkEntries(d, k int, entries float64) error {
	if need := 24*entries + 16*(float64(d)+float64(k)); need > float64(memory.Limit()) || k > sparse.MaxCols {
		return fmt.Errorf("%w: a sparse projection from %d to %d columns takes %s, and memory is %s",
			matrix.ErrTooLarge, d, k, memory.Format(need), memory.Format(float64(memory.Limit())))
	}
	return nil
}

// drawEven cuts the output into s = ⌈√k⌉ runs, and gives each input column one entry
// in each. Two columns then meet about once, which is rare enough for the bound to
// hold even for rows of one cell. The entries are ±1/√s to within 1/64: were they
// all of one size, rows of a few equal cells could cancel.
func drawEven[T matrix.Float](ctx context.Context, r *nprand.Rand, d, k int) (*sparse.CSR[T], error) {
	s := int(math.Ceil(math.Sqrt(float64(k))))
	if err := checkEntries(d, k, float64(d)*float64(s)); err != nil {
		return nil, err
	}
	offsets, indices, values := make([]int64, d+1), memory.Make[uint32](d*s), memory.Make[T](d*s)
	bounds, size := make([]uint64, s+1), 1/math.Sqrt(float64(s))
	for run := range bounds {
		bounds[run] = uint64(k * run / s)
	}
	for j := range d {
		if j%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for run := range s {
			// What is left of a word once it has picked the place is still uniform.
			place := uint64(r.Uint32()) * (bounds[run+1] - bounds[run])
			rest := float64(int32(place)) * 0x1p-31
			indices[j*s+run] = uint32(bounds[run] + place>>32)
			values[j*s+run] = T(size * (math.Copysign(63.0/64, rest) + rest/32))
		}
		offsets[j+1] = int64((j + 1) * s)
	}
	return sparse.New(d, k, offsets, indices, values)
}

// drawIndependent follows scikit-learn's order of draws: each row's columns, then all signs.
func drawIndependent[T matrix.Float](ctx context.Context, r *nprand.Rand, d, k int, density float64) (*sparse.CSR[T], error) {
	expected := density * float64(d) * float64(k)
	if err := checkEntries(d, k, expected); err != nil {
		return nil, err
	}
	columns, ends := make([]uint32, 0, int(expected+4*math.Sqrt(expected))), make([]int, k)
	sampler := sampler{r: r, marks: make([]uint32, d)}
	for t := range k {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if density < 1 {
			columns = sampler.draw(columns, r.Binomial(d, density))
		} else {
			columns = appendCount(columns, d)
		}
		ends[t] = len(columns)
		work.Report(ctx, drawStage, t+1, k)
	}
	next := make([]int64, d+2) // next[j+1] is where column j's next entry goes, and in the end its end
	for _, j := range columns {
		next[int(j)+2]++
	}
	for j := range d {
		next[j+2] += next[j+1]
	}
	indices, values := memory.Make[uint32](len(columns)), memory.Make[T](len(columns))
	size, e := math.Sqrt(1/density)/math.Sqrt(float64(k)), 0
	for t, end := range ends {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for ; e < end; e++ {
			at := &next[int(columns[e])+1]
			// This is Binomial(1, 0.5), less its logarithm.
			indices[*at], values[*at] = uint32(t), T(-math.Copysign(size, 0.5-r.Float64()))
			*at++
		}
	}
	return sparse.New(d, k, next[:d+1], indices, values)
}

// sampler is scikit-learn's sample_without_replacement.
type sampler struct {
	r     *nprand.Rand
	marks []uint32 // one for each column; all zero between draws
}

// draw appends m distinct columns.
func (s sampler) draw(columns []uint32, m int) []uint32 {
	d, first := len(s.marks), len(columns)
	switch share := float64(m) / float64(d); {
	case share <= 0.01:
		for len(columns) < first+m {
			if j := s.r.IntN(d); s.marks[j] == 0 {
				s.marks[j], columns = 1, append(columns, uint32(j))
			}
		}
		for _, j := range columns[first:] {
			s.marks[j] = 0
		}
	case share < 0.99:
		all := appendCount(s.marks[:0], d)
		s.r.Shuffle(d, func(i, j int) { all[i], all[j] = all[j], all[i] })
		columns = append(columns, all[:m]...)
		clear(all)
	default:
		columns = appendCount(columns, m)
		for i := m; i < d; i++ {
			if j := s.r.IntN(i + 1); j < m {
				columns[first+j] = uint32(i)
			}
		}
	}
	return columns
}

// appendCount appends 0 to n-1.
func appendCount(x []uint32, n int) []uint32 {
	for i := range n {
		x = append(x, uint32(i))
	}
	return x
}
