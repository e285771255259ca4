package pairwise_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

func Example() {
	ctx := context.Background()
	x, err := matrix.FromRows([][]float64{{1e9, 0}, {1e9 + 3, 4}, {1e9 + 1, 0}})
	if err != nil {
		log.Fatal(err)
	}
	distances, err := pairwise.Matrix(ctx, x, nil, pairwise.Euclidean)
	if err != nil {
		log.Fatal(err)
	}
	similarities, err := pairwise.Matrix(ctx, x, nil, pairwise.Kernel{Kind: pairwise.RBF, Gamma: 0.1})
	if err != nil {
		log.Fatal(err)
	}
	nearest, err := pairwise.Nearest(ctx, x, nil, 1, pairwise.Manhattan)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%g %.3f %v\n", distances.Row(0), similarities.Row(0), nearest)
	// Output: [0 5 1] [1.000 0.082 0.905] [[{2 1}] [{2 6}] [{0 1}]]
}

func ExampleIndex() {
	ctx := context.Background()
	rows, err := matrix.FromRows([][]float32{{1, 0}, {3, 4}, {0, 2}})
	if err != nil {
		log.Fatal(err)
	}
	index, err := pairwise.NewIndex(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	matches, err := index.Search(ctx, []float32{0, 1}, 2)
	if err != nil {
		log.Fatal(err)
	}
	for _, match := range matches {
		fmt.Printf("row %d: %.1f\n", match.Index, match.Similarity)
	}
	// Output:
	// row 2: 1.0
	// row 1: 0.8
}
