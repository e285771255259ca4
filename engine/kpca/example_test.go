package kpca_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/pairwise"
)

// The first component of the rbf kernel tells two rings apart.
func Example() {
	ctx := context.Background()
	rings, err := datasets.Circles[float64](datasets.CirclesConfig{Samples: 1000, Factor: 0.2, Noise: 0.1, Seed: 123})
	if err != nil {
		log.Fatal(err)
	}
	model, scores, err := kpca.FitTransform(ctx, rings.X, kpca.Config{
		Components: 2,
		Kernel:     pairwise.Kernel{Kind: pairwise.RBF, Gamma: 15},
	})
	if err != nil {
		log.Fatal(err)
	}
	right := 0
	for i, score := range scores.Col(0) {
		if inner := score > -0.2; inner == (rings.Labels[i] == 1) {
			right++
		}
	}
	fmt.Printf("eigenvalues %.2f, %d of 1000 on the right side\n", model.Eigenvalues(), right)
	// Output: eigenvalues [106.96 92.37], 1000 of 1000 on the right side
}
