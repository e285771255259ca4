package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/text"
)

func init() {
	queries := func(name, job string, run func(*trial) []float64, against peer) row {
		// The answer is the share of queries that find the entry which they were cut from.
		return row{Name: "search/" + name, Job: job, Input: "gcide.txt", Run: run, Peers: []peer{against}, Error: shortfall, Tolerance: 0.02}
	}
	plain := peer{Name: "the plain query", Self: true, Run: searchEntries(search.Query{}, mean, nil), Must: 0.5, Goal: 1}
	add(
		row{
			Name: "search/index", Job: "Build a search index of GCIDE, whole process", Input: "gcide.txt",
			Command: []string{"index", "{input}", "--json", "--model", filepath.Join("{scratch}", "index.lowrank")}, Answer: "n_samples",
			Peers: []peer{{Name: "bleve", Run: indexByBleve, Must: 5, Goal: 15}, {Name: "lowrank lsa", Self: true, Run: indexByLSA, Must: 0.75, Goal: 1}},
		},
		queries("median", "Search that index, the median query", searchEntries(search.Query{}, quantile(0.5), nil),
			peer{Name: "bleve", Run: searchBleve(quantile(0.5)), Must: 2, Goal: 10}),
		queries("p99", "The same, the 99th percentile", searchEntries(search.Query{}, quantile(0.99), nil),
			peer{Name: "bleve", Run: searchBleve(quantile(0.99)), Must: 2, Goal: 10}),
		queries("terms", "Search it by terms alone, the mean query", searchEntries(search.Query{Rank: search.Terms}, mean, nil),
			peer{Name: "tantivy", Func: "search.by_terms", Environment: "search", Must: 1, Goal: 2}),
		queries("where", "Search it under a field's value that keeps 1%", searchEntries(search.Query{Where: map[string][]string{"group": {"0"}}}, mean, nil), plain),
		queries("filter", "Search it under a function that keeps 1%", searchEntries(search.Query{Filter: func(id string) bool { return strings.HasSuffix(id, "01") }}, mean, nil), plain),
		queries("changed", "Search it after 10,000 single changes", searchEntries(search.Query{}, mean, replaceSingly), plain),
		row{
			Name: "search/refit", Job: "Refit it after replacing 1% of the documents", Input: "gcide.txt", Run: refitIndex, Error: relativeError, Tolerance: 1e-2,
			Peers: []peer{{Name: "a new index", Self: true, Run: rebuildIndex, Must: 1.5, Goal: 3}},
		},
	)
}

func shortfall(got, want []float64) float64 { return max(0, want[0]-got[0]) }

func mean(x []float64) float64 { return stat.Mean(x, nil) }

func quantile(p float64) func([]float64) float64 {
	return func(x []float64) float64 {
		return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(x)), nil)
	}
}

// queryStep is the distance between the entries that give queries, and the number of groups.
const queryStep = 100

// sampleQueries takes from one to eight words from the middle of some entries, whose ids it also
// returns. They are not stop words, which the peers cannot search for.
func sampleQueries(entries []string) (queries, sources []string) {
	word, stopWords := regexp.MustCompile(`[a-z]{3,}`), text.English.StopWords()
	for i := 0; i < len(entries); i += queryStep {
		words := slices.DeleteFunc(word.FindAllString(strings.ToLower(entries[i]), -1), func(w string) bool { return slices.Contains(stopWords, w) })
		if len(words) >= 16 {
			queries = append(queries, strings.Join(words[len(words)/2:][:1+len(queries)%8], " "))
			sources = append(sources, strconv.Itoa(i+1))
		}
	}
	return queries, sources
}

// answers holds each query's ten hits, and its least time in maxBatches rounds over all the queries.
type answers struct {
	Hits    [][]string
	Seconds []float64
}

// conclude sets the trial's time, and returns the share of the queries that found their sources.
func (a answers) conclude(t *trial, sources []string, summarize func([]float64) float64) []float64 {
	found := 0.0
	for i, hits := range a.Hits {
		if slices.Contains(hits, sources[i]) {
			found++
		}
	}
	t.seconds = summarize(a.Seconds)
	return []float64{found / float64(len(sources))}
}

