package lsa

import (
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

func TestRepeatedIDIsRefused(t *testing.T) {
	ctx, corpus, ids := t.Context(), topical(4)[:3], []string{"a", "b", "a"}
	_, err := Fit(ctx, corpus, Config{IDs: ids})
	testkit.Fails(t, err, matrix.ErrData, `documents 1 and 3 both have the id "a"`)
	_, err = testkit.Must(Fit(ctx, corpus, Config{})).Add(ctx, corpus, ids)
	testkit.Fails(t, err, matrix.ErrData, `"a"`)
	_, err = FitStream[float64](ctx, func(yield func(text.Document, error) bool) {
		for i := 0; i < len(ids) && yield(text.Document{ID: ids[i], Text: corpus[i]}, nil); i++ {
		}
	}, Config{}, tfidf.Budget{TempDir: t.TempDir()})
	testkit.Fails(t, err, matrix.ErrData, `"a"`)
}

func TestRelatedTermsShareASubject(t *testing.T) {
	m := testkit.Must(Fit(t.Context(), topical(200), Config{Components: 4}))
	related := testkit.Must(m.Related(t.Context(), "Wood1", 8))
	for _, term := range related {
		if !strings.HasPrefix(term.Text, "wood") || term.Text == "wood1" || term.Weight < 0.9 {
			t.Errorf("related to wood1: %v", term)
		}
	}
	if len(related) != 8 {
		t.Errorf("%d terms, want 8", len(related))
	}
	_, err := m.Related(t.Context(), "absent", 8)
	testkit.Fails(t, err, ErrNoKnownTerm)
}

// The corpus has rank four, and the default fit six components.
func TestDirectionsPastTheRankCountInNoCosine(t *testing.T) {
	corpus := []string{"ferry crosses the sound", "ferry crosses the sound", "", "the pilot boards the ferry", "apples ripen in autumn", "pears ripen in autumn too"}
	for range 2 {
		hits := testkit.Must(testkit.Must(Fit(t.Context(), corpus, Config{})).Search("pilot", 1))
		testkit.Close(t, "the best score", []float64{hits[0].Score}, []float64{0.892099}, 0, 1e-6)
		slices.Reverse(corpus)
	}
}
