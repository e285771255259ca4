package backend

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	maxPacked = 1 << 22 // elements of which an Affine keeps a second copy
	// hugePageVectors is the least that a task writes, or two would wait on one page fault.
	hugePageVectors = 1 << 16
	libraryRows     = 384 // rows that repay packing the weights again
)

// Affine is the map of rows x ↦ (x - shift)·W + bias, laid out for many uses.
// It is immutable.
type Affine[T Float] struct {
	in, out     int
	weights     Mat[T]
	transposed  bool
	shift, bias []T
	packed      panels[T] // empty where Gemm is better
}

// NewAffine returns the map whose W is weights, or their transpose. It keeps its
// arguments. shift and bias may be empty.
func NewAffine[T Float](shift []T, weights Mat[T], transposed bool, bias []T) *Affine[T] {
	f := &Affine[T]{weights: weights, transposed: transposed}
	f.in, f.out = weights.dims(transposed)
	if len(shift) > 0 {
		f.shift = shift
	}
	if len(bias) > 0 {
		f.bias = make([]T, simd.Padded[T](f.out))
		copy(f.bias, bias)
	}
	if size := f.in * simd.Padded[T](f.out); size <= maxPacked && f.in <= longestSum[T]() && !UsesLibrary[T](false, f.in, f.out) {
		f.packed = pack(memory.Make[T](size), weights, transposed)
	}
	return f
}

// Apply maps the rows of x into dst on the context's threads. It calls done, unless
// that is nil, on each range of rows while they are still in cache.
func (f *Affine[T]) Apply(ctx context.Context, dst, x Mat[T], done func(lo, hi int) error) error {
	product := func(a, b Mat[T], beta T, c Mat[T]) error {
		if x.Rows <= fewRows { // too few to share out, unlike the columns
			return Multiply(ctx, false, f.transposed, 1, a, b, beta, c)
		}
		return serialProduct(ctx, false, f.transposed, 1, a, b, beta, c)
	}
	return parallel.Ranges(ctx, x.Rows, f.taskRows(ctx, x.Rows), func(_, lo, hi int) error {
		z, rows := dst.Slice(lo, hi, 0, f.out), x.Slice(lo, hi, 0, f.in)
		if f.packed.data != nil {
			f.packed.multiply(z, &leftOperand[T]{Mat: rows, alpha: 1, shift: f.shift, copied: f.shift != nil}, Mat[T]{Data: f.bias})
		} else if err := f.byProduct(z, rows, product); err != nil {
			return err
		}
		if done == nil {
			return nil
		}
		return done(lo, hi)
	})
}

func (f *Affine[T]) taskRows(ctx context.Context, rows int) int {
	lanes, share := simd.Lanes[T](), rows/parallel.Workers(ctx)+1
	if f.packed.data == nil {
		return max(fewRows, min(share, libraryRows), parallel.Grain(f.in*f.out/lanes))
	}
	grain := parallel.Grain((f.in*f.out/2 + 4*(f.in+f.out)) / lanes)
	if onPage := hugePageVectors * lanes / max(f.in, f.out); rows > 2*onPage || len(f.packed.data) > distantB {
		grain = max(grain, min(share, max(libraryRows, onPage)))
	}
	return (grain/simd.TileHeight + 1) * simd.TileHeight
}

func (f *Affine[T]) byProduct(z, x Mat[T], product func(a, b Mat[T], beta T, c Mat[T]) error) error {
	step := f.in
	var centred Mat[T]
	if f.shift != nil {
		step = min(f.in, panelDepth)
		data, loan := borrow[T](x.Rows * simd.Padded[T](step))
		defer scratchPool.Put(loan)
		centred = Mat[T]{x.Rows, step, simd.Padded[T](step), data}
	}
	err := sumByHalves(0, f.in, 0, z, func(lo, hi int, beta T, sum Mat[T]) (err error) {
		for k := lo; k < hi && err == nil; k, beta = k+step, 1 {
			end := min(hi, k+step)
			left := x.Slice(0, x.Rows, k, end)
			if f.shift != nil {
				simd.SubtractRows(centred.from(0, 0), left.from(0, 0), x.Rows, f.shift[k:end])
				left = centred.Slice(0, x.Rows, 0, end-k)
			}
			err = product(left, f.weights.part(f.transposed, k, end, 0, f.out), beta, sum)
		}
		return err
	})
	for i := 0; i < z.Rows && f.bias != nil; i++ {
		vec.Axpy(z.Row(i), 1, f.bias[:f.out])
	}
	return err
}
