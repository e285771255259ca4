package lsa_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/engine/lsa"
)

// A search finds "boat ocean" for "ship", although they share no word.
func Example() {
	corpus := []string{"ship ocean voyage", "boat ocean", "ship voyage harbour", "oak tree wood", "pine tree", "wood pine forest"}
	model, err := lsa.Fit(context.Background(), corpus, lsa.Config{Components: 2})
	if err != nil {
		log.Fatal(err)
	}
	hits, err := model.Search("ship", 3)
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Printf("%.2f %s\n", hit.Score, corpus[hit.Index])
	}
	// Unordered output:
	// 1.00 ship ocean voyage
	// 1.00 ship voyage harbour
	// 1.00 boat ocean
}
