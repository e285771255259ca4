package tfidf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/engine/tfidf"
)

func Example() {
	corpus := []string{"the cat sat", "the cat ate the fish", "dogs bark"}
	model, x, err := tfidf.FitTransform[float64](context.Background(), corpus, tfidf.Config{})
	if err != nil {
		log.Fatal(err)
	}
	columns, weights := x.Row(1)
	for e, column := range columns {
		fmt.Printf("%s %.10f\n", model.Term(int(column)), weights[e])
	}
	// Output:
	// ate 0.4521233083
	// cat 0.3438514296
	// fish 0.4521233083
	// the 0.6877028592
}
