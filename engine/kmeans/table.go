package kmeans

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// tableComparer finds all distances of a chunk at once, which for few, short centres costs less than any bound.
type tableComparer[T matrix.Float] struct {
	centers, chunk, squares backend.Mat[T]
	block                   matrix.Matrix[T]
	filler                  linalg.DistanceTable[T]
	scratch                 [1]T
}

func (t *targets[T]) tableComparer(block matrix.Matrix[T]) comparer {
	rows, _ := block.Dims()
	filler := t.forTable()
	return &tableComparer[T]{centers: t.centers, block: block, filler: filler, squares: backend.NewMat[T](min(rows, chunkSize(block)), filler.Width)}
}

func (c *tableComparer[T]) begin(lo, hi int) {
	c.chunk = denseRows(c.block, lo, hi)
	c.filler.Fill(linalg.SquaredEuclidean, c.squares, c.chunk)
}

func (c *tableComparer[T]) distance(row, center int) float64 {
	low, high := vec.SafeSquares[T]()
	if squared := c.squares.Data[row*c.squares.Stride+center]; squared >= low && squared <= high {
		return math.Sqrt(float64(squared))
	}
	return between(c.chunk.Row(row), c.centers.Row(center), c.scratch[:])
}

// nearest gives each row of the chunk its nearest centre, or the first of several, and its distance.
func (c *tableComparer[T]) nearest(labels []int32, distances []float64) {
	low, high := vec.SafeSquares[T]()
	for row := range labels {
		label, least := firstLeast(c.squares.Data[row*c.squares.Stride:][:c.centers.Rows])
		labels[row], distances[row] = int32(label), math.Sqrt(float64(least))
		if least >= low && least <= high {
			continue
		}
		for center := range c.centers.Rows {
			if distance := c.distance(row, center); center == 0 || distance < distances[row] {
				labels[row], distances[row] = int32(center), distance
			}
		}
	}
}

// firstLeast compares squares by their bits, which have the same order and take no branch.
func firstLeast[T matrix.Float](squares []T) (at int, least T) {
	lowest := uint64(math.MaxUint64)
	for i, v := range squares {
		bits := math.Float64bits(float64(v))
		if bits < lowest {
			at = i
		}
		lowest = min(lowest, bits)
	}
	return at, T(math.Float64frombits(lowest))
}

// claims lists in dst the rows whose squared distance from a centre, in the given unit, is below their weight.
func (c *tableComparer[T]) claims(dst []claim, center, first int, weights []float64, unit float64) []claim {
	low, high := vec.SafeSquares[T]()
	claims, n, inverse := slices.Grow(dst[:0], len(weights))[:len(weights)], 0, 1/unit
	for row, weight := range weights {
		squared := c.squares.Data[row*c.squares.Stride+center]
		own := float64(squared) * inverse * inverse
		if squared < low || squared > high {
			distance := c.distance(row, center) / unit
			own = distance * distance
		}
		if claims[n] = (claim{first + row, own}); own < weight {
			n++
		}
	}
	return claims[:n]
}
