package lsa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

var subjects = []string{"sea", "wood", "star", "law"}

// topical returns documents whose words are mostly of subject i mod 4. The last is empty.
func topical(documents int) []string {
	rng, corpus := rand.New(rand.NewPCG(1, 2)), make([]string, documents)
	for i := range documents - 1 {
		corpus[i] = "any" + strconv.Itoa(rng.IntN(50))
		for range 5 + rng.IntN(20) {
			corpus[i] += " " + subjects[i%4] + strconv.Itoa(rng.IntN(1+rng.IntN(40)))
		}
	}
	return corpus
}

func vectorsOf(t *testing.T, m *Model[float64]) *matrix.Dense[float64] {
	return testkit.Must(matrix.Collect(t.Context(), m.Vectors()))
}

// checkSearch holds a search to the cosines with every vector.
func checkSearch(t *testing.T, m *Model[float64], query string, n int) {
	t.Helper()
	vectors := vectorsOf(t, m)
	q := make([]float64, vectors.Cols())
	testkit.Must(0, m.TransformDocument(q, query))
	scores := testkit.Sequence(vectors.Rows(), func(i float64) float64 {
		v := vectors.Row(int(i))
		return vec.Dot(q, v) / cmp.Or(math.Sqrt(vec.Dot(q, q)*vec.Dot(v, v)), 1)
	})
	var got, own []float64
	seen := map[int]bool{}
	for _, hit := range testkit.Must(m.Search(query, n)) {
		if seen[hit.Index] || hit.ID != m.ID(hit.Index) {
			t.Errorf("%+v is a repeat or has the wrong id", hit)
		}
		got, own, seen[hit.Index] = append(got, hit.Score), append(own, scores[hit.Index]), true
	}
	testkit.Close(t, "each hit's own score", got, own, 0, 1e-12)
	slices.Sort(scores)
	slices.Reverse(scores)
	testkit.Close(t, "the best scores", got, scores[:min(n, len(scores))], 0, 1e-12)
}

func TestFitFindsTheSubjects(t *testing.T) {
	corpus := topical(200)
	m := testkit.Must(Fit(t.Context(), corpus, Config{Components: 4}))
	testkit.CloseMatrix(t, "vectors", vectorsOf(t, m), testkit.Must(m.Transform(t.Context(), corpus)), 0, 1e-12)
	for _, hit := range testkit.Must(m.Search("STAR7, unknown", 50)) {
		if hit.Index%4 != 2 || hit.ID != strconv.Itoa(hit.Index+1) {
			t.Errorf("found %+v", hit)
		}
	}
	checkSearch(t, m, "sea1 law3", 1000)

	weights := m.SVD().Components()
	for c, terms := range m.TopTerms(3) {
		if column, _ := m.Vectorizer().Column(terms[0].Text); len(terms) != 3 || weights.At(c, column) != slices.Max(weights.Row(c)) || terms[0].Weight != weights.At(c, column) {
			t.Errorf("component %d has the top terms %v", c, terms)
		}
	}
}

func TestSmallCorpusKeepsEveryComponent(t *testing.T) {
	ctx, corpus := t.Context(), topical(6)[:5]
	m := testkit.Must(FitAs[float32](ctx, corpus, Config{}))
	want := testkit.Must(matrix.Collect(ctx, testkit.Must(m.Vectorizer().Transform(ctx, corpus))))
	testkit.CloseMatrix(t, "inverse", testkit.Must(m.Inverse(ctx, testkit.Must(m.Transform(ctx, corpus)))), want, 0, 1e-5)
}

func TestAddLeavesTheOldModel(t *testing.T) {
	ctx, corpus := t.Context(), topical(160)
	old := testkit.Must(Fit(ctx, corpus[:60], Config{Components: 6}))
	m := testkit.Must(old.Add(ctx, nil, nil))
	var ids []string
	for i := range corpus {
		ids = append(ids, strconv.Itoa(i+1))
		if i >= 60 && i%7 == 0 {
			ids[i] = "named " + ids[i]
			m = testkit.Must(m.Add(ctx, corpus[i:i+1], ids[i:]))
		} else if i >= 60 {
			m = testkit.Must(m.Add(ctx, corpus[i:i+1], nil))
		}
		testkit.Must(m.Add(ctx, []string{"a branch that must not disturb m"}, nil))
	}
	if old.Documents() != 60 || old.IDs() != nil || !slices.Equal(m.IDs(), ids) || len(m.segments.all) > 8 || m.ID(-1)+m.ID(160) != "" {
		t.Fatalf("%d documents before; after, %d segments and the ids %q", old.Documents(), len(m.segments.all), m.IDs())
	}
	testkit.CloseMatrix(t, "vectors", vectorsOf(t, m), testkit.Must(old.Transform(ctx, corpus)), 0, 1e-12)
	checkSearch(t, m, "wood2", 45)

	path := filepath.Join(t.TempDir(), "model")
	testkit.Must(0, m.Save(path))
	want := testkit.Must(m.Search("wood2 sea0", 20))
	for _, loaded := range []*Model[float64]{testkit.Must(Load[float64](path)), testkit.Must(archive.LoadInPlace(ctx, path, Decode[float64]))} {
		var searches sync.WaitGroup
		for range 20 {
			searches.Go(func() {
				if got := testkit.Must(loaded.Search("wood2 sea0", 20)); !reflect.DeepEqual(got, want) || loaded.NNZ() != old.NNZ() {
					t.Errorf("after loading: %v, want %v", got, want)
				}
			})
		}
		searches.Wait()
	}
	if got := testkit.Must(testkit.Must(Load[float32](path)).Search("wood2 sea0", 1)); got[0].ID != want[0].ID {
		t.Errorf("in float32: %v, want %v", got, want[0])
	}
}

