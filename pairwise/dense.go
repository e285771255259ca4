package pairwise

import (
	"math"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	packFrom      = 4    // rows of x that repay packing y
	shortcutDepth = 16   // columns from which a shortcut repays its checks
	shortcutPairs = 4096 // pairs from which it repays trying one
)

// denseMethod computes the tiles of two dense matrices.
type denseMethod[T matrix.Float] struct {
	*formula
	x, y     backend.Mat[T]
	pairing  simd.Pairing
	packed   bool // y is packed into panels, and not read in place
	shortcut bool
	units    bool // cosine distances come from the differences of rows scaled to length 1
	doubt    T
	profiles profiles[T]
}

func newDenseMethod[T matrix.Float](j *job[T], x, y backend.Mat[T]) *denseMethod[T] {
	m := &denseMethod[T]{formula: &j.formula, x: x, y: y, pairing: directPairings[j.basis], packed: j.rows >= packFrom}
	step, width := chunking[T](j.depth)
	roundings := step + min(ceilDiv(j.depth, step), drainChunks+2)
	j.width, j.pairWork = width, j.depth
	m.doubt = doubtBelow[T](m.formula, roundings+simd.AlongRoundings[T](j.depth)+4)

	switch {
	case !m.packed || j.rows*j.cols < shortcutPairs:
	case j.basis == squares && j.depth >= shortcutDepth && m.fewInDoubt():
		m.shortcut, m.pairing = true, simd.Product
	case j.basis == angle && j.distance && !m.fewInDoubt():
		m.units, m.pairing = true, simd.SquaredGap
	}
	if m.profiled() {
		m.profiles.resize(j.rows)
	}
	return m
}

// fewInDoubt tries the shortcut on a fixed sample of pairs. When many are in
// doubt, as far from the origin, it is faster to take differences throughout.
func (m *denseMethod[T]) fewInDoubt() bool {
	const samples = 64
	var pair profiles[T]
	pair.resize(2)
	doubts, judge, draws := 0, referee[T]{formula: &formula{basis: m.basis, distance: true}}, rand.NewPCG(1, 1)
	pick := func(from backend.Mat[T], slot int) []T {
		i := int(draws.Uint64() % uint64(from.Rows))
		m.describe(pair.slice(slot, slot+1), from.Slice(i, i+1, 0, from.Cols))
		return from.Row(i)
	}
	for range samples {
		judge.from(pick(m.x, 0))
		if gap := T(judge.to(pick(m.y, 1))); !(gap > pair.slacks[0]+pair.slacks[1]) {
			doubts++
		}
	}
	return doubts <= samples/8
}

func (m *denseMethod[T]) profiled() bool { return m.shortcut || m.basis == angle }

func (m *denseMethod[T]) describe(p profiles[T], rows backend.Mat[T]) {
	simd.Along(simd.Product, p.sizes, rows.Data, rows.Stride, rows.Data, rows.Stride, rows.Cols)
	low, _ := safeSquares[T]()
	for i, squared := range p.sizes {
		switch {
		case m.basis == squares:
			p.slacks[i] = m.doubt*squared + low
		case !m.units:
			p.sizes[i], p.slacks[i] = inverseLength(rows.Row(i), squared), m.doubt/2
		case squared > 0:
			p.sizes[i] = 0.5
		default:
			p.sizes[i] = T(math.NaN()) // perhaps a row of zeros, which has no direction
		}
	}
}

func (m *denseMethod[T]) Survey(lo, hi int) {
	if m.profiled() {
		m.describe(m.profiles.slice(lo, hi), m.x.Slice(lo, hi, 0, m.x.Cols))
	}
}

type denseTiler[T matrix.Float] struct {
	method         *denseMethod[T]
	finisher       finisher[T]
	referee        referee[T]
	judging        int // the row of x that the referee holds
	block          backend.Mat[T]
	panels         panels[T]
	padded, scaled []T
}

func (m *denseMethod[T]) NewTiler() tiler[T] {
	t := &denseTiler[T]{method: m, referee: referee[T]{formula: m.formula}}
	t.finisher = finisher[T]{formula: m.formula, shortcut: m.shortcut, units: m.units, doubt: m.doubt, x: m.profiles, exact: t.exact}
	t.panels = newUniformPanels[T](m.pairing, m.x.Rows, m.y.Rows, m.x.Cols)
	return t
}

func (t *denseTiler[T]) exact(i, j int) float64 {
	if t.judging != i {
		t.referee.from(t.method.x.Row(i))
		t.judging = i
	}
	return t.referee.to(t.block.Row(j))
}

func (t *denseTiler[T]) Load(lo, hi int) {
	m := t.method
	t.block, t.judging = m.y.Slice(lo, hi, 0, m.y.Cols), -1
	if m.profiled() {
		t.finisher.y.resize(hi - lo)
		m.describe(t.finisher.y, t.block)
	}
	if m.packed {
		t.panels.pack(t.operands(t.block))
	}
}

// operands returns rows as the pairing takes them, valid until the next call.
func (t *denseTiler[T]) operands(rows backend.Mat[T]) backend.Mat[T] {
	if !t.method.units {
		return rows
	}
	units := scratchMat(&t.scaled, rows.Rows, rows.Cols)
	for i := range rows.Rows {
		normalize(units.Row(i), rows.Row(i))
	}
	return units
}

func (t *denseTiler[T]) Fill(dst backend.Mat[T], first int) {
	m := t.method
	rows := m.x.Slice(first, first+dst.Rows, 0, m.x.Cols)
	if !m.packed {
		for i := range dst.Rows {
			simd.Along(m.pairing, dst.Row(i), rows.Row(i), 0, t.block.Data, t.block.Stride, rows.Cols)
			t.finisher.finish(dst.Row(i), first+i)
		}
		return
	}
	pairInto(dst, t.operands(rows), &t.panels, &t.padded, func(i int, sums []T) { t.finisher.finish(sums[:dst.Cols], first+i) })
}
