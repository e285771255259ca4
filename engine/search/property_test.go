package search

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/pairwise"
)

var byTopic = Config{Fields: []string{"topic", "rare"}, Components: 8}

// writer makes documents on four subjects, with words of every frequency and in several forms.
type writer struct{ *rand.Rand }

func newWriter(seed uint64) writer { return writer{rand.New(rand.NewPCG(seed, 1))} }

func (w writer) word(topic int) string {
	switch w.IntN(6) {
	case 0:
		return []string{"the", "of", "and"}[w.IntN(3)]
	case 1:
		return []string{"sail", "sails", "sailing", "walk", "walked"}[w.IntN(5)]
	}
	return fmt.Sprintf("t%dw%d", topic, int(math.Pow(400, w.Float64())))
}

func (w writer) text(topic, words int) string {
	text := make([]string, words)
	for i := range text {
		text[i] = w.word(topic)
	}
	return strings.Join(text, " ")
}

func (w writer) document(id int) Document {
	topic := w.IntN(4)
	return Document{ID: "d" + strconv.Itoa(id), Text: w.text(topic, w.IntN(1+w.IntN(40))), Fields: map[string][]string{
		"topic": {strconv.Itoa(topic)}, "rare": {strconv.Itoa(w.IntN(100)), strconv.Itoa(w.IntN(100))},
	}}
}

func (w writer) documents(n int) []Document {
	all := make([]Document, n)
	for i := range all {
		all[i] = w.document(i)
	}
	return all
}

func (w writer) query(among []Document) Query {
	q := Query{Text: w.text(w.IntN(4), 1+w.IntN(6)), Limit: []int{1, 10, 30, 200, 5000}[w.IntN(5)]}
	switch w.IntN(8) {
	case 0:
		q.Where = map[string][]string{"topic": {"1", "2"}}
	case 1:
		q.Where = map[string][]string{"rare": {"7"}}
	case 2:
		q.Where = map[string][]string{"rare": {"7", "8"}, "topic": {"0"}}
	case 3:
		q.Filter = func(id string) bool { return id[len(id)-1] < '3' }
	case 4:
		q.Text, q.Like = "", among[w.IntN(len(among))].ID
	}
	return q
}

// scoreAll is a search that prunes nothing.
func scoreAll(t *testing.T, x *Index, q Query) []Hit {
	r := testkit.Must(x.current.Load().newRanker(q))
	hits := []Hit{}
	if len(r.terms) == 0 {
		return hits
	}
	pool, outside, _, err := r.scorePool(t.Context())
	subject, _, _ := r.subject(t.Context())
	testkit.Must(0, err)
	for i := range r.views {
		v := &r.views[i]
		for row := range v.rows() {
			if !v.allowed.has(row) || !r.accepts(v, row) {
				continue
			}
			var score float64
			for _, c := range v.cursors {
				if at, found := slices.BinarySearch(c.rows, uint32(row)); found {
					score += float64(r.saturation.of(c.weight, float32(c.counts[at]), v.lengths[row]))
				}
			}
			switch q.Rank {
			case Terms:
			case LSA:
				score = v.cosine(row, subject)
			case Hybrid:
				score = outside.of(score, v.cosine(row, outside.vector))
				if at := slices.IndexFunc(pool, func(m pairwise.Match) bool { return m.Index == v.first+row }); at >= 0 {
					score = pool[at].Similarity
				}
			}
			if score > 0 || q.Rank == LSA && slices.ContainsFunc(subject, func(v float32) bool { return v != 0 }) {
				hits = append(hits, Hit{v.ids.At(row), score})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), q.Limit)]
}

func hitsOf(t *testing.T, x *Index, q Query) []Hit {
	t.Helper()
	result, err := x.Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return result.Hits
}

func sameHits(t *testing.T, what string, q Query, got, want []Hit) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s, %+v:\n got %d hits, %v\nwant %d hits, %v", what, q, len(got), got[:min(12, len(got))], len(want), want[:min(12, len(want))])
	}
}

func reloaded(t *testing.T, x *Index) *Index {
	var file bytes.Buffer
	testkit.Must(0, x.Write(t.Context(), &file))
	return testkit.Must(Read(t.Context(), &file))
}

