package nmf

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/nnls"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is a fitted H. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	summary summary
	// basis is Hᵀ/summary.Scale, whose largest entry is near 1, so that no square of
	// it overflows. The fields below it are for weights in the matching unit.
	basis   *matrix.Dense[T]
	penalty penalty
	sums    []float64              // for the Kullback-Leibler loss on all cells: of the columns of basis
	gram    backend.Mat[float64]   // for the Frobenius loss on all cells, with the ridge
	descent *nnls.Descent[float64] // with gram and few components
	product *linear.Map[T]         // whose inverse is W·H
	scratch sync.Pool              // of *rowScratch[T]

	pattern *matrix.Dense[T] // see fitPattern
	ratings *Ratings[T]
}

// summary is the part of a model that its file keeps as JSON.
type summary struct {
	Samples    int     `json:"n_samples"`
	Solver     Solver  `json:"solver"`
	Loss       Loss    `json:"loss"`
	Missing    Missing `json:"missing"`
	Iterations int     `json:"n_iter"`
	HitLimit   bool    `json:"hit_limit"`
	Error      float64 `json:"reconstruction_err"`
	Scale      float64 `json:"scale"`
	// With missing cells: the least and the largest observed value, and the share of cells that are observed.
	Range   []float64 `json:"range,omitempty"`
	Density float64   `json:"density,omitempty"`
}

// newModel returns the model of Hᵀ, which it keeps, with a penalty on the rows of W.
func newModel[T matrix.Float](ctx context.Context, h *matrix.Dense[T], p penalty, s summary) (*Model[T], error) {
	s.Scale = 1
	if largest := float64(vec.MaxAbs(linalg.Raw(h).Data)); largest > 0 {
		s.Scale = math.Ldexp(1, math.Ilogb(largest))
	}
	multiplyBy(linalg.Raw(h).Data, 1/s.Scale)
	m := &Model[T]{summary: s, basis: h, penalty: p}
	multiplyBy(p.linear, 1/s.Scale)
	multiplyBy(p.ridge, 1/s.Scale/s.Scale)
	return m, m.prepare(ctx)
}

// prepare works out what all rows share.
func (m *Model[T]) prepare(ctx context.Context) (err error) {
	m.prepareInverse()
	m.scratch.New = func() any { return new(rowScratch[T]) }
	switch {
	case m.summary.Missing != NoneMissing:
	case m.summary.Loss == KullbackLeibler:
		m.sums = columnSums(linalg.Raw(m.basis))
	case m.summary.Loss == Frobenius:
		if err := matrix.CheckSize[float64](m.basis.Cols(), m.basis.Cols()); err != nil {
			return err
		}
		m.gram, err = gramOf(ctx, linalg.Raw(linalg.As[float64](m.basis)))
		for t, ridge := range m.penalty.ridge {
			m.gram.Row(t)[t] += ridge
		}
		if k := m.basis.Cols(); k <= mostSwept {
			m.descent = nnls.NewDescent[float64](k)
			m.descent.Set(m.gram, m.penalty.linear, make([]float64, k))
		}
	}
	return err
}

func (m *Model[T]) prepareInverse() {
	m.product = linear.New(m.basis, nil, slices.Repeat([]float64{1 / m.summary.Scale}, m.basis.Cols()))
}

// rescale turns the model of some data into that of scale times the data.
func (m *Model[T]) rescale(scale float64) {
	beta := m.summary.Loss.beta()
	m.summary.Scale *= math.Sqrt(scale)
	m.prepareInverse()
	m.summary.Error = min(m.summary.Error*math.Pow(scale, beta/2), math.MaxFloat64)
	for t := range m.penalty.ridge {
		m.penalty.linear[t] *= math.Pow(scale, beta-1)
		if m.penalty.ridge[t] > 0 {
			m.penalty.ridge[t] = min(m.penalty.ridge[t]*math.Pow(scale, beta-2), math.MaxFloat64)
		}
	}
}

// Dims returns the numbers of input columns and of components.
func (m *Model[T]) Dims() (in, out int) { return m.basis.Dims() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.summary.Samples }

// Components returns a copy of H, which is k × d.
func (m *Model[T]) Components() *matrix.Dense[T] {
	h := m.basis.Transpose()
	multiplyBy(linalg.Raw(h).Data, m.summary.Scale)
	return h
}

// ReconstructionError returns √(2·loss) over the observed cells of the training
// data, without the penalties. For the Frobenius loss that is ‖X - WH‖.
func (m *Model[T]) ReconstructionError() float64 { return m.summary.Error }

// Iterations returns how many times the fit updated both factors.
func (m *Model[T]) Iterations() int { return m.summary.Iterations }

// HitLimit reports whether the fit stopped at MaxIterations while it was still
// improving. The model is usable, but more iterations would lower its error.
func (m *Model[T]) HitLimit() bool { return m.summary.HitLimit }

// Solver returns the solver that made the fit.
func (m *Model[T]) Solver() Solver { return m.summary.Solver }

// Loss returns the loss that the fit and Transform minimise.
func (m *Model[T]) Loss() Loss { return m.summary.Loss }

// Missing returns which cells the fit and Transform leave out.
func (m *Model[T]) Missing() Missing { return m.summary.Missing }

const kind = "nmf"

// Kind returns "nmf", the model's name in its file.
func (m *Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.summary)
	archive.PutDense(e, "basis", m.basis)
	archive.PutVector(e, "linear_penalty", m.penalty.linear)
	archive.PutVector(e, "ridge_penalty", m.penalty.ridge)
	if m.pattern != nil {
		archive.PutDense(e, "pattern", m.pattern)
	}
	if m.ratings != nil {
		m.ratings.encode(e)
	}
}

// Decode reads a model that was saved in either precision.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	m := new(Model[T])
	d.Expect(kind)
	d.Settings(&m.summary)
	m.basis = archive.Dense[T](d, "basis", archive.Any, archive.Any)
	in, k := m.basis.Dims()
	m.penalty = penalty{archive.Vector[float64](d, "linear_penalty", k), archive.Vector[float64](d, "ridge_penalty", k)}
	d.Check(in > 0 && k > 0, "the basis is %d×%d", in, k)
	d.Check(m.summary.Scale > 0, "the scale is %g", m.summary.Scale)
	d.Check(!hasNegative(linalg.Raw(m.basis).Data) && !hasNegative(m.penalty.ridge), "the basis or the ridge penalty has a negative value")
	if r := m.summary.Range; r != nil {
		d.Check(len(r) == 2 && r[0] <= r[1], "the range is %v", r)
	}
	if d.Has("pattern") {
		m.pattern = archive.Dense[T](d, "pattern", in, archive.Any)
		d.Check(m.pattern.Cols() > 0 && m.summary.Missing != NoneMissing, "the pattern is empty, or no cell is missing")
	}
	if d.Has("row_weights") {
		m.ratings = decodeRatings(d, m)
	}
	if d.Err() == nil {
		d.Fail(m.prepare(context.Background()))
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

func hasNegative[T matrix.Float](x []T) bool {
	return slices.ContainsFunc(x, func(v T) bool { return v < 0 })
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model from a file.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
