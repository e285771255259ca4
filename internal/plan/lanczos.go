package plan

// lineWidth returns the elements in a cache line. A sparse product serves a block of
// that width for the memory traffic of one vector.
func lineWidth(single bool) int { return int(64 / elementSize(single)) }

// BlockSize returns the width of a Lanczos block for k values of an operator of that
// order: a cache line, or half of one for an operator that stays in cache, whose
// products cost by the column. Below that range there is no iteration.
func BlockSize(order, k int, single bool) int {
	if half := lineWidth(single) / 2; 56*half < order && order <= 256*half && k <= 48 {
		return half
	}
	return lineWidth(single)
}

// BlockSize is the function of that name for the Gram operator of p.
func (p Problem) BlockSize(step Step) int {
	switch {
	case p.Sparse && p.K <= 16: // so few values take nearly as many steps with a narrower block
		return lineWidth(step.Single) / 2
	case p.Storage == Streamed: // each product reads all of the rows again
		return lineWidth(step.Single)
	}
	return BlockSize(p.short(), p.K, step.Single)
}

// BasisSize returns how many Lanczos vectors to keep between restarts.
func BasisSize(k, blockSize int) int { return max(5*k/2+4*blockSize, k+12*blockSize) }

// DenseEigen reports whether an operator is so little larger than the Lanczos basis
// that it costs less to decompose it as a dense matrix.
func DenseEigen(order, basisSize int) bool { return order <= 2*basisSize }

// DenseEigenOfStored is [DenseEigen] for a matrix whose entries take no products to
// find. A loose tolerance shortens the iteration, which then wins at any order.
func DenseEigenOfStored(order, k int, tolerance float64) bool {
	return tolerance < 1e-4 && order <= 430+5*k
}

// KeepsTranspose reports whether an iteration gathers from a transposed copy of a sparse matrix,
// in place of scattering into a sum for each worker. With short columns, adding up
// those sums is much of a product, and for many workers they take more memory than the copy.
func KeepsTranspose(entries, cols, workers int) bool {
	return workers > 1 && entries < cols*max(32, 4*workers)
}
