package plan

// MemoryFor returns the bytes that a step may take.
func (p Problem) MemoryFor(step Step) float64 {
	if step.Route == Lanczos || step.Route == Randomized {
		return p.IterativeMemory
	}
	return p.DirectMemory
}

// GramBytes returns the memory of the few matrices that a Gram matrix of that order brings with it.
func GramBytes(order int) float64 { return 5 * 8 * float64(order) * float64(order) }

// TriangleBytes returns what each thread holds to reduce rows of that width to a triangle.
func TriangleBytes(cols int) float64 { return 8 * 8 * float64(cols) * float64(cols) }

// Bytes returns about the most memory that a step takes, its result included.
// The data is not counted, nor the copies of it that a step makes if it is in memory.
func (p Problem) Bytes(step Step) float64 {
	short, cols, k := float64(p.short()), float64(p.Cols), float64(p.K)
	size, data := elementSize(step.Single), elementSize(p.Single)
	vectors := cols * k * data
	if size > data {
		vectors += cols * k * size // before they are rounded
	}
	switch step.Route {
	case Gram, RandomizedGram:
		if p.ByRows() {
			return GramBytes(p.Rows) + vectors
		}
		return GramBytes(p.Cols)
	case Cholesky, Refined:
		return 1.6 * GramBytes(p.Cols)
	case Staged, QR:
		if p.wide() {
			return 8 * short * (4*cols + 4*short)
		}
		return max(TriangleBytes(p.Cols), 1.6*GramBytes(p.Cols))
	case Randomized:
		sample := vectors + cols*productBytes + 2*size*short*(k+float64(p.Oversamples))
		if p.wide() || p.Left {
			sample += p.imageBytes(step)
		}
		return sample
	}
	block := BlockSize(p.short(), p.K, step.Single)
	basis := float64(BasisSize(p.K, block) + 3*block)
	if DenseEigen(p.short(), BasisSize(p.K, block)) {
		basis = 4 * short
	}
	return vectors + cols*productBytes + short*(size*basis+max(size, data)*k)
}

// imageBytes returns the memory of a randomized sample on the longer side.
func (p Problem) imageBytes(step Step) float64 {
	return elementSize(step.Single) * float64(p.long()) * float64(p.K+p.Oversamples)
}

// HoldsImage reports whether a randomized step has room for its sample on the longer
// side. Tall data needs that only if its spectrum is too wide to be squared.
func (p Problem) HoldsImage(step Step) bool {
	return p.wide() || p.Left || p.Bytes(step)+p.imageBytes(step) <= p.IterativeMemory
}

// productBytes is what each column takes for its statistics and for the sums of a product.
const productBytes = 400

func elementSize(single bool) float64 {
	if single {
		return 4
	}
	return 8
}

// LeastBytes returns the least memory in which some step of p can be tried.
func (p Problem) LeastBytes() float64 {
	steps := p.candidates()
	least := p.Bytes(steps[0])
	for _, step := range steps {
		if step.Route == Lanczos || step.Route == Randomized {
			least = min(least, p.Bytes(step))
		}
	}
	return least
}