func TestStreamAgreesWithMemory(t *testing.T) {
	ctx, corpus, path := t.Context(), topical(3000), filepath.Join(t.TempDir(), "model")
	config := Config{Components: 4, TFIDF: tfidf.Config{Sublinear: true, MinDF: 2}, SVD: tsvd.Config{Solver: solver.Lanczos}}
	want := testkit.Must(Fit(ctx, corpus, config))
	for _, memory := range []int64{1 << 20, 1 << 30} { // the rows stay on disk; they fit in memory
		m := testkit.Must(FitStream[float64](ctx, text.StreamOf(corpus), config, tfidf.Budget{Memory: memory}))
		testkit.Close(t, "values", m.SVD().SingularValues(), want.SVD().SingularValues(), 1e-10, 0)
		checkSearch(t, m, "law1", 10)
		testkit.Must(0, m.Save(path))
		testkit.Must(0, m.Close())
		if _, err := m.Search("law1", 1); err == nil {
			t.Error("a closed model still searches")
		}
		testkit.CloseMatrix(t, "saved vectors", vectorsOf(t, testkit.Must(Load[float64](path))), vectorsOf(t, want), 0, 1e-6)
	}
}

func TestTooSmallABudgetNamesTheSizeThatWorks(t *testing.T) {
	corpus := make([]string, 500)
	for i := range corpus {
		corpus[i] = fmt.Sprintf("a%d b%d c%d", i, i/2, i%7)
	}
	budget := tfidf.Budget{Memory: 800 << 10}
	_, err := FitStream[float64](t.Context(), text.StreamOf(corpus), Config{Components: 40}, budget)
	testkit.Fails(t, err, matrix.ErrTooLarge, "757 terms", "MinDF", "800.0 KiB")
	fault, _ := errors.AsType[*tfidf.BudgetError](err)
	budget.Memory = fault.Need
	testkit.Must(0, testkit.Must(FitStream[float64](t.Context(), text.StreamOf(corpus), Config{Components: 40}, budget)).Close())
}

func TestCancelLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx, dir := work.WithProgress(ctx, func(p work.Progress) {
		if p.Stage == "weighing terms" {
			cancel()
		}
	}), t.TempDir()
	_, err := FitStream[float64](ctx, text.StreamOf(topical(100)), Config{}, tfidf.Budget{TempDir: dir})
	testkit.Fails(t, err, context.Canceled)
	_, err = Fit(ctx, topical(100), Config{})
	testkit.Fails(t, err, context.Canceled)
	if left := testkit.Must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestBadInput(t *testing.T) {
	ctx, corpus := t.Context(), topical(9)
	fails := func(_ any, err error) func(kind error, words ...string) {
		return func(kind error, words ...string) {
			t.Helper()
			if testkit.Fails(t, err, kind, words...); strings.Contains(err.Error(), "step") {
				t.Errorf("%q speaks of steps", err)
			}
		}
	}
	fails(Fit(ctx, nil, Config{}))(matrix.ErrEmpty, "no documents")
	fails(Fit(ctx, []string{"", "!"}, Config{}))(matrix.ErrEmpty, "vocabulary")
	fails(Fit(ctx, corpus, Config{Components: 10}))(matrix.ErrConfig, "Components is 10, want 1 to 9")
	fails(Fit(ctx, corpus, Config{Components: -1}))(matrix.ErrConfig, "Components")
	fails(Fit(ctx, corpus, Config{Components: 2, SVD: tsvd.Config{Components: 3}}))(matrix.ErrConfig, "SVD.Components")
	fails(Fit(ctx, corpus, Config{IDs: []string{"one"}}))(matrix.ErrShape, "1 ids for 9")
	fails(FitStream[float64](ctx, text.StreamOf(corpus), Config{IDs: corpus}, tfidf.Budget{}))(matrix.ErrConfig, "IDs")
	for _, config := range []Config{{Components: 2}, {Components: 2, TFIDF: tfidf.Config{Hash: 4096}}} {
		m := testkit.Must(Fit(ctx, corpus, config))
		fails(m.Search("zebra", 3))(ErrNoKnownTerm, `"zebra"`)
		fails(m.Search("sea0", 0))(matrix.ErrConfig, "hits")
		fails(m.Search("\xff", 1))(matrix.ErrData, "UTF-8")
		fails(m.Nearest(ctx, []float64{1, math.NaN()}, 1))(matrix.ErrNotFinite)
		fails(nil, m.TransformDocument(make([]float64, 3), "sea0"))(matrix.ErrShape)
		fails(testkit.Must(Assemble(m.Vectorizer(), m.SVD())).Search("sea0", 1))(matrix.ErrEmpty, "no documents")
	}
}

func TestRoundingErrorIsNoMatch(t *testing.T) {
	t.Run("float64", roundingErrorIsNoMatch[float64])
	t.Run("float32", roundingErrorIsNoMatch[float32])
}

func roundingErrorIsNoMatch[T matrix.Float](t *testing.T) {
	corpus := []string{"ship sail", "sail mast"}
	for i := range 28 {
		corpus = append(corpus, fmt.Sprintf("tree oak%d pine%d", i%3, i%2))
	}
	m := testkit.Must(FitAs[T](t.Context(), corpus, Config{Components: 2}))
	_, err := m.Search("ship", 1)
	testkit.Fails(t, err, ErrNoKnownTerm, "none of the 2 components")
	for _, query := range []string{"pine0", "pine1"} {
		for _, hit := range testkit.Must(m.Search(query, 30)) {
			if (hit.Index < 2) != (hit.Score == 0) {
				t.Errorf("%q finds %+v", query, hit)
			}
		}
	}
}
