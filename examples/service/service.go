package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	maxHits = 1000
	maxBody = 64 << 20
)

var (
	errRequest = errors.New("bad request")
	errBusy    = errors.New("a refit is under way")
)

// service needs no lock around the index, which is safe for concurrent use.
type service struct {
	index             *search.Index
	path              string
	saving, refitting sync.Mutex
}

// newHandler serves the index. A refit stops when ctx does, whether or not its client still waits.
func newHandler(ctx context.Context, index *search.Index, path string) http.Handler {
	s, mux := &service{index: index, path: path}, http.NewServeMux()
	mux.Handle("GET /search", endpoint(s.search))
	mux.Handle("POST /update", http.MaxBytesHandler(endpoint(s.update), maxBody))
	mux.Handle("POST /refit", endpoint(func(*http.Request) (any, error) { return s.refit(ctx) }))
	return http.NewCrossOriginProtection().Handler(mux)
}

// endpoint replies with its result or its error, as JSON.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	body, err := e(r)
	if err != nil {
		w.WriteHeader(codeOf(err))
		body = map[string]string{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}

func codeOf(err error) int {
	switch {
	case errors.Is(err, search.ErrUnknownID):
		return http.StatusNotFound
	case errors.Is(err, search.ErrEmpty), errors.Is(err, errBusy):
		return http.StatusConflict
	case errors.Is(err, errRequest), errors.Is(err, matrix.ErrConfig), errors.Is(err, matrix.ErrData):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (s *service) search(r *http.Request) (any, error) {
	form := r.URL.Query()
	n, badN := strconv.Atoi(cmp.Or(form.Get("n"), "10"))
	offset, badOffset := strconv.Atoi(cmp.Or(form.Get("offset"), "0"))
	if badN != nil || badOffset != nil || n < 1 || max(n, offset) > maxHits {
		return nil, fmt.Errorf("%w: n must be from 1 and offset from 0, each up to %d", errRequest, maxHits)
	}
	where := map[string][]string{}
	for _, condition := range form["where"] {
		field, value, found := strings.Cut(condition, "=")
		if !found {
			return nil, fmt.Errorf("%w: where must be FIELD=VALUE", errRequest)
		}
		where[field] = append(where[field], value)
	}
	return s.index.Search(r.Context(), search.Query{Text: form.Get("q"), Like: form.Get("like"), Limit: n, Offset: offset, Where: where})
}

func (s *service) update(r *http.Request) (any, error) {
	var change struct {
		Add    []search.Document
		Delete []string
	}
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields() // or a misspelt "text" would empty a document
	if err := body.Decode(&change); err != nil {
		return nil, fmt.Errorf("%w: %w", errRequest, err)
	}
	if _, err := s.index.Update(r.Context(), search.StreamOf(change.Add), change.Delete); err != nil {
		return nil, err
	}
	return s.save()
}

// refit leaves half of the threads to the searches.
func (s *service) refit(ctx context.Context) (any, error) {
	if !s.refitting.TryLock() {
		return nil, errBusy
	}
	defer s.refitting.Unlock()
	if err := s.index.Refit(work.WithThreads(ctx, max(1, runtime.GOMAXPROCS(0)/2))); err != nil {
		return nil, err
	}
	return s.save()
}

// status describes the index that a change or a refit saved.
type status struct {
	Documents int     `json:"documents"`
	Drift     float64 `json:"drift"`
	RefitDue  bool    `json:"refit_due"`
}

// save takes its turn, so that an older state never replaces a newer one.
func (s *service) save() (status, error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	now := s.index.Snapshot()
	return status{now.Len(), now.Drift(), now.Drift() >= search.RefitDue}, now.Save(s.path)
}
