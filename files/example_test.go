package files_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/lowrank-go/lowrank/files"
)

func Example() {
	ctx := context.Background()
	saved := "Harvest 2024\n\nid;alcohol;ash;class\nw1;14,23;2,43;red\nw2;13,2;2,14;white\n"
	table, err := files.Load[float64](ctx, "-", files.Options{Stdin: strings.NewReader(saved), Label: "class"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.X.Dims())
	if err := files.WriteMatrix(ctx, os.Stdout, "wine.csv", table.X, table.Names); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 2
	// id,alcohol,ash,class
	// w1,14.23,2.43,red
	// w2,13.2,2.14,white
}

func ExampleReadTexts() {
	ctx := context.Background()
	saved := `{"key": "n1", "text": "A sailing ship"}` + "\n" + `{"key": "n2", "text": "Warm bread"}`
	in, err := files.Open(ctx, "-", files.Options{Stdin: strings.NewReader(saved), ID: "key"})
	if err != nil {
		log.Fatal(err)
	}
	corpus, err := files.ReadTexts(ctx, in)
	if err := errors.Join(err, in.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %q\n", corpus.IDs, corpus.Texts)
	// Output: ["n1" "n2"] ["A sailing ship" "Warm bread"]
}
