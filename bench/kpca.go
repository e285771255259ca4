package main

import (
	"fmt"

	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// kernelPCA takes the rbf kernel, or for a gamma of 0 the linear one.
func (p pairs) kernelPCA(name string, k, landmarks int, gamma float64, against peer) row {
	kernel := pairwise.Kernel{Gamma: gamma}
	if gamma > 0 {
		kernel.Kind = pairwise.RBF
	}
	what := fmt.Sprintf("Kernel PCA, %s, k=%d", kernel.Kind, k)
	if landmarks > 0 {
		what += fmt.Sprintf(", %d landmarks", landmarks)
	}
	r := p.row(name, what, []peer{against}, map[string]any{"gamma": gamma, "landmarks": landmarks})
	config := kpca.Config{Components: k, Landmarks: landmarks, Kernel: kernel}
	r.K, r.Error, r.Run = k, relativeError, inPrecision(p.single, fitKernelPCA[float32](p, config), fitKernelPCA[float64](p, config))
	if r.Tolerance = 1e-9; p.single {
		r.Tolerance = 1e-4
	}
	return r
}

func fitKernelPCA[T matrix.Float](p pairs, config kpca.Config) func(*trial) []float64 {
	return func(t *trial) []float64 {
		x, _ := loadPairs[T](t, p)
		return timed(t, func() (*kpca.Model[T], error) {
			model, _, err := kpca.FitTransform(t.ctx, x, config)
			return model, err
		}).Eigenvalues()
	}
}

func init() {
	const gamma = 1.0 / 784 // for pixels from 0 to 1
	arpack := func(must, goal float64) peer {
		return peer{Name: "scikit-learn ARPACK", Func: "kpca.arpack", Must: must, Goal: goal}
	}
	nystroem := peer{Name: "scikit-learn Nystroem and PCA", Func: "kpca.nystroem", Must: 1}
	add(
		pairs{input: "fashion.npy", rows: 10_000, divisor: 255}.kernelPCA("kpca/fashion", 10, 0, gamma, arpack(2, 3)),
		pairs{input: "vectors.npy", rows: 100_000}.kernelPCA("sweep/kpca/landmarks", 10, 1000, 5, nystroem),
		pairs{input: "vectors.npy", rows: 5003, single: true}.kernelPCA("sweep/kpca/vectors-float32", 30, 0, 5, arpack(1, 0)),
		pairs{input: "foldoc.npz", rows: 4000}.kernelPCA("sweep/kpca/foldoc", 5, 0, 1, arpack(1, 0)),
		pairs{input: "wide.npy", rows: 301, cols: 20_000}.kernelPCA("sweep/kpca/linear-wide", 10, 0, 0, arpack(1, 0)),
		pairs{input: "very-sparse.npz", rows: 2001}.kernelPCA("sweep/kpca/very-sparse", 5, 0, 0, arpack(1, 0)),
		pairs{input: "digits.npy", rows: 1797}.kernelPCA("sweep/kpca/300", 300, 0, 1e-3, peer{Func: "kpca.dense", Must: 1}),
		pairs{input: "digits.npy", rows: 1797}.kernelPCA("sweep/kpca/digits", 2, 0, 1e-3, arpack(2, 10)),
		pairs{input: "linux-doc.npz", rows: 577, single: true}.kernelPCA("sweep/kpca/linux-doc", 15, 0, 1, arpack(1, 0)),
		pairs{input: "iris.npy", rows: 150}.kernelPCA("sweep/kpca/iris", 2, 0, 0.25, arpack(2, 10)),
	)
}
