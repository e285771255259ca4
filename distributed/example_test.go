package distributed_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/distributed"
	"github.com/lowrank-go/lowrank/engine/lsa"
)

func Example() {
	// main has called flag.Parse and beam.Init.
	shards := distributed.Shards{Pattern: "testdata/*.txt"}
	model, err := distributed.FitLSA(context.Background(), shards, lsa.Config{Components: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Vectorizer().Samples(), "documents:", model.Vectorizer().Terms())
	// Output: 4 documents: [bread flour harbour oven sail ship]
}
