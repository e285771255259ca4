package main

import (
	"fmt"
	"path/filepath"
	"slices"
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
	process := lsaCommand("lsa/process", "Text to LSA of GCIDE, k=100, whole process", "gcide.txt", 100, peer{Func: "lsa.fit", Must: 12, Goal: 20, Memory: 0.35})
	unsaved := process
	unsaved.Name, unsaved.Job = "lsa/unsaved", "The same, saving no model, as the peer"
	unsaved.Command = process.Command[:slices.Index(process.Command, "--model")]
	add(
		process, unsaved,
		lsaCommand("sweep/lsa/foldoc", "Text to LSA of FOLDOC, k=100, whole process", "foldoc.txt", 100, scikit),
		lsaCommand("sweep/lsa/wordnet", "Text to LSA of WordNet, k=200, whole process", "wordnet.txt", 200, scikit),
		lsaCommand("sweep/lsa/chinese", "Text to LSA of Chinese manual pages, k=50, whole process", "chinese.txt", 50, scikit, "--tokenizer", "sklearn"),
		lsaCommand("sweep/lsa/linux-doc", "Text to LSA of Linux's manual, k=2, whole process", "linux-doc.txt", 2, scikit, "--tokenizer", "sklearn"),
		lsaCommand("lsa/budget-1x", "Text to LSA of GCIDE in 1 GiB, whole process", "gcide.txt", 100,
			peer{Name: "gensim", Func: "lsi.fit", Environment: "gensim", Must: 10}, "--memory", "1GiB"),
		row{
			Name: "lsa/embed", Job: "Embed one document", Input: "gcide.txt", K: 100, Run: embedDocuments[float64], Tolerance: 1e-6,
			Peers: []peer{{Func: "lsa.embed", Must: 1000, Goal: 5000}, {Name: "scikit-learn, components laid by term", Func: "lsa.embed_by_term"}},
		},
		row{
			Name: "lsa/search", Job: "Search GCIDE, from words to hits, float32", Input: "gcide.txt", K: 100, Float32: true, Run: searchDocuments, Tolerance: 1e-3,
			Peers: []peer{{Name: "scikit-learn and faiss flat", Func: "lsa.search", Must: 1.5, Goal: 4}},
		},
	)
	for _, copies := range []int{10, 30} {
		r := lsaCommand(fmt.Sprintf("lsa/budget-%dx", copies), fmt.Sprintf("Text to LSA of %d varied copies of GCIDE in 1 GiB, whole process", copies),
			fmt.Sprintf("gcide-%d.txt", copies), 100, peer{Name: "lowrank in memory", Self: true, Func: "lsa.in_memory", Must: 0.5}, "--memory", "1GiB")
		r.Reference, r.OnRequest = "", true
		add(r)
	}
}

func init() {
	for _, c := range []struct {
		name, job, input, peer string
		rows, k                int
		single                 bool
		run                    func(*trial) []float64
	}{
		{"fit-few", "LSA", "wordnet.txt", "fit_lines", 53, 2, false, fitDocuments[float64]},
		{"fit-long", "LSA", "linux-doc.txt", "fit_lines", 307, 37, true, fitDocuments[float32]},
		{"fit-short", "LSA", "wordnet.txt", "fit_lines", 2003, 300, false, fitDocuments[float64]},
		{"transform", "LSA transform", "foldoc.txt", "transform", 0, 7, true, transformDocuments[float32]},
		{"embed", "LSA of one document", "linux-doc.txt", "embed_by_term", 307, 100, true, embedDocuments[float32]},
		{"search-2", "LSA search", "wordnet.txt", "search", 0, 2, true, searchDocuments},
		{"search-300", "LSA search", "foldoc.txt", "search", 2003, 300, true, searchDocuments},
		{"inverse", "LSA inverse of 101 vectors", "linux-doc.txt", "inverse", 601, 37, false, invertVectors[float64](101)},
		{"inverse-one", "LSA inverse of one vector", "chinese.txt", "inverse_one", 601, 7, true, invertVectors[float32](1)},
	} {
		r := row{
			Name: "sweep/lsa/" + c.name, Job: fmt.Sprintf("%s, %s, k=%d", c.job, inputName(c.input, c.rows, c.single), c.k),
			Input: c.input, Rows: c.rows, K: c.k, Float32: c.single, Run: c.run, Peers: []peer{{Func: "lsa." + c.peer}}, Tolerance: 1e-6,
		}
		if c.single {
			r.Tolerance = 1e-3
		}
		switch c.peer {
		case "fit_lines":
			r.Reference, r.Error, r.Tolerance = "lsa.exact", relativeError, 1e-3
		case "search":
			r.Peers[0].Name = "scikit-learn and faiss flat"
		case "embed_by_term":
			r.Peers[0].Name = "scikit-learn, components laid by term"
		}
		add(r)
	}
}

func fitDocuments[T matrix.Float](t *trial) []float64 {
	documents := t.lines()
	return timed(t, func() (*lsa.Model[T], error) {
		return lsa.FitAs[T](t.ctx, documents, lsa.Config{Components: t.K, TFIDF: sklearnTerms})
	}).SVD().SingularValues()
}

func transformDocuments[T matrix.Float](t *trial) []float64 {
	model, _ := seeded[T](t)
	documents := t.lines()
	return firstRows(timed(t, func() (*matrix.Dense[T], error) { return model.Transform(t.ctx, documents) }), 10)
}

func invertVectors[T matrix.Float](n int) func(*trial) []float64 {
	return func(t *trial) []float64 {
		model, _ := seeded[T](t)
		z := must(model.Transform(t.ctx, t.lines()[:n]))
		return firstRows(timed(t, func() (*matrix.Dense[T], error) { return model.Inverse(t.ctx, z) }), 1)
	}
}

// seeded fits the model that scikit-learn fits by default, and returns it with a
// sample of the corpus, which both sides take in turn so that no one document stays in cache.
func seeded[T matrix.Float](t *trial) (model *lsa.Model[T], sample []string) {
	documents := t.lines()
	for i := 0; i < len(documents); i += 16 {
		sample = append(sample, documents[i])
	}
	return must(lsa.FitAs[T](t.ctx, documents, lsa.Config{Components: t.K, TFIDF: sklearnTerms, SVD: tsvd.Config{Solver: solver.Randomized}})), sample
}

func embedDocuments[T matrix.Float](t *trial) []float64 {
	model, sample := seeded[T](t)
	vector, next := make([]T, t.K), 0
	timed(t, func() (any, error) {
		next++
		return nil, model.TransformDocument(vector, sample[next%len(sample)])
	})
	must(0, model.TransformDocument(vector, sample[100%len(sample)]))
	return convert[float64](vector)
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
		return model.SearchContext(t.ctx, queries[next%min(100, len(queries))], 10)
	})
	for _, hit := range must(model.Search(queries[0], 10)) {
		scores = append(scores, hit.Score)
	}
	return scores
}
