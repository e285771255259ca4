package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const maxHits = 1000

// service needs no lock to search: a model is immutable, so a request keeps the
// one that it began with, and a refit only changes which one the next request gets.
type service struct {
	model                 atomic.Pointer[lsa.Model[float32]]
	refitting             sync.Mutex
	modelPath, corpusPath string
}

// newHandler serves the model. A refit stops when ctx does, whether or not its client still waits.
func newHandler(ctx context.Context, model *lsa.Model[float32], modelPath, corpusPath string) http.Handler {
	s := &service{modelPath: modelPath, corpusPath: corpusPath}
	s.model.Store(model)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /search", s.search)
	mux.HandleFunc("POST /refit", func(w http.ResponseWriter, _ *http.Request) { s.refit(ctx, w) })
	return http.NewCrossOriginProtection().Handler(mux)
}

type answer struct {
	Documents int       `json:"documents"`
	Hits      []lsa.Hit `json:"hits,omitempty"`
	Error     string    `json:"error,omitempty"`
}

func reply(w http.ResponseWriter, status int, body answer) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}

func (s *service) search(w http.ResponseWriter, r *http.Request) {
	model, query := s.model.Load(), r.URL.Query()
	n, err := strconv.Atoi(cmp.Or(query.Get("n"), "10"))
	if err != nil || n < 1 || n > maxHits {
		reply(w, http.StatusBadRequest, answer{Documents: model.Documents(), Error: "n must be from 1 to " + strconv.Itoa(maxHits)})
		return
	}
	// Requests already run side by side, so each takes one thread.
	hits, err := model.SearchContext(work.WithThreads(r.Context(), 1), query.Get("q"), n)
	switch {
	case err == nil:
		reply(w, http.StatusOK, answer{Documents: model.Documents(), Hits: hits})
	case errors.Is(err, lsa.ErrNoKnownTerm), errors.Is(err, matrix.ErrData):
		reply(w, http.StatusUnprocessableEntity, answer{Documents: model.Documents(), Error: err.Error()})
	default:
		reply(w, http.StatusInternalServerError, answer{Documents: model.Documents(), Error: err.Error()})
	}
}

func (s *service) refit(ctx context.Context, w http.ResponseWriter) {
	if !s.refitting.TryLock() {
		reply(w, http.StatusConflict, answer{Documents: s.model.Load().Documents(), Error: "a refit is under way"})
		return
	}
	defer s.refitting.Unlock()
	old := s.model.Load()
	model, err := s.fitLike(ctx, old)
	if err != nil {
		reply(w, http.StatusInternalServerError, answer{Documents: old.Documents(), Error: err.Error()})
		return
	}
	s.model.Store(model)
	reply(w, http.StatusOK, answer{Documents: model.Documents()})
}

// fitLike fits and saves a model of the corpus as it now is, with the old model's
// terms and size. It leaves half of the threads to the searches.
func (s *service) fitLike(ctx context.Context, old *lsa.Model[float32]) (*lsa.Model[float32], error) {
	content, err := os.ReadFile(s.corpusPath)
	if err != nil {
		return nil, err
	}
	_, k := old.Dims()
	ctx = work.WithThreads(ctx, max(1, runtime.GOMAXPROCS(0)/2))
	model, err := lsa.FitAs[float32](ctx, slices.Collect(strings.Lines(string(content))), lsa.Config{Components: k, TFIDF: old.Vectorizer().Config()})
	if err != nil {
		return nil, err
	}
	return model, model.Save(s.modelPath)
}
