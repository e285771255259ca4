package pairwise

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/matrix"
)

// Measure is what to compute for each pair of rows: a [Metric] or a [Kernel].
type Measure interface {
	formula(cols int) (formula, error)
}

// Metric is a distance between two rows.
type Metric int

// The metrics.
const (
	Euclidean        Metric = iota // ‖x - y‖₂
	SquaredEuclidean               // ‖x - y‖₂²
	Cosine                         // 1 - x·y/(‖x‖‖y‖), from 0 to 2; a row of zeros is at 1 from every other row
	Manhattan                      // Σ|xᵢ - yᵢ|
	Chebyshev                      // max|xᵢ - yᵢ|
	Dot                            // -x·y, so that the largest inner product is the nearest; it may be negative, and is not 0 for equal rows
)

var metricNames = enum.New[Metric]("metric", "euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev", "dot")

func (m Metric) String() string { return metricNames.String(m) }

// MarshalText returns the metric's name.
func (m Metric) MarshalText() ([]byte, error) { return metricNames.Marshal(m) }

// UnmarshalText reads a metric's name.
func (m *Metric) UnmarshalText(text []byte) error { return metricNames.Unmarshal(m, text) }

func (m Metric) formula(int) (formula, error) {
	if err := metricNames.Check(m); err != nil {
		return formula{}, err
	}
	bases := [...]basis{Euclidean: squares, SquaredEuclidean: squares, Cosine: angle, Manhattan: absolutes, Chebyshev: largest, Dot: product}
	return formula{basis: bases[m], distance: true, root: m == Euclidean}, nil
}

// KernelKind is the form of a kernel.
type KernelKind int

// The kinds of kernel.
const (
	Linear           KernelKind = iota // x·y
	Polynomial                         // (γ x·y + c)^degree
	RBF                                // exp(-γ‖x - y‖₂²)
	Sigmoid                            // tanh(γ x·y + c)
	Laplacian                          // exp(-γ‖x - y‖₁)
	CosineSimilarity                   // x·y/(‖x‖‖y‖), from -1 to 1; 0 with a row of zeros
)

var kernelNames = enum.New[KernelKind]("kernel", "linear", "poly", "rbf", "sigmoid", "laplacian", "cosine")

func (k KernelKind) String() string { return kernelNames.String(k) }

// MarshalText returns the kind's name.
func (k KernelKind) MarshalText() ([]byte, error) { return kernelNames.Marshal(k) }

// UnmarshalText reads a kind's name.
func (k *KernelKind) UnmarshalText(text []byte) error { return kernelNames.Unmarshal(k, text) }

// Kernel is a similarity between two rows. The zero value is the linear kernel.
// Setting a parameter that the kind does not have is an error.
type Kernel struct {
	Kind   KernelKind `json:"kind"`
	Gamma  float64    `json:"gamma,omitempty"`  // γ; 0 means 1/columns
	Degree int        `json:"degree,omitempty"` // 0 means 3
	Coef0  *float64   `json:"coef0,omitempty"`  // c, such as new(0.5); nil means 1
}

// Resolve checks k, and returns it with the defaults for rows of cols columns filled in.
func (k Kernel) Resolve(cols int) (Kernel, error) {
	if err := kernelNames.Check(k.Kind); err != nil {
		return k, err
	}
	hasGamma, hasCoef0 := k.Kind != Linear && k.Kind != CosineSimilarity, k.Kind == Polynomial || k.Kind == Sigmoid
	lacks := func(field string) error {
		return fmt.Errorf("%w: the %s kernel has no %s", matrix.ErrConfig, k.Kind, field)
	}
	coef0 := *cmp.Or(k.Coef0, new(1.0))
	switch {
	case k.Gamma != 0 && !hasGamma:
		return k, lacks("Gamma")
	case k.Degree != 0 && k.Kind != Polynomial:
		return k, lacks("Degree")
	case k.Coef0 != nil && !hasCoef0:
		return k, lacks("Coef0")
	case !(k.Gamma >= 0 && k.Gamma <= math.MaxFloat64):
		return k, fmt.Errorf("%w: Gamma is %g, want a positive number", matrix.ErrConfig, k.Gamma)
	case k.Degree < 0:
		return k, fmt.Errorf("%w: Degree is %d, want 1 or more", matrix.ErrConfig, k.Degree)
	case math.IsNaN(coef0 * 0):
		return k, fmt.Errorf("%w: Coef0 is %g, want a finite number", matrix.ErrConfig, coef0)
	}
	if hasGamma {
		k.Gamma = cmp.Or(k.Gamma, 1/float64(max(cols, 1)))
	}
	if hasCoef0 {
		k.Coef0 = &coef0
	}
	if k.Kind == Polynomial {
		k.Degree = cmp.Or(k.Degree, 3)
	}
	return k, nil
}

func (k Kernel) formula(cols int) (formula, error) {
	k, err := k.Resolve(cols)
	if err != nil {
		return formula{}, err
	}
	bases := [...]basis{Linear: product, Polynomial: product, RBF: squares, Sigmoid: product, Laplacian: absolutes, CosineSimilarity: angle}
	return formula{basis: bases[k.Kind], kernel: k}, nil
}
