// Walkthroughs runs the classic jobs of dimensionality reduction from start to
// finish, prints their values and draws their figures. Each is one function.
//
//	go run ./examples/walkthroughs            # all of them
//	go run ./examples/walkthroughs wine-pca   # one
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/lowrank-go/lowrank/chart"
)

type walkthrough struct {
	name string
	run  func(context.Context, report)
}

var walkthroughs = []walkthrough{
	{"six-points", sixPoints},
	{"wine-pca", winePCA},
	{"wine-covariance", wineCovariance},
	{"iris-correlation", irisCorrelation},
	{"wine-lda", wineLDA},
	{"wine-scatter-matrices", wineScatterMatrices},
	{"circles", circles},
	{"cancer-selection", cancerSelection},
	{"cancer-extraction", cancerExtraction},
	{"sparse-svd", sparseSVD},
	{"word-vectors", wordVectors},
	{"distances", distances},
	{"projection", projection},
	{"text-projection", textProjection},
	{"embeddings", embeddings},
	{"digits", digits},
	{"ratings", ratings},
	{"topics", topics},
	{"recommending", recommending},
	{"pipelines", pipelines},
	{"penguins", penguins},
}

func main() {
	r := report{out: os.Stdout}
	flag.StringVar(&r.folder, "out", "out/figures", "folder for the figures")
	flag.StringVar(&r.format, "format", chart.PNG.String(), "png, svg or pdf")
	flag.IntVar(&r.page.DPI, "dpi", 200, "pixels to the inch")
	flag.Parse()
	log.SetFlags(0)

	var names []string
	for _, w := range walkthroughs {
		names = append(names, w.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("unknown walkthrough %q, want one of %q", name, names)
		}
	}
	check(os.MkdirAll(r.folder, 0o755))
	for _, w := range walkthroughs {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), w.name) {
			fmt.Printf("\n# %s\n", w.name)
			w.run(context.Background(), r)
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[V any](v V, err error) V {
	check(err)
	return v
}