// change makes one random change to x and to the list of its documents.
func (w writer) change(t *testing.T, x *Index, all []Document, ids int) []Document {
	var add []Document
	var remove []string
	for _, id := range w.Perm(ids)[:w.IntN(1+w.IntN(1+w.IntN(ids/3)))] {
		add = append(add, w.document(id))
	}
	for _, i := range w.Perm(len(all))[:w.IntN(1+w.IntN(1+len(all)/4))] {
		remove = append(remove, all[i].ID)
	}
	before := len(all)
	all = slices.DeleteFunc(all, func(d Document) bool {
		return slices.Contains(remove, d.ID) || slices.ContainsFunc(add, func(a Document) bool { return a.ID == d.ID })
	})
	changes := testkit.Must(x.Update(t.Context(), StreamOf(add), remove))
	if replaced := before - len(all) - len(remove); changes.Replaced != replaced || changes.Added != len(add)-replaced || changes.Deleted != len(remove) {
		t.Fatalf("%+v, want %d replaced of %d, and %d deleted", changes, replaced, len(add), len(remove))
	}
	return append(all, add...)
}

func TestChangedIndexEqualsANewOne(t *testing.T) {
	for seed, size := range []int{6, 60, 700, 2600} {
		w := newWriter(uint64(seed))
		all := w.documents(size)
		var shared atomic.Pointer[Index]
		shared.Store(testkit.Must(Build(t.Context(), all, byTopic)))

		steps := make(chan uint64)
		var searches sync.WaitGroup
		searches.Go(func() {
			for step := range steps {
				for w, i := newWriter(step), 0; i < 6; i++ {
					if _, err := shared.Load().Search(t.Context(), Query{Text: w.text(i%4, 3), Rank: Rank(i % 3)}); err != nil {
						t.Error(err)
					}
				}
			}
		})
		for step := range uint64(20) {
			steps <- step
			x := shared.Load()
			switch w.IntN(8) {
			case 0:
				shared.Store(reloaded(t, x))
			case 1:
				testkit.Must(0, x.Refit(t.Context()))
			default:
				all = w.change(t, x, all, size+size/2)
			}
			if step%4 == 3 {
				checkAgainstNew(t, w, shared.Load(), all)
			}
		}
		close(steps)
		searches.Wait()
	}
}

func checkAgainstNew(t *testing.T, w writer, x *Index, all []Document) {
	fresh := testkit.Must(Build(t.Context(), all, byTopic))
	if !slices.Equal(slices.Collect(x.IDs()), slices.Collect(fresh.IDs())) || x.Summary().Terms != fresh.Summary().Terms {
		t.Fatalf("%+v, want %+v with the same ids", x.Summary(), fresh.Summary())
	}
	for range 16 {
		q := w.query(all)
		for _, q.Rank = range []Rank{Hybrid, LSA, Terms} {
			sameHits(t, "against scoring all", q, hitsOf(t, x, q), scoreAll(t, x, q))
		}
		sameHits(t, "against a new index", q, hitsOf(t, x, q), hitsOf(t, fresh, q))
	}
}

// Every change swaps the words of two documents, so each word is always in exactly one.
func TestSearchesSeeWholeChangesAndRefitsLoseNone(t *testing.T) {
	ctx, w := t.Context(), newWriter(1)
	all := append(w.documents(1500), Document{ID: "x", Text: "left"}, Document{ID: "y", Text: "right"})
	x := testkit.Must(Build(ctx, all, byTopic))
	var done atomic.Bool
	var others sync.WaitGroup
	others.Go(func() {
		for !done.Load() {
			if result, err := x.Search(ctx, Query{Text: "left", Rank: Terms}); err != nil || len(result.Hits) != 1 {
				t.Errorf("%v, error %v", result, err)
			}
		}
	})
	others.Go(func() {
		defer done.Store(true)
		for range 4 {
			testkit.Must(0, x.Refit(ctx))
		}
	})
	for i := 0; i < 1000 && (i < 5 || !done.Load()); i++ {
		a, b := &all[len(all)-2], &all[len(all)-1]
		a.Text, b.Text = b.Text, a.Text
		added := w.document(2000 + i)
		testkit.Must(x.Update(ctx, StreamOf([]Document{added, *a, *b}), []string{all[0].ID}))
		all = slices.Insert(all[1:], len(all)-3, added)
	}
	others.Wait()
	checkAgainstNew(t, w, x, all)
	testkit.Close(t, "drift", []float64{x.Drift()}, []float64{reloaded(t, x).Drift()}, 0, 2e-5)
}
