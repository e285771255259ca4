package pairwise

import (
	"math"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	packFrom       = 4    // rows of x that repay packing y
	expansionDepth = 16   // columns from which the expansion repays its checks
	expansionPairs = 4096 // pairs from which it repays trying it
)

// denseMethod computes the tiles of two dense matrices.
type denseMethod[T matrix.Float] struct {
	*formula
	x, y         backend.Mat[T]
	pairing      simd.Pairing
	packed       bool // y is packed into panels, and not read in place
	expanded     bool
	normalized   bool // cosine distances come from the differences of rows scaled to length 1
	cancellation T
	norms        norms[T]
}

func newDenseMethod[T matrix.Float](j *job[T], x, y backend.Mat[T]) *denseMethod[T] {
	m := &denseMethod[T]{formula: &j.formula, x: x, y: y, pairing: directPairings[j.basis], packed: j.rows >= packFrom}
	step, width := chunking[T](j.depth)
	roundings := step + min(ceilDiv(j.depth, step), drainChunks+2)
	j.width, j.pairWork = width, j.depth
	m.cancellation = cancellationLimit[T](m.formula, roundings+simd.AlongRoundings[T](j.depth)+4)

	switch {
	case !m.packed || j.rows*j.cols < expansionPairs:
	case j.basis == squares && j.depth >= expansionDepth && m.fewCancel():
		m.expanded, m.pairing = true, simd.Product
	case j.basis == angle && j.distance && !m.fewCancel():
		m.normalized, m.pairing = true, simd.SquaredDifference
	}
	if j.depth <= packedBytes/maxTileWidth && newUniformPanels[T](m.pairing, j.rows, j.cols, j.depth).library {
		j.width = maxTileWidth // OpenBLAS packs the rows of x again for each tile
	}
	if m.needsNorms() {
		m.norms.resize(j.rows)
	}
	return m
}

// fewCancel tries the expansion on a fixed sample of pairs. When many
// cancel, as far from the origin, it is faster to take differences throughout.
func (m *denseMethod[T]) fewCancel() bool {
	const samples = 64
	var pair norms[T]
	pair.resize(2)
	cancelled, exact, draws := 0, exactPair[T]{formula: &formula{basis: m.basis, distance: true}}, rand.NewPCG(1, 1)
	pick := func(from backend.Mat[T], slot int) []T {
		i := int(draws.Uint64() % uint64(from.Rows))
		m.setNorms(pair.slice(slot, slot+1), from.Slice(i, i+1, 0, from.Cols))
		return from.Row(i)
	}
	for range samples {
		exact.from(pick(m.x, 0))
		if difference := T(exact.to(pick(m.y, 1))); !(difference > pair.floors[0]+pair.floors[1]) {
			cancelled++
		}
	}
	return cancelled <= samples/8
}

func (m *denseMethod[T]) needsNorms() bool { return m.expanded || m.basis == angle }

func (m *denseMethod[T]) setNorms(p norms[T], rows backend.Mat[T]) {
	simd.Along(simd.Product, p.values, rows.Data, rows.Stride, rows.Data, rows.Stride, rows.Cols)
	low, _ := vec.SafeSquares[T]()
	for i, squared := range p.values {
		switch {
		case m.basis == squares:
			p.floors[i] = m.cancellation*squared + low
		case !m.normalized:
			p.values[i], p.floors[i] = vec.InverseLength(rows.Row(i), squared), m.cancellation/2
		case squared > 0:
			p.values[i] = 0.5
		default:
			p.values[i] = T(math.NaN()) // perhaps a row of zeros, which has no direction
		}
	}
}

func (m *denseMethod[T]) Prepare(lo, hi int) {
	if m.needsNorms() {
		m.setNorms(m.norms.slice(lo, hi), m.x.Slice(lo, hi, 0, m.x.Cols))
	}
}

type denseTiler[T matrix.Float] struct {
	method         *denseMethod[T]
	finisher       finisher[T]
	exactPair      exactPair[T]
	exactRow       int // the row of x that the exact pairing holds
	block          backend.Mat[T]
	panels         panels[T]
	padded, scaled []T
}

func (m *denseMethod[T]) NewTiler() tiler[T] {
	t := &denseTiler[T]{method: m, exactPair: exactPair[T]{formula: m.formula}}
	t.finisher = finisher[T]{formula: m.formula, expanded: m.expanded, normalized: m.normalized, cancellation: m.cancellation, x: m.norms, exact: t.exact}
	t.panels = newUniformPanels[T](m.pairing, m.x.Rows, m.y.Rows, m.x.Cols)
	return t
}

func (t *denseTiler[T]) exact(i, j int) float64 {
	if t.exactRow != i {
		t.exactPair.from(t.method.x.Row(i))
		t.exactRow = i
	}
	return t.exactPair.to(t.block.Row(j))
}

func (t *denseTiler[T]) Load(lo, hi int) {
	m := t.method
	t.block, t.exactRow = m.y.Slice(lo, hi, 0, m.y.Cols), -1
	if m.needsNorms() {
		t.finisher.y.resize(hi - lo)
		m.setNorms(t.finisher.y, t.block)
	}
	if m.packed {
		t.panels.pack(t.operands(t.block))
	}
}

// operands returns rows as the pairing takes them, valid until the next call.
func (t *denseTiler[T]) operands(rows backend.Mat[T]) backend.Mat[T] {
	if !t.method.normalized {
		return rows
	}
	normalized := scratchMat(&t.scaled, rows.Rows, rows.Cols)
	for i := range rows.Rows {
		vec.Normalize(normalized.Row(i), rows.Row(i))
	}
	return normalized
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
