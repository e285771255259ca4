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

	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

var loadCorpus = flag.String("corpus", "", "a file of documents, one on each line, for BenchmarkLoad")

// loopback is the service on a port of its own, with its file.
type loopback struct {
	*httptest.Server
	path string
}

func start(t testing.TB, documents []search.Document) *loopback {
	l := &loopback{path: filepath.Join(t.TempDir(), "index")}
	index := testkit.Must(search.Build(t.Context(), documents, search.Config{Fields: []string{"topic"}}))
	l.Server = httptest.NewServer(newHandler(t.Context(), index, l.path))
	l.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 16
	t.Cleanup(l.Close)
	return l
}

// answer has the keys of every reply.
type answer struct {
	search.Result
	status
	Error string
}

func (l *loopback) ask(ctx context.Context, method, path, content string) (code int, body answer) {
	response := testkit.Must(l.Client().Do(testkit.Must(http.NewRequestWithContext(ctx, method, l.URL+path, strings.NewReader(content)))))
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

var few = []search.Document{
	{ID: "ship0", Text: "a ship", Fields: map[string][]string{"topic": {"sea"}}},
	{ID: "oak", Text: "an oak tree", Fields: map[string][]string{"topic": {"land"}}},
	{ID: "pine", Text: "a pine tree"},
}

func TestChangesAndRefitsDropNoSearch(t *testing.T) {
	ctx, l := t.Context(), start(t, few)
	during(func() {
		for i := range 6 {
			change := fmt.Sprintf(`{"add": [{"id": "ship%d", "text": "ships", "fields": {"topic": ["sea"]}}], "delete": ["ship%d"]}`, i+1, i)
			if code, body := l.ask(ctx, "POST", "/update", change); code != http.StatusOK || body.Documents != 3 {
				t.Errorf("a change gave %d, %+v", code, body)
			}
		}
	}, 4, func(client, _ int) {
		if client == 0 {
			if code, body := l.ask(ctx, "POST", "/refit", ""); code != http.StatusOK {
				t.Errorf("a refit gave %d, %+v", code, body)
			}
		} else if code, body := l.ask(ctx, "GET", "/search?q=ship+tree&where=topic=sea", ""); code != http.StatusOK || len(body.Hits) != 1 {
			t.Errorf("a search gave %d, %+v", code, body)
		}
	})
	if saved := slices.Collect(testkit.Must(search.Load(l.path)).IDs()); !slices.Equal(saved, []string{"oak", "pine", "ship6"}) {
		t.Errorf("the saved index has %v", saved)
	}
}

func TestFailuresLeaveTheIndex(t *testing.T) {
	l := start(t, few)
	for _, c := range []struct {
		method, path, content string
		code                  int
		words                 string
	}{
		{"GET", "/search?q=%ff", "", http.StatusBadRequest, "UTF-8"},
		{"GET", "/search?q=ship&n=many", "", http.StatusBadRequest, "n must"},
		{"GET", "/search?q=ship&where=colour=red", "", http.StatusBadRequest, "colour"},
		{"GET", "/search?like=elm", "", http.StatusNotFound, "elm"},
		{"POST", "/update", `{"delete": ["oak", "elm"]}`, http.StatusNotFound, "elm"},
		{"POST", "/update", `{"add": [{"id": "oak", "body": "an acorn"}]}`, http.StatusBadRequest, "body"},
	} {
		if code, body := l.ask(t.Context(), c.method, c.path, c.content); code != c.code || !strings.Contains(body.Error, c.words) {
			t.Errorf("%s %s gave %d, %+v", c.method, c.path, code, body)
		}
	}
	if _, body := l.ask(t.Context(), "GET", "/search?q=oak+zebra&n=1", ""); len(body.Hits) != 1 || body.Hits[0].ID != "oak" || !slices.Equal(body.Unknown, []string{"zebra"}) {
		t.Errorf("then a search gave %+v", body)
	}
}

// BenchmarkLoad has four clients in this process search as fast as they can: for
// two seconds, and for the length of one refit.
func BenchmarkLoad(b *testing.B) {
	if *loadCorpus == "" {
		b.Skip("needs -corpus")
	}
	var corpus []search.Document
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(*loadCorpus)))) {
		corpus = append(corpus, search.Document{Text: line})
	}
	l := start(b, corpus)
	var paths []string
	for i := 0; i < len(corpus); i += 1 + len(corpus)/1000 {
		if words := strings.Fields(corpus[i].Text); len(words) >= 8 {
			paths = append(paths, "/search?q="+url.QueryEscape(strings.Join(words[:8], " ")))
		}
	}
	b.Run("idle", func(b *testing.B) { measure(b, l, paths, func() { time.Sleep(2 * time.Second) }) })
	b.Run("refitting", func(b *testing.B) {
		measure(b, l, paths, func() {
			if code, body := l.ask(b.Context(), "POST", "/refit", ""); code != http.StatusOK {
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
			if code, body := l.ask(b.Context(), "GET", paths[(turn*clients+client)%len(paths)], ""); code >= http.StatusInternalServerError {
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
