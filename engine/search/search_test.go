package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func indexOf(t *testing.T, config Config, texts ...string) *Index {
	var all []Document
	for _, text := range texts {
		all = append(all, Document{Text: text})
	}
	return testkit.Must(Build(t.Context(), all, config))
}

func idsOf(hits []Hit) string {
	var ids []string
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return strings.Join(ids, " ")
}

func errorOf[V any](_ V, err error) error { return err }

func TestTermsAreBM25(t *testing.T) {
	x := indexOf(t, Config{}, "The ship sails, and sailed", "a ship", "warm bread", "")
	hits := hitsOf(t, x, Query{Text: "the sailing ships", Rank: Terms})
	bm25 := func(with, count, length float64) float64 {
		return math.Log(1+(4-with+0.5)/(with+0.5)) * count * 2.2 / (count + 1.2*(0.25+0.75*length/1.5))
	}
	if idsOf(hits) != "1 2" {
		t.Fatal(hits)
	}
	testkit.Close(t, "scores", []float64{hits[0].Score, hits[1].Score}, []float64{bm25(2, 1, 3) + bm25(1, 2, 3), bm25(2, 1, 1)}, 1e-6, 0)
}

func TestWordsOfEveryKindAreFound(t *testing.T) {
	for _, c := range []struct {
		language, query, want string
		texts                 []string
	}{
		{"", "to be or not", "2", []string{"a ship", "To be, or not to be", "bread"}},
		{"", "will", "1", []string{"he will", "willing", "bread"}},
		{"", "vitamin C", "2 1", []string{"vitamin D", "vitamin C", "bread"}},
		{"", "猫", "2", []string{"犬が走る", "黒い猫が眠る"}},
		{"", "แมว", "1", []string{"แมวนอนบนโซฟา", "ฝนตกหนักมาก"}},
		{"", "ぬ", "2", []string{"ねこ", "いぬ"}},
		{"none", "Straße", "1", []string{"STRASSE", "strassen"}},
		{"German", "die Häuser", "2", []string{"die Katze", "das Haus"}},
		{"turkish", "ışık", "1", []string{"IŞIK", "isik"}},
	} {
		x := indexOf(t, Config{Language: c.language}, c.texts...)
		if got := idsOf(hitsOf(t, x, Query{Text: c.query, Rank: Terms})); got != c.want {
			t.Errorf("%q found %q, want %q", c.query, got, c.want)
		}
		if got := idsOf(hitsOf(t, x, Query{Text: c.query, Limit: 1})); got != c.want[:1] {
			t.Errorf("%q found %q first", c.query, got)
		}
	}
}

func TestPlacesAndFormsBreakTies(t *testing.T) {
	for query, texts := range map[string][]string{
		"ship":     {"tea cake ship", "ship tea cake"},
		"sailing":  {"sails ship", "sailing ship", "tea sailing cake"},
		"tea ship": {"cake ship tea", "cake tea ship"},
	} {
		if hits := hitsOf(t, indexOf(t, Config{}, texts...), Query{Text: query}); hits[0].ID != "2" {
			t.Errorf("%q found %v", query, hits)
		}
	}
}

func TestResultNamesUnknownWords(t *testing.T) {
	x := indexOf(t, Config{}, "the ship sails", "a zebra")
	testkit.Must(x.Delete(t.Context(), "2"))
	for query, want := range map[string]string{
		"The Zebra is sailing zebra": "1 [sailing] [zebra]", "the zebra": " [] [zebra]", "": " [] []", "of the": "1 [the] [of]",
	} {
		result := testkit.Must(x.Search(t.Context(), Query{Text: query}))
		if got := fmt.Sprint(idsOf(result.Hits), " ", result.Known, " ", result.Unknown); got != want {
			t.Errorf("%q gave %q, want %q", query, got, want)
		}
	}
}

