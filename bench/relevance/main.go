// Command relevance measures how well searches rank: on collections with judged queries,
// and on finding one known document. Run it from the root of the repository, and see
// ../README.md.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/engine/search"
)

// depth is the number of hits that are judged for each query.
const depth = 1000

func main() {
	log.SetFlags(0)
	folder := flag.String("collections", "", "a `folder` of folders, each with documents.jsonl and queries.jsonl")
	peers := flag.Bool("peers", false, "rank those collections with bleve and all-MiniLM-L6-v2 too")
	known := flag.Bool("known", false, "find GCIDE's entries by headword, and Go's functions by name")
	flag.Parse()
	if *folder == "" && !*known || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx := context.Background()
	if *folder != "" {
		fmt.Printf("Mean average precision of the first %d hits\n", depth)
		compare(ctx, judgedCollections(*folder), *peers, averagePrecision)
	}
	if *known {
		fmt.Println("Mean reciprocal rank among the first 10 hits")
		compare(ctx, []collection{headwords(), functions(ctx)}, false, reciprocalRank)
	}
}

// compare prints a Markdown table with a row for each collection and a column for each ranking.
func compare(ctx context.Context, collections []collection, withPeers bool, measure func(hits, relevant []string) float64) {
	names := []string{"hybrid", "terms", "lsa"}
	if withPeers {
		names = append(names, "bleve", "all-MiniLM-L6-v2")
	}
	fmt.Printf("\n| Collection | Documents | Queries | %s |\n|---|%s\n", strings.Join(names, " | "), strings.Repeat("--:|", 2+len(names)))
	means := make([]float64, len(names))
	for _, c := range collections {
		index := must(search.Build(ctx, c.documents, search.Config{}))
		runs := [][][]string{c.rank(ctx, index, search.Hybrid), c.rank(ctx, index, search.Terms), c.rank(ctx, index, search.LSA)}
		if withPeers {
			python := filepath.Join(strings.TrimSpace(string(output(ctx, "scripts/environment.sh", "search"))), "bin", "python")
			runs = append(runs, c.rankBy(ctx, "bin/bleve", "rank"), c.rankBy(ctx, python, "-m", "bench.peers.minilm"))
		}
		fmt.Printf("| %s | %d | %d |", c.name, len(c.documents), len(c.queries))
		for i, run := range runs {
			var score float64
			for j, q := range c.queries {
				score += measure(run[j], q.Relevant) / float64(len(c.queries))
			}
			means[i] += score / float64(len(collections))
			fmt.Printf(" %.3f |", score)
		}
		fmt.Println()
	}
	fmt.Print("| Mean | | |")
	for _, mean := range means {
		fmt.Printf(" %.3f |", mean)
	}
	fmt.Print("\n\n")
}

// rank returns the ids of each query's hits.
func (c collection) rank(ctx context.Context, index *search.Index, rank search.Rank) [][]string {
	run := make([][]string, len(c.queries))
	for i, q := range c.queries {
		for _, hit := range must(index.Search(ctx, search.Query{Text: q.Text, Limit: c.depth, Rank: rank})).Hits {
			run[i] = append(run[i], hit.ID)
		}
	}
	return run
}

// rankBy is rank by a program that takes the folder and the depth, and prints the ids as JSON.
func (c collection) rankBy(ctx context.Context, program string, args ...string) (run [][]string) {
	must(0, json.Unmarshal(output(ctx, program, append(args, must(filepath.Abs(c.folder)), fmt.Sprint(c.depth))...), &run))
	return run
}

func averagePrecision(hits, relevant []string) (sum float64) {
	found := 0
	for rank, id := range hits {
		if slices.Contains(relevant, id) {
			found++
			sum += float64(found) / float64(rank+1)
		}
	}
	return sum / float64(len(relevant))
}

func reciprocalRank(hits, relevant []string) float64 {
	if rank := slices.IndexFunc(hits, func(id string) bool { return slices.Contains(relevant, id) }); rank >= 0 {
		return 1 / float64(rank+1)
	}
	return 0
}

func output(ctx context.Context, program string, args ...string) []byte {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	return bytes.TrimSpace(must(cmd.Output()))
}

func must[V any](v V, err error) V {
	if err != nil {
		log.Fatal("relevance: ", err)
	}
	return v
}
