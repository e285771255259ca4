package lanczos_test

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// The second eigenvector of a graph's Laplacian tells apart two triangles that one edge joins.
func ExampleEigen_laplacian() {
	ctx, n := context.Background(), 6
	from, to := []int{0, 0, 1, 2, 3, 3, 4}, []int{1, 2, 2, 3, 4, 5, 5}
	edges, _ := sparse.FromTriplets(n, n, from, to, slices.Repeat([]float64{1}, len(from)))
	reversed, _ := edges.Transpose(ctx)
	w, _ := sparse.Add(ctx, 1, edges, 1, reversed)

	degrees := make([]float64, n)
	w.DoNonZero(func(i, _ int, weight float64) { degrees[i] += weight })
	laplacian, _ := sparse.Add(ctx, 1, sparse.Diagonal(degrees), -1, w)

	pairs, err := lanczos.Eigen(ctx, laplacian, 2, lanczos.Config{Which: lanczos.Smallest})
	if err != nil {
		fmt.Println(err)
		return
	}
	side := pairs.Vectors.Col(1)
	for i := range side {
		fmt.Print(side[i]*side[0] > 0, " ")
	}
	// Output: true true true false false false
}

// secondDifference is the matrix with 2 on its diagonal and -1 next to it.
type secondDifference int

func (n secondDifference) Dims() (rows, cols int) { return int(n), int(n) }

func (n secondDifference) Mul(_ context.Context, dst, b *matrix.Dense[float64]) error {
	for i := range int(n) {
		floats.ScaleTo(dst.Row(i), 2, b.Row(i))
		if i > 0 {
			floats.Sub(dst.Row(i), b.Row(i-1))
		}
		if i+1 < int(n) {
			floats.Sub(dst.Row(i), b.Row(i+1))
		}
	}
	return nil
}

func ExampleEigenNear() {
	const n, shift = 1000, 1.5
	band := func(length int, v float64) []float64 { return slices.Repeat([]float64{v}, length) }
	shifted := mat.NewTridiag(n, band(n-1, -1), band(n, 2-shift), band(n-1, -1))
	solve := func(_ context.Context, dst, b *matrix.Dense[float64]) error {
		return shifted.SolveTo(dst.Gonum(), false, b)
	}
	pairs, err := lanczos.EigenNear(context.Background(), secondDifference(n), 3, shift, solve, lanczos.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.4f\n", pairs.Values)
	// Output: [1.5001 1.4940 1.5061]
}
