package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

func (s *session) kpca() *cobra.Command {
	cmd := fitCommand(s, method[kpca.Config]{
		name: "kpca", short: "Kernel PCA, for structure that no straight axis shows",
		example: `  lowrank kpca rings.csv --label ring --kernel rbf --gamma 15 -k 2 --plot rings.png`,
		reads:   numbers, scatters: true, components: "components to keep (default 2)",
		declare: declareKPCA, prepare: prepareKPCA,
		fit32: fitKPCA[float32], fit64: fitKPCA[float64],
	})
	s.budget.declare(option.Under(cmd, option.General), "by computing the kernel matrix again in tiles")
	return cmd
}

var kernelNames = []string{"linear", "poly", "rbf", "sigmoid", "laplacian", "cosine"}

func declareKPCA(c *kpca.Config, f option.Set) {
	f.Choice("kernel", "the similarity of two rows", append(kernelNames, "precomputed"), func(name string) error {
		if c.Kernel.Kind, c.Precomputed = pairwise.Linear, name == "precomputed"; c.Precomputed {
			return nil
		}
		return c.Kernel.Kind.UnmarshalText([]byte(name))
	}).For("Kernel", "Kind")
	declareKernelParameters(&c.Kernel, f)
	f.Enum(&c.Solver, "solver", "the eigensolver", "auto", "lanczos", "full").For("Solver")
	f.Int(&c.Landmarks, 1, "landmarks", "approximate the kernel through this many random rows, for large inputs").For("Landmarks")
	f.Bool(&c.Inverse, "inverse", `also learn the map back that "lowrank inverse" needs`).For("Inverse")
	f.Float(&c.Alpha, option.Positive, "alpha", "the ridge penalty of that map (default 1)").For("Alpha")
}

func declareKernelParameters(k *pairwise.Kernel, f option.Set) {
	f.Float(&k.Gamma, option.Positive, "gamma", "the kernel's scale (default 1/columns)").For("Gamma")
	f.Int(&k.Degree, 1, "degree", "the power of the poly kernel (default 3)").For("Degree")
	f.Func("coef0", "the constant `X` of the poly and sigmoid kernels (default 1)", func(text string) error {
		c, err := option.Any.Parse(text)
		k.Coef0 = &c
		return err
	}).For("Coef0")
}

// checkKernel returns an error for a parameter that the kernel does not have.
func checkKernel(k pairwise.Kernel, f option.Set) error {
	poly, sigmoid := k.Kind == pairwise.Polynomial, k.Kind == pairwise.Sigmoid
	return cmp.Or(
		f.Only(k.Kind != pairwise.Linear && k.Kind != pairwise.CosineSimilarity, "is for --kernel rbf, poly, sigmoid or laplacian", "gamma"),
		f.Only(poly, "is for --kernel poly", "degree"),
		f.Only(poly || sigmoid, "is for --kernel poly or sigmoid", "coef0"))
}

func prepareKPCA(c *kpca.Config, s *session, shared *fitFlags) error {
	c.Seed = shared.seed
	f := s.flags(methodFlags)
	return s.usage(checkKernel(c.Kernel, f),
		f.Only(c.Inverse, "is for --inverse", "alpha"),
		f.Only(!c.Precomputed, "needs the rows, not --kernel precomputed", "standardize", "inverse", "landmarks"))
}

func fitKPCA[T matrix.Float](ctx context.Context, j *job[T], c *kpca.Config) error {
	rows, cols := j.x.Dims()
	c.Components = cmp.Or(j.k, min(2, rows, cmp.Or(c.Landmarks, rows)))
	if j.budget.given != 0 {
		need := kernelPCABytes(j.x, c)
		if err := j.budget.check(need, "a fit to "+describeShape(rows, cols), "lower -k, or use a few --landmarks"); err != nil {
			return err
		}
		c.Memory = max(1, j.budget.room()-need)
		if c.Landmarks == 0 && (c.Inverse || c.Solver == solver.Full) {
			c.Memory += denseBytes[float64](rows, rows) // which need has counted
		}
	}
	return j.fit(ctx, pipeline.UseFused(kpca.Fit[T], kpca.FitTransform[T], *c), c.Components)
}

// kernelPCABytes returns about the memory that a fit takes beside the kernel matrix that Config.Memory
// bounds. It counts in float64, in which a fit of float32 rows may have to be repeated.
func kernelPCABytes[T matrix.Float](x matrix.Source[T], c *kpca.Config) int64 {
	rows, cols := x.Dims()
	k, held := c.Components, heldBytes(x)
	need := leastRoom + held + 3*held*8/denseBytes[T](1, 1) + denseBytes[float64](rows, 6*k+224) // the rows, and the solver's vectors
	if c.Inverse {
		need += 3 * denseBytes[float64](rows, cols)
	}
	_, isDense := x.(*matrix.Dense[T])
	linear := c.Kernel.Kind == pairwise.Linear && !c.Precomputed
	if linear {
		need += pca.StreamMemory[T](rows, cols, pca.Config{Components: min(k, rows, cols)})
	}
	switch {
	case c.Landmarks != 0:
		need += 10*denseBytes[float64](c.Landmarks, c.Landmarks) + 3*min(8*mib, denseBytes[float64](rows, c.Landmarks))
	case linear && (isDense || cols <= rows) && !c.Inverse: // plain PCA
	case c.Inverse || c.Solver == solver.Full || plan.DenseEigenOfStored(rows, k, 0): // the dense solver
		need += 4 * denseBytes[float64](rows, rows)
	}
	return need
}

func (v *view[T]) showKPCA(m *kpca.Model[T]) {
	v.title, v.solver, v.prefix = "Kernel PCA", m.Solver().String(), "kpc"
	v.details = func(r *report.Report) {
		r.Set("eigenvalues", m.Eigenvalues())
		r.Numbers("eigenvalue", m.Eigenvalues())
		kernel := m.Kernel()
		name := kernel.Kind.String()
		if m.Precomputed() {
			name = "precomputed"
		}
		r.Set("kernel", name)
		if kernel.Gamma != 0 {
			r.Set("gamma", kernel.Gamma)
			name += fmt.Sprintf(", gamma %.6g", kernel.Gamma)
		}
		r.Fact("kernel", "%s", name)
		if m.Landmarks() != 0 {
			r.Set("landmarks", m.Landmarks())
			r.Fact("landmarks", "%s", report.Count(m.Landmarks()))
		}
	}
	v.figure = v.scoresOnly("Component", nil)
}
