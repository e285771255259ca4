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

func ExampleIndex_SearchWhere() {
	ctx := context.Background()
	rows, _ := matrix.FromRows([][]float32{{1, 0}, {3, 1}})
	more, _ := matrix.FromRows([][]float32{{2, 2}})
	index, err := pairwise.NewIndexBy(ctx, rows, pairwise.Dot)
	if err != nil {
		log.Fatal(err)
	}
	if index, err = index.Add(ctx, more); err != nil {
		log.Fatal(err)
	}
	deleted := map[int]bool{1: true}
	fmt.Println(index.SearchWhere(ctx, []float32{1, 0}, 3, func(row int) bool { return !deleted[row] }))
	// Output: [{2 2} {0 1}] <nil>
}

func ExamplePairs() {
	rows, _ := matrix.FromRows([][]float32{{1, 0}, {0, 1}, {2, 0}, {3, 4}})
	err := pairwise.Pairs(context.Background(), rows, 0.8, func(i, j int, cosine float64) error {
		fmt.Printf("%d and %d: %.1f\n", i, j, cosine)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0 and 2: 1.0
	// 1 and 3: 0.8
}