func TestWordOfOneDocumentPutsItFirst(t *testing.T) {
	ctx, w := t.Context(), newWriter(2)
	x := testkit.Must(Build(ctx, w.documents(1500), byTopic))
	// Hundreds of shorter documents have the stem of the first word, and the second is new.
	long := w.text(0, 300) + " sailed quokka"
	testkit.Must(x.Add(ctx, Document{ID: "gone", Text: "sailed"}, Document{ID: "long", Text: long}))
	testkit.Must(x.Delete(ctx, "gone"))
	for _, word := range []string{"sailed", "the quokka"} {
		q := Query{Text: word, Limit: 300}
		if hits := hitsOf(t, x, q); hits[0].ID != "long" {
			t.Errorf("%s found %v", word, hits[0])
		}
		sameHits(t, "against scoring all", q, hitsOf(t, x, q), scoreAll(t, x, q))
		if q.Filter = func(id string) bool { return id != "long" }; strings.Contains(idsOf(hitsOf(t, x, q)), "long") {
			t.Errorf("%s passed the filter", word)
		}
	}
}

func TestSubjectFindsDocumentsWithoutTheWord(t *testing.T) {
	all := newWriter(3).documents(600)
	x := testkit.Must(Build(t.Context(), all, byTopic))
	without := func(id string) bool {
		return !strings.Contains(all[slices.IndexFunc(all, func(d Document) bool { return d.ID == id })].Text+" ", "t2w3 ")
	}
	hits := hitsOf(t, x, Query{Text: "t2w3", Filter: without})
	if len(hits) != 10 {
		t.Fatal(hits)
	}
	sameHits(t, "on its topic", Query{}, hits, hitsOf(t, x, Query{Text: "t2w3", Filter: without, Where: map[string][]string{"topic": {"2"}}}))
	for _, term := range testkit.Must(x.Related(t.Context(), "t2w3", 10)) {
		if !strings.HasPrefix(term.Text, "t2") || term.Text == "t2w3" {
			t.Errorf("related: %v", term)
		}
	}
}

func TestPagesFitTogether(t *testing.T) {
	x := testkit.Must(Build(t.Context(), newWriter(4).documents(600), byTopic))
	pinned := x.Snapshot()
	for _, rank := range []Rank{Hybrid, Terms, LSA} {
		q := Query{Text: "sail t1w2", Rank: rank, Limit: math.MaxInt}
		want, got := hitsOf(t, pinned, q), []Hit(nil)
		testkit.Must(x.Delete(t.Context(), slices.Collect(x.IDs())[:50]...))
		for q.Limit = 70; q.Offset < 700; q.Offset += q.Limit {
			got = append(got, hitsOf(t, pinned, q)...)
		}
		sameHits(t, "pages", q, got, want)
	}
}

func TestDriftFollowsNewSubjects(t *testing.T) {
	ctx, w := t.Context(), newWriter(5)
	x := testkit.Must(Build(ctx, w.documents(1600), byTopic))
	alike, foreign := x.Snapshot(), x.Snapshot()
	for i := range 400 {
		testkit.Must(alike.Add(ctx, w.document(2000+i)))
		testkit.Must(foreign.Add(ctx, Document{Text: w.text(9, 20)}))
	}
	if x.Drift() != 0 || alike.Drift() > RefitDue/3 || foreign.Drift() < RefitDue || foreign.Drift() > 0.25 {
		t.Errorf("drift %g at first, %g with a fifth more alike, %g with a fifth on a new subject", x.Drift(), alike.Drift(), foreign.Drift())
	}
	if parts := len(foreign.current.Load().parts); parts > 8 {
		t.Errorf("%d segments", parts)
	}
	testkit.Must(0, foreign.Refit(ctx))
	if related := testkit.Must(foreign.Related(ctx, "t9w1", 1)); foreign.Drift() != 0 || !strings.HasPrefix(related[0].Text, "t9") {
		t.Errorf("after a refit, drift %g and related %v", foreign.Drift(), related)
	}
}

