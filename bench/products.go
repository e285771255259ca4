package main

import (
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

func init() {
	add(row{
		Name: "sweep/products/wordnet", Job: "WordNet's tf-idf times 37 vectors",
		Input: "wordnet.npz", K: 37, Run: multiplyBlock[float64], Tolerance: 1e-12,
		Peers: []peer{{Name: "scipy", Func: "products.multiply"}},
	})
}

func multiplyBlock[T matrix.Float](t *trial) []float64 {
	x := load[T](t)
	rows, cols := x.Dims()
	block := matrix.New[T](cols, t.K)
	for i := range linalg.Raw(block).Data {
		linalg.Raw(block).Data[i] = 1
	}
	product := timed(t, func() (*matrix.Dense[T], error) {
		product := matrix.New[T](rows, t.K)
		return product, x.Mul(t.ctx, product, block)
	})
	return firstRows(product, 100)
}
