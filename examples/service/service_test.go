package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

var loadCorpus = flag.String("corpus", "", "a file of documents, one on each line, for BenchmarkLoad")

// loopback is the service on a port of its own, with its files.
type loopback struct {
	*httptest.Server
	modelPath, corpusPath string
}

func start(t testing.TB, corpus []string, k int) *loopback {
	dir := t.TempDir()
	l := &loopback{modelPath: filepath.Join(dir, "model"), corpusPath: filepath.Join(dir, "corpus")}
	l.write(corpus)
	model := testkit.Must(lsa.FitAs[float32](t.Context(), corpus, lsa.Config{Components: k}))
	l.Server = httptest.NewServer(newHandler(t.Context(), model, l.modelPath, l.corpusPath))
	l.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 16
	t.Cleanup(l.Close)
	return l
}

func (l *loopback) write(corpus []string) {
	testkit.Must(0, os.WriteFile(l.corpusPath, []byte(strings.Join(corpus, "\n")), 0o600))
}

func (l *loopback) ask(ctx context.Context, method, path string) (status int, body answer) {
	response := testkit.Must(l.Client().Do(testkit.Must(http.NewRequestWithContext(ctx, method, l.URL+path, nil))))
	defer response.Body.Close()
	testkit.Must(0, json.NewDecoder(response.Body).Decode(&body))
	return response.StatusCode, body
}

// during has the given number of clients call ask again and again, until job returns.
func during(job func(), clients int, ask func(client, turn int)) {
	var done atomic.Bool
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for turn := 0; turn == 0 || !done.Load(); turn++ {
				ask(client, turn)
			}
		})
	}
	job()
	done.Store(true)
	all.Wait()
}

// generation returns n documents, of which only the last three are about ships.
func generation(n int) []string {
	corpus := make([]string, n)
	for i := range corpus {
		corpus[i] = fmt.Sprintf("tree oak%d pine%d", i%3, i%2)
		if i >= n-3 {
			corpus[i] = "ship sail mast"
		}
	}
	return corpus
}

func TestRefitsDropNoSearch(t *testing.T) {
	ctx, l := t.Context(), start(t, generation(20), 5)
	during(func() {
		for n := 30; n <= 80; n += 10 {
			l.write(generation(n))
			status, body := l.ask(ctx, "POST", "/refit")
			if _, next := l.ask(ctx, "GET", "/search?q=ship"); status != http.StatusOK || next.Documents != n {
				t.Errorf("a refit to %d documents gave %d, %+v, and then %+v", n, status, body, next)
			}
		}
	}, 8, func(int, int) {
		status, body := l.ask(ctx, "GET", "/search?q=ship&n=1")
		if status != http.StatusOK || len(body.Hits) != 1 || body.Hits[0].ID != fmt.Sprint(body.Documents-2) {
			t.Errorf("a search gave %d, %+v", status, body)
		}
	})
	if saved := testkit.Must(lsa.Load[float32](l.modelPath)); saved.Documents() != 80 {
		t.Errorf("the saved model has %d documents", saved.Documents())
	}
}

func TestFailuresLeaveTheModel(t *testing.T) {
	l := start(t, generation(20), 5)
	l.write(nil)
	for _, c := range []struct {
		method, path string
		status       int
		words        string
	}{
		{"GET", "/search?q=zebra", http.StatusUnprocessableEntity, "no word"},
		{"GET", "/search?q=%ff", http.StatusUnprocessableEntity, "UTF-8"},
		{"GET", "/search?q=ship&n=many", http.StatusBadRequest, "n must"},
		{"POST", "/refit", http.StatusInternalServerError, "no documents"},
		{"GET", "/search?q=ship", http.StatusOK, ""},
	} {
		if status, body := l.ask(t.Context(), c.method, c.path); status != c.status || !strings.Contains(body.Error, c.words) || body.Documents != 20 {
			t.Errorf("%s %s gave %d, %+v", c.method, c.path, status, body)
		}
	}
}

// BenchmarkLoad has four clients in this process search as fast as they can: for
// two seconds, and for the length of one refit.
func BenchmarkLoad(b *testing.B) {
	if *loadCorpus == "" {
		b.Skip("needs -corpus")
	}
	corpus := slices.Collect(func(yield func(string) bool) {
		for line := range strings.Lines(string(testkit.Must(os.ReadFile(*loadCorpus)))) {
			yield(strings.TrimSuffix(line, "\n"))
		}
	})
	l := start(b, corpus, 100)
	var paths []string
	for i := 0; i < len(corpus); i += 1 + len(corpus)/1000 {
		if words := strings.Fields(corpus[i]); len(words) >= 8 {
			paths = append(paths, "/search?q="+url.QueryEscape(strings.Join(words[:8], " ")))
		}
	}
	b.Run("idle", func(b *testing.B) { measure(b, l, paths, func() { time.Sleep(2 * time.Second) }) })
	b.Run("refitting", func(b *testing.B) {
		measure(b, l, paths, func() {
			if status, body := l.ask(b.Context(), "POST", "/refit"); status != http.StatusOK {
				b.Error(body.Error)
			}
		})
	})
}

func measure(b *testing.B, l *loopback, paths []string, job func()) {
	const clients = 4
	var times [clients][]time.Duration
	for b.Loop() {
		during(job, clients, func(client, turn int) {
			began := time.Now()
			if status, body := l.ask(b.Context(), "GET", paths[(turn*clients+client)%len(paths)]); status >= http.StatusInternalServerError {
				b.Error(body.Error)
			}
			times[client] = append(times[client], time.Since(began))
		})
	}
	all := slices.Concat(times[:]...)
	slices.Sort(all)
	b.ReportMetric(float64(len(all))/b.Elapsed().Seconds(), "searches/s")
	b.ReportMetric(1000*all[len(all)/2].Seconds(), "median-ms")
	b.ReportMetric(1000*all[len(all)*99/100].Seconds(), "p99-ms")
}
