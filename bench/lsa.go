package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
)

// lsaCommand times the whole process from text to a saved model. The peers save nothing.
func lsaCommand(name, job, input string, k int, against peer, flags ...string) row {
	return row{
		Name: name, Job: job, Input: input, K: k, Peers: []peer{against},
		Command: append([]string{"lsa", "{input}", "-k", strconv.Itoa(k), "--json", "--model", filepath.Join("{scratch}", "model.lowrank")}, flags...),
		Answer:  "singular_values", Reference: "lsa.exact", Error: relativeError, Tolerance: 1e-3,
	}
}

func init() {
	scikit := peer{Func: "lsa.fit"}
	add(
		lsaCommand("lsa/process", "Text to LSA of GCIDE, k=100, whole process", "gcide.txt", 100, peer{Func: "lsa.fit", Must: 5, Goal: 10, Memory: 0.6}),
		lsaCommand("sweep/lsa/foldoc", "Text to LSA of FOLDOC, k=100, whole process", "foldoc.txt", 100, scikit),
		lsaCommand("sweep/lsa/wordnet", "Text to LSA of WordNet, k=200, whole process", "wordnet.txt", 200, scikit),
		lsaCommand("sweep/lsa/chinese", "Text to LSA of Chinese manual pages, k=50, whole process", "chinese.txt", 50, scikit, "--tokenizer", "sklearn"),
		lsaCommand("lsa/budget-1x", "Text to LSA of GCIDE in 1 GiB, whole process", "gcide.txt", 100,
			peer{Name: "gensim", Func: "lsi.fit", Environment: "gensim", Must: 10}, "--memory", "1GiB"),
		row{
			Name: "lsa/embed", Job: "Embed one document", Input: "gcide.txt", K: 100, Run: embedDocuments, Tolerance: 1e-6,
			Peers: []peer{{Func: "lsa.embed", Must: 1000, Goal: 5000}, {Name: "scikit-learn, components laid by term", Func: "lsa.embed_by_term"}},
		},
		row{
			Name: "lsa/search", Job: "Search GCIDE, from words to hits, float32", Input: "gcide.txt", K: 100, Float32: true, Run: searchDocuments, Tolerance: 1e-3,
			Peers: []peer{{Name: "scikit-learn and faiss flat", Func: "lsa.search", Must: 1.5, Goal: 4}},
		},
	)
	for _, copies := range []int{10, 30} {
		r := lsaCommand(fmt.Sprintf("lsa/budget-%dx", copies), fmt.Sprintf("Text to LSA of %d varied copies of GCIDE in 1 GiB, whole process", copies),
			fmt.Sprintf("gcide-%d.txt", copies), 100, peer{Name: "lowrank in memory", Func: "lsa.in_memory", Must: 0.5}, "--memory", "1GiB")
		r.Reference, r.OnRequest = "", true
		add(r)
	}
}

// seeded fits the model that scikit-learn fits by default, and returns it with a
// sample of the corpus, which both sides take in turn so that no one document stays in cache.
func seeded[T matrix.Float](t *trial) (model *lsa.Model[T], sample []string) {
	documents := t.lines()
	for i := 0; i < len(documents); i += 16 {
		sample = append(sample, documents[i])
	}
	return must(lsa.FitAs[T](t.ctx, documents, lsa.Config{Components: t.K, SVD: tsvd.Config{Solver: solver.Randomized}})), sample
}

func embedDocuments(t *trial) []float64 {
	model, sample := seeded[float64](t)
	vector, next := make([]float64, t.K), 0
	timed(t, func() (any, error) {
		next++
		return nil, model.TransformDocument(vector, sample[next%len(sample)])
	})
	must(0, model.TransformDocument(vector, sample[100]))
	return vector
}

// searchDocuments takes eight words from the middle of a document for a query.
func searchDocuments(t *trial) (scores []float64) {
	model, sample := seeded[float32](t)
	var queries []string
	for _, document := range sample {
		if words := strings.Fields(document); len(words) >= 20 {
			queries = append(queries, strings.Join(words[12:20], " "))
		}
	}
	next := 0
	timed(t, func() ([]lsa.Hit, error) {
		next++
		return model.SearchContext(t.ctx, queries[next%100], 10)
	})
	for _, hit := range must(model.Search("sailing ship", 10)) {
		scores = append(scores, hit.Score)
	}
	return scores
}
