package main

import (
	bowman "github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/sparse"
)

func init() {
	for _, input := range [][2]string{{"wordnet", "WordNet's tf-idf"}, {"grid", "a grid's Laplacian"}, {"very-sparse", "a very sparse matrix"}} {
		add(row{
			Name: "sparse/product/" + input[0], Job: "Sparse XᵀX of " + input[1],
			Input: input[0] + ".npz", Run: sparseProduct, Tolerance: 1e-12,
			Peers: []peer{
				{Name: "scipy", Func: "products.gram", Must: 2, Goal: 4},
				{Name: "james-bowman/sparse", Run: bowmanProduct, Must: 2, Goal: 4},
			},
		})
	}
}

func withTranspose(t *trial) (transposed, x *sparse.CSR[float64]) {
	x = load[float64](t).(*sparse.CSR[float64])
	return must(x.Transpose(t.ctx)), x
}

func sparseProduct(t *trial) []float64 {
	a, b := withTranspose(t)
	return rowSquares(timed(t, func() (*sparse.CSR[float64], error) { return sparse.Mul(t.ctx, a, b) }), a.Rows())
}

func bowmanProduct(t *trial) []float64 {
	transposed, x := withTranspose(t)
	a, b := transposed.Bowman(), x.Bowman()
	return rowSquares(timed(t, func() (*bowman.CSR, error) {
		var product bowman.CSR
		product.Mul(a, b)
		return &product, nil
	}), transposed.Rows())
}

// rowSquares adds up the squares in each row.
func rowSquares(m mat.NonZeroDoer, rows int) []float64 {
	sums := make([]float64, rows)
	m.DoNonZero(func(i, _ int, v float64) { sums[i] += v * v })
	return sums
}