var byGroup = search.Config{Fields: []string{"group"}}

func entriesOf(t *trial) (documents []search.Document) {
	groups := make([]map[string][]string, queryStep)
	for i := range groups {
		groups[i] = map[string][]string{"group": {strconv.Itoa(i)}}
	}
	for i, line := range t.lines() {
		documents = append(documents, search.Document{ID: strconv.Itoa(i + 1), Text: line, Fields: groups[i%queryStep]})
	}
	return documents
}

func searchEntries(q search.Query, summarize func([]float64) float64, change func(*trial, *search.Index, []search.Document)) func(*trial) []float64 {
	return func(t *trial) []float64 {
		documents := entriesOf(t)
		index := must(search.Build(t.ctx, documents, byGroup))
		if change != nil {
			change(t, index, documents)
		}
		queries, sources := sampleQueries(t.lines())
		a := answers{make([][]string, len(queries)), slices.Repeat([]float64{math.Inf(1)}, len(queries))}
		for range maxBatches {
			for i, query := range queries {
				q.Text, a.Hits[i] = query, nil
				began := time.Now()
				result := must(index.Search(t.ctx, q))
				a.Seconds[i] = min(a.Seconds[i], time.Since(began).Seconds())
				for _, hit := range result.Hits {
					a.Hits[i] = append(a.Hits[i], hit.ID)
				}
			}
		}
		return a.conclude(t, sources, summarize)
	}
}

// replaceSingly replaces documents by themselves, so that the answers stay comparable.
func replaceSingly(t *trial, index *search.Index, documents []search.Document) {
	for i := range 10_000 {
		must(index.Add(t.ctx, documents[i*len(documents)/10_000]))
	}
}

// revised gives one entry in a hundred the text of one of FOLDOC's, which is on another subject.
func revised(t *trial, documents []search.Document) (changed []search.Document) {
	must(0, makeInput(t.ctx, row{Input: "foldoc.txt"}))
	others := (&trial{row: row{Input: "foldoc.txt"}}).lines()
	for i := 0; i < len(documents); i += 100 {
		documents[i].Text = others[len(changed)*7%len(others)]
		changed = append(changed, documents[i])
	}
	return changed
}

func refitIndex(t *trial) []float64 {
	documents := entriesOf(t)
	index := must(search.Build(t.ctx, documents, byGroup))
	must(index.Add(t.ctx, revised(t, documents)...))
	return timed(t, func() (*search.Index, error) {
		own := index.Snapshot()
		return own, own.Refit(t.ctx)
	}).Summary().SingularValues
}

func rebuildIndex(t *trial) []float64 {
	documents := entriesOf(t)
	revised(t, documents)
	return timed(t, func() (*search.Index, error) { return search.Build(t.ctx, documents, byGroup) }).Summary().SingularValues
}

// output runs a program, and decodes the JSON that it prints.
func output[V any](t *trial, stdin, program string, args ...string) (v V, err error) {
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return v, err
	}
	return v, json.Unmarshal(printed, &v)
}

// bleve is the program in bench/bleve, which "make bench-setup" builds.
const bleve = "bin/bleve"

func indexByBleve(t *trial) []float64 {
	return timed(t, func() ([]float64, error) {
		return output[[]float64](t, "", bleve, "index", t.path(), must(os.MkdirTemp(t.scratch, "")))
	})
}

func indexByLSA(t *trial) []float64 {
	return []float64{timed(t, func() (map[string]any, error) {
		return output[map[string]any](t, "", command, "lsa", t.path(), "--json", "--model", filepath.Join(t.scratch, "model.lowrank"))
	})["n_samples"].(float64)}
}

func searchBleve(summarize func([]float64) float64) func(*trial) []float64 {
	return func(t *trial) []float64 {
		queries, sources := sampleQueries(t.lines())
		return must(output[answers](t, strings.Join(queries, "\n"), bleve, "time", t.path(), strconv.Itoa(maxBatches))).conclude(t, sources, summarize)
	}
}
