package nmf

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/randomized"
)

// start returns the first factors.
func start[T matrix.Float](ctx context.Context, d *data[T], p settled) (*factors[T], error) {
	var w, h *matrix.Dense[T] // W and Hᵀ
	var leastLoss float64
	var err error
	switch {
	case p.StartW != nil:
		w, h, err = givenStart(ctx, d, p)
	case p.Init == Random:
		w, h, err = randomStart(ctx, d, p)
	default:
		// The iteration can grow any rounding into another minimum, so that must not vary with the threads.
		var svd *randomized.Triplets[T]
		if svd, err = randomized.SVD(parallel.WithSplit(ctx, 16), d.x, p.Components, randomized.Config{Seed: p.Seed}); err == nil {
			leastLoss = max(0, d.squares-vec.Dot(svd.Values, svd.Values)) / 2
			w, h, err = singularStart(ctx, d, p, svd)
		}
	}
	if err != nil {
		return nil, err
	}
	return &factors[T]{w: padded[T](linalg.Raw(w), p.Components), h: padded[T](linalg.Raw(h), p.Components), leastLoss: leastLoss}, nil
}

func givenStart[T matrix.Float](ctx context.Context, d *data[T], p settled) (w, h *matrix.Dense[T], err error) {
	prepare := func(name string, given *matrix.Dense[float64]) (*matrix.Dense[T], error) {
		_, largest, err := observe(ctx, given, NoneMissing, Frobenius)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if largest == 0 {
			return nil, badConfig("%s is all zeros", name)
		}
		return matrix.Convert[T](scaled(given, 1/math.Sqrt(d.scale))), nil
	}
	if w, err = prepare("StartW", p.StartW); err != nil {
		return nil, nil, err
	}
	if h, err = prepare("StartH", p.StartH); err != nil {
		return nil, nil, err
	}
	return w, h.Transpose(), nil
}

func randomStart[T matrix.Float](ctx context.Context, d *data[T], p settled) (w, h *matrix.Dense[T], err error) {
	rows, cols := d.x.Dims()
	r, size := nprand.New(p.Seed), math.Sqrt(d.mean/float64(p.Components))
	w, h = matrix.New[T](rows, p.Components), matrix.New[T](p.Components, cols)
	for _, values := range [][]T{linalg.Raw(h).Data, linalg.Raw(w).Data} {
		if err := nprand.FillNormal(ctx, r, values); err != nil {
			return nil, nil, err
		}
		for i, v := range values {
			values[i] = T(size * math.Abs(float64(v)))
		}
	}
	return w, h.Transpose(), nil
}

// singularStart is NNDSVD and its two variants.
func singularStart[T matrix.Float](ctx context.Context, d *data[T], p settled, svd *randomized.Triplets[T]) (w, h *matrix.Dense[T], err error) {
	w, h = svd.Left, svd.Right
	makeUp := 1.0 // for the missing cells, which the decomposition took as zeros
	if d.masked {
		makeUp = float64(w.Rows()) * float64(h.Rows()) / float64(d.stored())
	}
	wParts, wErr := partLengths(ctx, w)
	hParts, hErr := partLengths(ctx, h)
	if err := cmp.Or(wErr, hErr); err != nil {
		return nil, nil, err
	}
	wWeights, hWeights := make([]parts, p.Components), make([]parts, p.Components)
	for t, value := range svd.Values {
		u, v, root := wParts[t], hParts[t], math.Sqrt(value*makeUp)
		switch {
		case t == 0:
			wWeights[t], hWeights[t] = parts{root, root}, parts{root, root}
		case u.positive*v.positive > u.negative*v.negative:
			wWeights[t].positive, hWeights[t].positive = root*math.Sqrt(v.positive/u.positive), root*math.Sqrt(u.positive/v.positive)
		case u.negative*v.negative > 0:
			wWeights[t].negative, hWeights[t].negative = root*math.Sqrt(v.negative/u.negative), root*math.Sqrt(u.negative/v.negative)
		}
	}
	root, fill := math.Sqrt(d.unit), 0.0
	if p.Init == NNDSVDA {
		fill = d.mean / root
	}
	if err := cmp.Or(weighParts(ctx, linalg.Raw(w), wWeights, 1e-6*root, fill), weighParts(ctx, linalg.Raw(h), hWeights, 1e-6*root, fill)); err != nil {
		return nil, nil, err
	}
	if p.Init == NNDSVDAR {
		r, byComponent := nprand.New(p.Seed), h.Transpose()
		fillZeros(w, r, d.mean/root/100)
		fillZeros(byComponent, r, d.mean/root/100)
		h = byComponent.Transpose()
	}
	return w, h, nil
}

// parts holds a number for the positive entries of a vector, and one for the negative.
type parts struct{ positive, negative float64 }

// split has no branch, since the signs are as good as random.
func split(v float64) parts { return parts{(math.Abs(v) + v) / 2, (math.Abs(v) - v) / 2} }

// partLengths returns the lengths of the two parts of each column.
func partLengths[T matrix.Float](ctx context.Context, m *matrix.Dense[T]) ([]parts, error) {
	k := m.Cols()
	tasks := taskCount(m, k)
	sums := make([]parts, tasks*k)
	err := eachBlock(ctx, m, tasks, func(_, task, lo, hi int) {
		own := sums[task*k:][:k]
		for i := lo; i < hi; i++ {
			for t, v := range m.Row(i) {
				p := split(float64(v))
				own[t] = parts{own[t].positive + p.positive*p.positive, own[t].negative + p.negative*p.negative}
			}
		}
	})
	lengths := make([]parts, k)
	for i, sum := range sums {
		lengths[i%k].positive += sum.positive
		lengths[i%k].negative += sum.negative
	}
	for t, sum := range lengths {
		lengths[t] = parts{math.Sqrt(sum.positive), math.Sqrt(sum.negative)}
	}
	return lengths, err
}

// weighParts replaces each column by a weighted sum of its two parts, with fill
// for what is below least.
func weighParts[T matrix.Float](ctx context.Context, m backend.Mat[T], weights []parts, least, fill float64) error {
	return parallel.Each(ctx, m.Rows, m.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := m.Row(i)
			for t, v := range row {
				p := split(float64(v))
				choices, small := [2]float64{p.positive*weights[t].positive + p.negative*weights[t].negative, fill}, 0
				if choices[0] < least {
					small = 1
				}
				row[t] = T(choices[small])
			}
		}
	})
}

func fillZeros[T matrix.Float](m *matrix.Dense[T], r *nprand.Rand, size float64) {
	for i := range m.Rows() {
		row := m.Row(i)
		for j, v := range row {
			if v == 0 {
				row[j] = T(size * math.Abs(r.Normal()))
			}
		}
	}
}
