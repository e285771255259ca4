package text_test

import (
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/text"
)

func Example() {
	analyzer, err := text.NewAnalyzer(text.Config{NGrams: [2]int{1, 2}, StopWords: text.EnglishStopWords()})
	if err != nil {
		log.Fatal(err)
	}
	terms, err := analyzer.Terms("The Café by the harbour")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", terms)
	// Output: ["café" "harbour" "café harbour"]
}