func heapBytes() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestDeletedDocumentsGiveTheirMemoryBack(t *testing.T) {
	before := heapBytes()
	x := testkit.Must(Build(t.Context(), newWriter(6).documents(12000), byTopic))
	full := heapBytes() - before
	for ids := range slices.Chunk(slices.Collect(x.IDs())[:11400], 200) {
		testkit.Must(x.Delete(t.Context(), ids...))
	}
	if left := heapBytes() - before; left > full/4 || x.Len() != 600 {
		t.Errorf("%d documents hold %.0f of %.0f bytes", x.Len(), left, full)
	}
}

func TestErrorsLeaveTheIndex(t *testing.T) {
	ctx := t.Context()
	x := indexOf(t, byTopic, "a ship", "bread")
	before := x.current.Load()
	testkit.Fails(t, errorOf(x.Delete(ctx, "1", "7")), ErrUnknownID, `"7"`)
	testkit.Fails(t, errorOf(x.Delete(ctx, "1", "1")), matrix.ErrData, "twice")
	testkit.Fails(t, errorOf(x.Add(ctx, Document{ID: "1"}, Document{ID: "1"})), matrix.ErrData, `documents 1 and 2 both have the id "1"`)
	testkit.Fails(t, errorOf(x.Add(ctx, Document{Fields: map[string][]string{"colour": nil}})), ErrUnknownField, "colour", "topic, rare")
	testkit.Fails(t, errorOf(x.Update(ctx, func(yield func(Document, error) bool) { yield(Document{}, os.ErrClosed) }, []string{"1"})), os.ErrClosed)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	testkit.Fails(t, errorOf(x.Delete(cancelled, "1")), context.Canceled)
	testkit.Fails(t, x.Refit(cancelled), context.Canceled)
	testkit.Fails(t, errorOf(x.Search(cancelled, Query{Text: "ship"})), context.Canceled)
	if x.current.Load() != before {
		t.Error("the index has changed")
	}
	testkit.Fails(t, errorOf(x.Search(ctx, Query{Like: "7"})), ErrUnknownID)
	testkit.Fails(t, errorOf(x.Search(ctx, Query{Text: "ship", Where: map[string][]string{"colour": {"red"}}})), ErrUnknownField)
	testkit.Fails(t, errorOf(x.Search(ctx, Query{Text: "ship", Offset: -1})), matrix.ErrConfig)
	testkit.Fails(t, errorOf(x.Related(ctx, "zebra", 3)), ErrNoKnownTerm)
	testkit.Fails(t, errorOf(Build(ctx, nil, Config{Language: "klingon"})), matrix.ErrConfig, "klingon", "english")
	testkit.Fails(t, errorOf(Build(ctx, nil, Config{Fields: []string{"a", "a"}})), matrix.ErrConfig)
}

func TestEmptyIndexGrows(t *testing.T) {
	ctx := t.Context()
	x := reloaded(t, indexOf(t, Config{}))
	testkit.Fails(t, errorOf(x.Search(ctx, Query{Text: "ship"})), ErrEmpty)
	testkit.Fails(t, x.Refit(ctx), ErrEmpty)
	changes := testkit.Must(x.Add(ctx, Document{Text: "a ship"}, Document{ID: "40"}, Document{Text: "bread"}))
	if got := fmt.Sprint(changes.IDs, idsOf(hitsOf(t, x, Query{Text: "ships"})), x.Drift(), x.Has("40")); got != "[1 40 41]11 true" {
		t.Error(got)
	}
	testkit.Must(0, x.Refit(ctx))
	testkit.Must(x.Delete(ctx, changes.IDs...))
	if ids := testkit.Must(reloaded(t, x).Add(ctx, Document{})).IDs; ids[0] != "42" {
		t.Errorf("the number %s was given again", ids[0])
	}
}

