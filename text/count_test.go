package text

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

// randomCorpus has terms of every length around those where keys change form, with
// long shared prefixes and zero bytes, and a count too large for a sort key.
func randomCorpus(seed uint64, documents int) []string {
	rng := rand.New(rand.NewPCG(seed, 1))
	prefixes := []string{"", "é", "a\x00", "sevens_", "eleven_byt", strings.Repeat("long", 20)}
	corpus := make([]string, documents)
	for i := range corpus {
		var words []string
		for range rng.IntN(40) {
			words = append(words, prefixes[rng.IntN(len(prefixes))]+fmt.Sprint(rng.IntN(1+rng.IntN(4000)))+strings.Repeat("\x00", rng.IntN(5)/4))
		}
		corpus[i] = strings.Join(words, " ")
	}
	corpus[documents/2] += strings.Repeat(" 1", 70_000)
	return corpus
}

func rowsOf(t *testing.T, blocks []*Block, terms *List) (rows []map[string]int32) {
	for _, b := range blocks {
		for i := range b.Rows() {
			row := map[string]int32{}
			for e := b.Offsets[i]; e < b.Offsets[i+1]; e++ {
				if e > b.Offsets[i] && b.Columns[e] <= b.Columns[e-1] {
					t.Fatalf("row %d is out of order", len(rows))
				}
				row[terms.At(int(b.Columns[e]))] = b.Counts[e]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func TestCountsMatchMaps(t *testing.T) {
	ctx, a := t.Context(), testkit.Must(NewAnalyzer(Config{Tokenize: strings.Fields}))
	for _, documents := range []int{1, 30, 2000} {
		corpus, all := randomCorpus(uint64(documents), documents), map[string]Frequency{}
		var want []map[string]int32
		for _, document := range corpus {
			row := map[string]int32{}
			for term := range strings.FieldsSeq(document) {
				row[term]++
			}
			for term, n := range row {
				all[term] = Frequency{all[term].Documents + 1, all[term].Total + int64(n)}
			}
			want = append(want, row)
		}

		counter := a.NewCounter()
		blocks := append(testkit.Must(counter.Add(ctx, corpus[:documents/3])), testkit.Must(counter.Add(ctx, corpus[documents/3:]))...)
		f := testkit.Must(counter.Frequencies(ctx))
		if !slices.Equal(f.terms.Strings(), slices.Sorted(maps.Keys(all))) || f.Documents() != int64(documents) {
			t.Fatalf("%d documents: the terms are wrong", documents)
		}
		var kept []uint32
		for i := range f.Len() {
			if f.At(i) != all[f.Term(i)] {
				t.Fatalf("%q has %v, want %v", f.Term(i), f.At(i), all[f.Term(i)])
			}
			if i%3 != 1 {
				kept = append(kept, uint32(i))
			}
		}
		vocabulary := testkit.Must(f.Vocabulary(ctx, kept))
		for _, row := range want {
			maps.DeleteFunc(row, func(term string, _ int32) bool {
				_, ok := vocabulary.Column(term)
				return !ok
			})
		}

		testkit.Must(0, counter.Keep(kept))
		testkit.Must(0, counter.Finish(ctx, blocks))
		again := testkit.Must(a.WithVocabulary(vocabulary).Count(ctx, corpus))
		for _, got := range [][]*Block{blocks, again} {
			if !slices.EqualFunc(rowsOf(t, got, vocabulary.Terms()), want, maps.Equal) {
				t.Fatalf("%d documents: the counts are wrong", documents)
			}
		}
	}
}

func TestShardsMergeIntoTheWhole(t *testing.T) {
	ctx, a, corpus := t.Context(), testkit.Must(NewAnalyzer(Config{NGrams: [2]int{1, 2}})), randomCorpus(1, 100)
	whole := testkit.Must(a.Frequencies(ctx, corpus))
	for _, size := range []int{1, 37} {
		parts := []*Frequencies{testkit.Must(a.Frequencies(ctx, nil))}
		var terms []string
		var counts []Frequency
		for shard := range slices.Chunk(corpus, size) {
			f := testkit.Must(a.Frequencies(ctx, shard))
			parts, terms, counts = append(parts, f), append(terms, f.terms.Strings()...), append(counts, f.counts...)
		}
		if !reflect.DeepEqual(testkit.Must(Merge(ctx, parts...)), whole) || !reflect.DeepEqual(testkit.Must(NewFrequencies(ctx, 100, terms, counts)), whole) {
			t.Errorf("shards of %d differ from the whole", size)
		}
	}
	_, err := NewFrequencies(ctx, 2, []string{"a"}, []Frequency{{3, 3}})
	testkit.Fails(t, err, matrix.ErrData, `"a"`)
}

func TestManyEmptyDocuments(t *testing.T) {
	x := testkit.Must(testkit.Must(NewAnalyzer(Config{})).WithHashing(1<<20, true))
	blocks := testkit.Must(x.Count(t.Context(), append(make([]string, blockRows+5), "cat the café the")))
	want := &Block{Offsets: []int64{0, 0, 0, 0, 0, 0, 3}, Columns: []uint32{286878, 300839, 790280}, Counts: []int32{-2, 1, 1}}
	if len(blocks) != 2 || blocks[0].Rows() != blockRows || !reflect.DeepEqual(blocks[1], want) {
		t.Errorf("%d blocks, and the last is %+v; want 2, and %+v", len(blocks), blocks[len(blocks)-1], want)
	}
}

func TestCountsAddUpAcrossThePiecesOfADocument(t *testing.T) {
	ctx, a, corpus := t.Context(), testkit.Must(NewAnalyzer(Config{})), []string{"bb", "cc " + strings.Repeat("aa ", piece) + "bb cc"}
	counter := a.NewCounter()
	blocks := testkit.Must(counter.Add(ctx, corpus))
	vocabulary := testkit.Must(testkit.Must(counter.Frequencies(ctx)).Vocabulary(ctx, []uint32{0, 1, 2}))
	testkit.Must(0, counter.Finish(ctx, blocks))
	want := []map[string]int32{{"bb": 1}, {"aa": piece, "bb": 1, "cc": 2}}
	for _, blocks := range [][]*Block{blocks, testkit.Must(a.WithVocabulary(vocabulary).Count(ctx, corpus))} {
		if got := rowsOf(t, blocks, vocabulary.Terms()); !slices.EqualFunc(got, want, maps.Equal) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// Terms takes a document whole, and so is the reference for counting it by sections.
func TestSectionsChangeNoCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	parts := strings.Split("ab|Cd|the|ΟΣ|é|e\u0301|\u0301|İ|我喜|猫|¨|\u00a0|.|x| | | |  |\n|\t", "|")
	var long strings.Builder
	for long.Len() < 2*sectionBytes {
		long.WriteString(parts[rng.IntN(len(parts))])
	}
	// Its first cut is in a run of stop words that outlasts a section.
	gap := "first" + strings.Repeat(" the", sectionBytes/2+9) + " then last"
	for _, config := range []Config{
		{},
		{NGrams: [2]int{1, 3}, StopWords: []string{"the"}},
		{NGrams: [2]int{2, 2}, Tokenizer: Sklearn, Accents: StripUnicode},
		{Pattern: `\b\S+\B`, NGrams: [2]int{1, 2}},
		{Pattern: `\w+\s+\w+`},
		{Pattern: `\S+$`},
		{Unit: Chars, NGrams: [2]int{1, 3}, Accents: StripASCII},
		{Unit: Chars, NGrams: [2]int{2, 2}},
		{Unit: CharsInWords, NGrams: [2]int{2, 3}},
	} {
		a, corpus := testkit.Must(NewAnalyzer(config)), []string{long.String(), gap, "ab cd"}
		var want []map[string]int32
		for _, document := range corpus {
			row := map[string]int32{}
			for _, term := range testkit.Must(a.Terms(document)) {
				row[term]++
			}
			want = append(want, row)
		}
		f := testkit.Must(a.Frequencies(t.Context(), corpus))
		blocks := testkit.Must(a.WithVocabulary(vocabularyOfDistinct(f.terms)).Count(t.Context(), corpus))
		if !slices.EqualFunc(rowsOf(t, blocks, f.terms), want, maps.Equal) {
			t.Errorf("%+v: the counts are wrong", config)
		}
	}
	_, err := testkit.Must(NewAnalyzer(Config{})).Frequencies(t.Context(), []string{gap + "\xff"})
	testkit.Fails(t, err, matrix.ErrData, fmt.Sprint("byte ", len(gap)))
}

func TestLongDocumentTakesLittleMemory(t *testing.T) {
	const repeats = 2 * piece
	var s Scratch
	x := testkit.Must(testkit.Must(NewAnalyzer(Config{})).WithHashing(1<<20, true))
	b := testkit.Must(x.CountOne(&s, strings.Repeat("cat the ", repeats)))
	if !slices.Equal(b.Counts, []int32{-repeats, repeats}) || cap(s.sorter.keys) >= 2*repeats || cap(s.scanner.text) > 4*sectionBytes {
		t.Errorf("the counts are %v, with room for %d keys and %d bytes", b.Counts, cap(s.sorter.keys), cap(s.scanner.text))
	}
}

func TestCancellingStopsInsideADocument(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := testkit.Must(NewAnalyzer(Config{Unit: Chars, NGrams: [2]int{1, 3}}))
	counter, document := a.NewCounter(), strings.Repeat("a", piece) // its n-grams make three pieces
	testkit.Must(counter.Add(ctx, nil))
	cancel()
	if s := counter.shards[0]; !errors.Is(s.addRow(ctx, a, document), context.Canceled) || s.table.list.Len() != 1 {
		t.Errorf("counting went on to find %q", s.table.list.Strings())
	}
	var s Scratch
	if err := testkit.Must(a.WithHashing(8, true)).addRow(ctx, &s, document); !errors.Is(err, context.Canceled) || len(s.sorter.keys) != piece {
		t.Errorf("hashing gave %v after %d terms", err, len(s.sorter.keys))
	}
	words := strings.Repeat("aa ", sectionBytes) + "late"
	if s := counter.shards[0]; !errors.Is(s.addRow(ctx, testkit.Must(NewAnalyzer(Config{})), words), context.Canceled) || s.start != 0 {
		t.Errorf("counting went on to byte %d", s.start)
	}
	spans := new(matcher).appendMatches(ctx, nil, testkit.Must(compilePattern("a")), []byte(document+document))
	if len(spans) > piece+1 {
		t.Errorf("matching went on for %d tokens", len(spans))
	}
}
