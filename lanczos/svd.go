package lanczos

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Triplets is the result of [SVD]. The left vectors are A·Vectors / Values.
type Triplets[T matrix.Float] struct {
	Values  []float64        // descending
	Vectors *matrix.Dense[T] // the right singular vectors, cols × k, orthonormal
	// Residuals estimates ‖A·v - σ·u‖ / σ or ‖Aᵀ·u - σ·v‖ / σ, whichever is not
	// zero, as in [Eigenpairs].
	Residuals []float64
	Products  int // of AᵀA or AAᵀ with single vectors
}

// SVD returns the k largest singular values of A and their right vectors, for
// any k up to A's shorter side.
//
// It finds the leading eigenvectors of the Gram matrix on the shorter side, and
// takes the values from A itself. Where squaring would lose small values, it locks
// the large ones and starts again on the rest, so every value is right to the
// tolerance or to the rounding error of the largest.
//
// If A is a stream from matrix.AsOperator, memory does not grow with its rows.
func SVD[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	triplets, err := svd(ctx, a, k, config)
	return triplets, check.Named("lanczos", err)
}

func svd[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	rows, cols, err := check.Data(a, 1)
	if err != nil {
		return nil, err
	}
	if config, err = resolve[T](config, k, rows, cols); err != nil {
		return nil, err
	}
	plan, err := gram.NewPlan(ctx, a)
	if err != nil {
		return nil, err
	}
	p := &problem[T]{plan: plan, k: k, config: config}
	if err := p.tryShortcut(ctx); err != nil {
		return nil, err
	}
	if p.result.Vectors == nil {
		product, err := gram.Accurate(ctx, plan)
		if err != nil {
			return nil, err
		}
		if err := iterate(ctx, p, product, accurate); err != nil {
			return nil, err
		}
	}
	if err := p.extract(ctx); err != nil {
		return nil, err
	}
	return &p.result, nil
}

// problem is an SVD under way. Until extract, result.Vectors are on the shorter side.
type problem[T matrix.Float] struct {
	plan   *gram.Plan[T]
	k      int
	config Config
	result Triplets[T]
}

// tryShortcut iterates on a form of the Gram matrix that is faster but rounds
// more, if there is one. It leaves no vectors if that rounding proves too coarse.
func (p *problem[T]) tryShortcut(ctx context.Context) error {
	plan := p.plan
	switch {
	case plan.Sparse && !vec.Single[T]() && p.config.Tolerance >= 1e-4:
		product, err := gram.Sparse[float32](ctx, plan)
		if err != nil {
			return err
		}
		if plan.Offset > 0 {
			return iterate(ctx, p, product, coarse)
		}
		return iterate(ctx, p, product, narrowed)
	case plan.Sparse && plan.Offset > 0:
		product, err := gram.Sparse[T](ctx, plan)
		if err != nil {
			return err
		}
		return iterate(ctx, p, product, coarse)
	}
	// Narrow products wait on memory, so they count half as much again. A small
	// matrix takes one for each column, whatever k is.
	products := 6*p.k + 190
	if plan.Order() <= 2*products {
		products = max(products, plan.Order())
	}
	if gram.WorthForming[T](plan, products) && (!vec.Single[T]() || p.config.Tolerance >= 1e-4) {
		if err := iterateFormed[T](ctx, p); err != nil || p.result.Vectors != nil {
			return err
		}
	}
	if vec.Single[T]() && gram.WorthForming[float64](plan, products) {
		return iterateFormed[float64](ctx, p)
	}
	return nil
}

func iterateFormed[W, T matrix.Float](ctx context.Context, p *problem[T]) error {
	formed, err := gram.Form[W](ctx, p.plan)
	if err != nil {
		return err
	}
	return iterate(ctx, p, formed, coarse)
}

// narrowUpTo is the most values for which a sparse matrix gets blocks of half the
// usual width. So few take nearly as many steps either way.
const narrowUpTo = 16

// rounding is how a form of the Gram matrix rounds.
type rounding int

const (
	coarse   rounding = iota // as its largest entry, since it is formed, or centred after squaring
	narrowed                 // as two products in float32, of data in float64
	accurate                 // as two products in the data's precision
)

// iterate finds the Gram matrix's eigenvectors in precision W. Unless op is accurate,
// it keeps them only if op's rounding is inside the tolerance.
func iterate[W, T matrix.Float](ctx context.Context, p *problem[T], op gram.Product[W], rounds rounding) error {
	config := p.config
	if p.plan.Sparse && p.k <= narrowUpTo {
		config.BlockSize = cmp.Or(config.BlockSize, simd.Lanes[W]())
	} else if p.plan.Streamed() { // each product reads all of the rows again
		config.BlockSize = cmp.Or(config.BlockSize, simd.PanelWidth[W]())
	}
	s := newSearch(op, p.k, config)
	s.config.Squared, s.mended = rounds != coarse, true
	defer s.release()
	err := s.solve(ctx)
	op.Release()
	if p.result.Products += s.products; errors.Is(err, errDrowned) {
		return nil
	} else if err != nil {
		return err
	}
	if last := s.locked[p.k-1]; rounds != accurate && last.noise+2*linalg.Epsilon[W]()*p.plan.Offset > p.config.Tolerance*last.value {
		return nil
	}
	p.result.Residuals = s.residuals()
	p.result.Vectors, err = collect[T](ctx, s.basis, p.k)
	return err
}

// extract takes the triplets from the SVD of A restricted to the vectors found,
// which squares nothing and also mends any mixing among them.
func (p *problem[T]) extract(ctx context.Context) error {
	q := p.result.Vectors
	if p.plan.Wide {
		image, err := p.plan.Image(ctx, q)
		if err != nil {
			return err
		}
		memory.Release(linalg.Raw(q).Data)
		p.result.Vectors, p.result.Values, _, err = linalg.TallSVD(ctx, image, p.k)
		return err
	}
	_, pending, err := linalg.DeferredQR(ctx, q) // float32 may have made them
	if err != nil {
		return err
	}
	r, err := p.plan.ImageFactor(ctx, q)
	if err != nil {
		return err
	}
	_, values, rotation, err := linalg.SVD(ctx, linalg.Small(r, pending))
	if err != nil {
		return err
	}
	p.result.Values = values
	_, err = linalg.Rotate(ctx, q, linalg.Small(pending, rotation))
	return err
}
