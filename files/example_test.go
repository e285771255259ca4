package files_test

import (
	"context"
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
