package plan

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
)

// This file holds the choices of LDA, kernel PCA, NMF and fits on a cluster.

// Whitening lists the routes by which LDA whitens rows × cols data of so many classes, cheapest
// first. Cholesky factors the covariance, and Gram the products of the rows less their class
// means. Shrinkage and priors are defined on the covariance, and so need it at any shape.
func Whitening(rows, cols, classes int, needsCovariance bool) (routes []Route) {
	if cols < rows || needsCovariance {
		routes = append(routes, Cholesky)
	}
	if rows-classes <= cols {
		return append(routes, Gram, Staged)
	}
	return append(routes, QR)
}

// KeepsCovariance reports whether LDA forms the covariance for its model even where no
// route needs it. At that width it takes 8 MiB.
func KeepsCovariance(cols int) bool { return cols <= 1024 }

// KernelSolver returns the solver for k eigenpairs of a kernel matrix of that order. A k of 0 means all.
func KernelSolver(asked solver.Solver, order, k int) solver.Solver {
	switch {
	case asked != solver.Auto:
		return asked
	case k == 0 || DenseEigenOfStored(order, k, 0):
		return solver.Full
	}
	return solver.Lanczos
}

// KernelTolerance returns the relative error in an eigenvalue above which kernel PCA goes on by a safer route.
func KernelTolerance(single bool) float64 {
	if single {
		return AutoTolerance
	}
	return 1e-6
}

// NMFInSingle reports whether NMF of float64 data with so many stored entries starts in float32.
// That is half as fast again, once an iteration takes long enough to repay the copy.
func NMFInSingle(entries, k int) bool { return float64(entries)*float64(k) >= 1<<23 }

// NMFRestarts reports whether a poor NMF may be tried from other starts, which then take milliseconds.
func NMFRestarts(rows, cols, k int) bool { return float64(rows)*float64(cols)*float64(k) < 1<<17 }

// TabulatesDistances reports whether k-means finds every distance of a dense row from so many
// centres, which then takes less time than coding the row for bounds on them.
func TabulatesDistances(centers, cols int) bool { return centers <= 32 && max(8, centers)*cols <= 1024 }

// ShardedDirectCols is the widest data that a cluster factors at once. Each pass over the shards
// reads all the data, so one pass beats an iteration for as long as its triangles are small: here 8 MiB.
const ShardedDirectCols = 1024

// Sharded is [Routes] for rows on a cluster, where a merge holds fanIn triangles. Data of at most
// directCols columns is factored at once.
func Sharded(p Problem, directCols, fanIn int) []Step {
	qr := Step{Route: QR, Tolerance: DirectTolerance(false)}
	if p.Solver == solver.Full || p.Solver == solver.Auto && p.Cols <= directCols {
		return []Step{qr}
	}
	steps := []Step{{Route: Lanczos, Tolerance: cmp.Or(p.Tolerance, FullTolerance(false))}}
	if p.Solver == solver.Auto {
		steps[0].Tolerance = cmp.Or(p.Tolerance, AutoTolerance)
	}
	if tolerance := steps[0].Tolerance; tolerance >= singleTolerance { // float32 halves what is sent
		steps = slices.Insert(steps, 0, Step{Lanczos, true, tolerance})
	}
	if float64(fanIn)*TriangleBytes(p.Cols) <= p.DirectMemory {
		steps = append(steps, qr)
	}
	return steps
}