func TestBudgetChangesNoRanking(t *testing.T) {
	ctx, all, dir := t.Context(), newWriter(7).documents(8000), t.TempDir()
	budget := tfidf.Budget{Memory: 1 << 20, TempDir: dir}
	stored, err := BuildStream(ctx, StreamOf(all), byTopic, budget)
	if err == nil {
		t.Fatal("a megabyte was enough")
	}
	for err != nil { // the least budget is too small for the solver's copies
		short, ok := errors.AsType[*tfidf.BudgetError](err)
		if !ok {
			t.Fatal(err)
		}
		budget.Memory = short.Need * 5 / 4
		stored, err = BuildStream(ctx, StreamOf(all), byTopic, budget)
	}
	streamed, held := testkit.Must(stored.Open(ctx)), testkit.Must(Build(ctx, all, byTopic))
	testkit.Close(t, "singular values", streamed.Summary().SingularValues, held.Summary().SingularValues, 1e-3, 0)
	q := Query{Text: "t1w5 t1w90 sails", Limit: 3}
	if got, want := idsOf(hitsOf(t, streamed, q)), idsOf(hitsOf(t, held, q)); got != want || len(testkit.Must(os.ReadDir(dir))) > 0 {
		t.Errorf("found %s, want %s and no temporary file", got, want)
	}
}

// The file in testdata is never rewritten: every later release must load it.
func TestEarlierFileStillLoads(t *testing.T) {
	x := testkit.Must(Load("testdata/v2.lowrank"))
	if got := idsOf(hitsOf(t, x, Query{Text: "ships", Rank: Terms, Where: map[string][]string{"topic": {"food"}}})); got != "c" || x.Drift() != 0 {
		t.Errorf("found %q, with a drift of %g", got, x.Drift())
	}
}

func TestDamagedFileIsAnError(t *testing.T) {
	file := testkit.Must(os.ReadFile("testdata/v2.lowrank"))
	for at := 0; at < len(file); at += len(file) / 40 {
		altered := slices.Clone(file)
		altered[at] ^= 0x10
		testkit.Fails(t, errorOf(Read(t.Context(), bytes.NewReader(file[:at]))), archive.ErrDamaged)
		testkit.Fails(t, errorOf(Read(t.Context(), bytes.NewReader(altered))), archive.ErrDamaged)
	}
}

// A file with valid checksums and wrong arrays must be refused, or give an index that does not panic.
func FuzzWrongArrays(f *testing.F) {
	for array := range uint8(7) {
		for _, value := range []uint16{0, 1, 3, 5000} {
			f.Add(array, uint8(2), value)
		}
	}
	f.Fuzz(func(t *testing.T, array, at uint8, value uint16) {
		ctx, x := t.Context(), testkit.Must(Load("testdata/v2.lowrank"))
		p, sp := x.current.Load().parts[0], x.current.Load().space
		switch i := int(at); array % 7 {
		case 0:
			p.words.offsets[i%len(p.words.offsets)] = int64(value)
		case 1:
			p.words.columns[i%len(p.words.columns)] = uint32(value)
		case 2:
			p.words.counts[i%len(p.words.counts)] = value
		case 3:
			p.values.columns[i%len(p.values.columns)] = uint32(value)
		case 4:
			p.termOf[i%len(p.termOf)] = uint32(value)
		case 5:
			sp.idf[i%len(sp.idf)] = float32(value)
		case 6:
			sp.fitted.documents = int(value)
		}
		var file bytes.Buffer
		testkit.Must(0, x.Write(ctx, &file))
		x, err := Read(ctx, &file)
		if err != nil {
			testkit.Fails(t, err, archive.ErrDamaged)
			return
		}
		for _, q := range []Query{{Text: "ship bread hamlet"}, {Text: "galley"}, {Like: "b"}} {
			hitsOf(t, x, q)
		}
		testkit.Must(x.Delete(ctx, "a"))
		testkit.Must(0, x.Refit(ctx))
	})
}
