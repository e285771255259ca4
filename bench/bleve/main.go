// Command bleve is that library's side of the benchmarks of search. It is a module of
// its own, so that lowrank does not depend on bleve.
//
//	bleve index FILE DIR     indexes a document on each line
//	bleve time FILE ROUNDS   answers and times a query on each line of standard input
//	bleve rank FOLDER DEPTH  answers the queries of a judged collection
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
)

const batchSize = 10_000

type record struct{ ID, Text string }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: bleve index FILE DIR | time FILE ROUNDS | rank FOLDER DEPTH")
	}
	verb, input := os.Args[1], os.Args[2]
	if verb == "index" {
		index := build(os.Args[3], numbered(must(os.ReadFile(input))))
		report([]uint64{must(index.DocCount())})
		must(0, index.Close())
		return
	}
	dir, n := must(os.MkdirTemp("", "bleve-")), must(strconv.Atoi(os.Args[3]))
	defer os.RemoveAll(dir)
	if verb == "time" {
		timeQueries(merged(build(dir, numbered(must(os.ReadFile(input))))), numbered(must(io.ReadAll(os.Stdin))), n)
		return
	}
	index := merged(build(dir, records(filepath.Join(input, "documents.jsonl"))))
	var run [][]string
	for _, q := range records(filepath.Join(input, "queries.jsonl")) {
		run = append(run, search(index, q.Text, n))
	}
	report(run)
}

// build keeps only what BM25 needs: no text, positions or doc values.
func build(dir string, documents []record) bleve.Index {
	field := bleve.NewTextFieldMapping()
	field.Analyzer = en.AnalyzerName
	field.Store, field.IncludeTermVectors, field.IncludeInAll, field.DocValues = false, false, false, false
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel, mapping.DefaultMapping = "bm25", bleve.NewDocumentStaticMapping()
	mapping.DefaultMapping.AddFieldMappingsAt("text", field)
	index := must(bleve.New(filepath.Join(dir, "index"), mapping))
	for chunk := range slices.Chunk(documents, batchSize) {
		batch := index.NewBatch()
		for _, d := range chunk {
			must(0, batch.Index(d.ID, map[string]string{"text": d.Text}))
		}
		must(0, index.Batch(batch))
	}
	return index
}

// merged leaves one segment, which is the fastest to search.
func merged(index bleve.Index) bleve.Index {
	must(0, must(index.Advanced()).(*scorch.Scorch).ForceMerge(context.Background(), nil))
	return index
}

func search(index bleve.Index, text string, n int) []string {
	query := bleve.NewMatchQuery(text)
	query.SetField("text")
	ids := []string{}
	for _, hit := range must(index.Search(bleve.NewSearchRequestOptions(query, n, 0, false))).Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// timeQueries reports each query's ten hits, and its least time in some rounds over all the queries.
func timeQueries(index bleve.Index, queries []record, rounds int) {
	hits, seconds := make([][]string, len(queries)), slices.Repeat([]float64{math.Inf(1)}, len(queries))
	for range rounds {
		for i, q := range queries {
			began := time.Now()
			hits[i] = search(index, q.Text, 10)
			seconds[i] = min(seconds[i], time.Since(began).Seconds())
		}
	}
	report(map[string]any{"hits": hits, "seconds": seconds})
}

func numbered(content []byte) (lines []record) {
	for line := range strings.Lines(string(content)) {
		lines = append(lines, record{strconv.Itoa(len(lines) + 1), line})
	}
	return lines
}

func records(path string) []record {
	all := numbered(must(os.ReadFile(path)))
	for i := range all {
		must(0, json.Unmarshal([]byte(all[i].Text), &all[i]))
	}
	return all
}

func report(v any) { must(0, json.NewEncoder(os.Stdout).Encode(v)) }

func must[V any](v V, err error) V {
	if err != nil {
		log.Fatal("bleve: ", err)
	}
	return v
}
