package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/engine/search"
)

func Example() {
	ctx := context.Background()
	index, err := search.Build(ctx, []search.Document{
		{ID: "clipper", Text: "A fast ship that sailed for tea", Fields: map[string][]string{"topic": {"history"}}},
		{ID: "ferry", Text: "A ship for cars", Fields: map[string][]string{"topic": {"travel"}}},
		{ID: "scone", Text: "A small cake for tea"},
	}, search.Config{Fields: []string{"topic"}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := index.Add(ctx, search.Document{ID: "galleon", Text: "A Spanish ship", Fields: map[string][]string{"topic": {"history"}}}); err != nil {
		log.Fatal(err)
	}
	result, err := index.Search(ctx, search.Query{Text: "big sailing ships", Where: map[string][]string{"topic": {"history"}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range result.Hits {
		fmt.Println(hit.ID)
	}
	fmt.Println("unknown:", result.Unknown)
	// Output:
	// clipper
	// galleon
	// unknown: [big]
}
