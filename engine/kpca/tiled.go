package kpca

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/work"
)

const (
	maxTileSide = 1056 // not a power of two, so that a column spreads over the cache
	stripRows   = 24   // of a tile, which stay in the L2 cache between their two products
)

// tiledKernel is the kernel matrix of x as an operator. It computes only the tiles
// on and above the diagonal, keeps those that fit, and computes the rest again for
// each product. It serves one goroutine.
type tiledKernel[T matrix.Float] struct {
	x       matrix.Matrix[T]
	kernel  pairwise.Kernel
	n, side int
	tiles   []tile[T]
	store   []T
	spare   [][]T     // for each worker, room for a tile that is not kept
	shifts  []float64 // once centred, entry (i, j) is less shifts[i] + shifts[j]
	visited bool      // a product has gone over every tile
}

type tile[T matrix.Float] struct {
	i0, i1, j0, j1 int
	kept           []T
	largest        float64
}

func newTiledKernel[T matrix.Float](x matrix.Matrix[T], p settled) *tiledKernel[T] {
	n, _ := x.Dims()
	k := &tiledKernel[T]{x: x, kernel: p.Kernel, n: n, side: min(maxTileSide, (n/4/96|1)*96)}
	entries := 0
	for i := 0; i < n; i += k.side {
		for j := i; j < n; j += k.side {
			t := tile[T]{i0: i, i1: min(n, i+k.side), j0: j, j1: min(n, j+k.side)}
			k.tiles, entries = append(k.tiles, t), entries+t.entries()
		}
	}
	k.store = memory.Make[T](int(min(int64(entries), min(p.Memory, memory.Limit())/int64(bytesOf[T]()))))
	for t, free := 0, k.store; t < len(k.tiles) && k.tiles[t].entries() <= len(free); t++ {
		k.tiles[t].kept, free = free[:k.tiles[t].entries()], free[k.tiles[t].entries():]
	}
	return k
}

func (t *tile[T]) entries() int { return (t.i1 - t.i0) * (t.j1 - t.j0) }

func (k *tiledKernel[T]) release() { memory.Release(k.store) }

func (k *tiledKernel[T]) Dims() (rows, cols int) { return k.n, k.n }

// MaxAbs returns the largest magnitude that the first product met.
func (k *tiledKernel[T]) MaxAbs(context.Context) (largest float64, _ error) {
	for _, t := range k.tiles {
		largest = max(largest, t.largest)
	}
	return largest, nil
}

// Mul deals the tiles out in turn, to parts that each have their own sum.
func (k *tiledKernel[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	sums := make([]backend.Mat[float64], min(len(k.tiles), parallel.Parts(ctx, k.n, k.n)))
	for len(k.spare) < parallel.Workers(ctx) {
		k.spare = append(k.spare, nil)
	}
	silent := work.WithProgress(ctx, nil)
	err := parallel.For(ctx, len(sums), func(worker, part int) error {
		sums[part] = backend.NewMat[float64](k.n, b.Cols())
		products := backend.NewMat[T](2*k.side, b.Cols())
		for t := part; t < len(k.tiles); t += len(sums) {
			values, err := k.values(silent, &k.tiles[t], worker)
			if err != nil {
				return err
			}
			k.tiles[t].addProducts(sums[part], products, values, linalg.Raw(b))
			if part == 0 && !k.visited {
				work.Report(ctx, "computing the kernel", min(t+len(sums), len(k.tiles)), len(k.tiles))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	k.visited = true
	err = backend.Add(ctx, sums[0], sums[1:]...)
	backend.Copy(linalg.Raw(dst), sums[0])
	return err
}

// values returns the entries of a tile, computing them if need be.
func (k *tiledKernel[T]) values(ctx context.Context, t *tile[T], worker int) (backend.Mat[T], error) {
	values := backend.Mat[T]{Rows: t.i1 - t.i0, Cols: t.j1 - t.j0, Stride: t.j1 - t.j0, Data: t.kept}
	if t.kept != nil && k.visited {
		return values, ctx.Err()
	}
	if t.kept == nil {
		if k.spare[worker] == nil {
			k.spare[worker] = memory.Make[T](k.side * k.side)
		}
		values.Data = k.spare[worker][:t.entries()]
	}
	var other matrix.Matrix[T]
	if t.i0 != t.j0 {
		other = k.x.RowRange(t.j0, t.j1)
	}
	if err := pairwise.MatrixInto(ctx, linalg.FromRaw(values), k.x.RowRange(t.i0, t.i1), other, k.kernel); err != nil {
		return values, err
	}
	if k.visited {
		t.subtractShifts(values.Data, k.shifts)
		return values, nil
	}
	if t.largest = float64(vec.MaxAbs(values.Data)); math.IsNaN(t.largest) {
		return values, errOverflow
	}
	return values, nil
}

// doubleCenter takes the means, which a first product has found, out of the entries themselves.
func (k *tiledKernel[T]) doubleCenter(ctx context.Context, means []float64) error {
	k.shifts = slices.Clone(means)
	floats.AddConst(-stat.Mean(means, nil)/2, k.shifts)
	return parallel.For(ctx, len(k.tiles), func(_, t int) error {
		k.tiles[t].subtractShifts(k.tiles[t].kept, k.shifts)
		return nil
	})
}

// subtractShifts subtracts the shifts from the tile's values, if there are both.
func (t *tile[T]) subtractShifts(values []T, shifts []float64) {
	if values == nil || shifts == nil {
		return
	}
	for i, own := range shifts[t.i0:t.i1] {
		row := values[i*(t.j1-t.j0):]
		for j, other := range shifts[t.j0:t.j1] {
			row[j] = T(float64(row[j]) - (own + other))
		}
	}
}

// addProducts adds to sum the products with b of the tile and of its mirror image. Only the terms of
// one tile are summed in T, in scratch, so the error does not grow with the order of the kernel.
func (t *tile[T]) addProducts(sum backend.Mat[float64], scratch, values, b backend.Mat[T]) {
	height, width := values.Rows, b.Cols
	own, mirrored := scratch.Slice(0, height, 0, width), scratch.Slice(height, height+values.Cols, 0, width)
	clear(mirrored.Data)
	for lo := 0; lo < height; lo += stripRows {
		hi := min(height, lo+stripRows)
		strip := values.Slice(lo, hi, 0, values.Cols)
		backend.Gemm(false, false, 1, strip, b.Slice(t.j0, t.j1, 0, width), 0, own.Slice(lo, hi, 0, width))
		if t.i0 != t.j0 {
			backend.Gemm(true, false, 1, strip, b.Slice(t.i0+lo, t.i0+hi, 0, width), 1, mirrored)
		}
	}
	vec.Accumulate(sum.Data[t.i0*width:], own.Data)
	vec.Accumulate(sum.Data[t.j0*width:], mirrored.Data)
}
