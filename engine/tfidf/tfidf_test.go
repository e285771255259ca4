package tfidf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

func randomCorpus(documents int) []string {
	rng, corpus := rand.New(rand.NewPCG(1, 2)), make([]string, documents)
	for i := range corpus {
		for range rng.IntN(30) {
			corpus[i] += fmt.Sprintf("wö%d ", rng.IntN(1+rng.IntN(60)))
		}
	}
	return corpus
}

func fitted(t *testing.T, corpus []string, config Config) (*Model[float64], *sparse.CSR[float64]) {
	t.Helper()
	m, x, err := FitTransform[float64](t.Context(), corpus, config)
	if err != nil {
		t.Fatal(err)
	}
	return m, x
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestEveryPathGivesTheSameBits(t *testing.T) {
	text.Register("fields", strings.Fields)
	corpus := randomCorpus(1200)
	for name, config := range map[string]Config{
		"default":    {},
		"pruned":     {Text: text.Config{NGrams: [2]int{1, 2}, StopWords: []string{"wö0"}}, MinDF: 3, MaxShare: 0.3, MaxFeatures: 200, Sublinear: true},
		"fixed":      {Text: text.Config{Registered: "fields"}, Vocabulary: []string{"wö7", "none", "wö1"}, NoSmoothing: true, Norm: L1},
		"hashed":     {Hash: 16, Sublinear: true},
		"raw hashed": {Text: text.Config{Pattern: `\d`}, Hash: text.MaxTerms, Binary: true, NoIDF: true, Norm: NoNorm},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, path, budget := t.Context(), filepath.Join(t.TempDir(), "model"), Budget{Memory: 4 << 20, TempDir: t.TempDir()}
			m, want := fitted(t, corpus, config)
			same(t, "settings", m.Config(), config)

			alone := testkit.Must(Fit[float64](work.WithThreads(ctx, 1), corpus, config))
			same(t, "one thread", testkit.Must(alone.Transform(ctx, corpus)), want)

			testkit.Must(0, m.Save(path))
			loaded := testkit.Must(Load[float64](path))
			same(t, "loaded", testkit.Must(loaded.Transform(ctx, corpus)), want)
			same(t, "loaded settings", loaded.Config(), config)

			var row Row[float64]
			for i, document := range corpus[:50] {
				testkit.Must(0, m.TransformDocument(&row, document))
				if columns, values := want.Row(i); !slices.Equal(row.Indices, columns) || !slices.Equal(row.Values, values) {
					t.Fatalf("document %d alone differs", i)
				}
			}

			streamed, rows, err := FitStream[float64](ctx, text.StreamOf(corpus), config, budget)
			testkit.Must(0, err)
			for _, rows := range []*Spilled[float64]{rows, testkit.Must(streamed.TransformStream(ctx, text.StreamOf(corpus), budget))} {
				same(t, "streamed", testkit.Must(rows.Collect(ctx)), want)
				same(t, "several records, entries, no ids", []any{rows.records.Len() > 1, rows.NNZ(), rows.IDs().Len()}, []any{true, want.NNZ(), 0})
				testkit.Must(0, rows.Close())
			}

			merged, err := FitFrequencies[float64](ctx, testkit.Must(m.analyzer.Frequencies(ctx, corpus)), config)
			if name == "hashed" {
				testkit.Fails(t, err, matrix.ErrConfig, "NoIDF")
				return
			}
			same(t, "from frequencies", testkit.Must(testkit.Must(merged, err).Transform(ctx, corpus)), want)
		})
	}
}

func TestOneDocumentAllocatesNothing(t *testing.T) {
	document := "The Cafe\u0301 of ΟΔΟΣ 我喜欢猫 " + strings.Repeat("wö1 wö2 ", 100)
	for _, config := range []Config{
		{Text: text.Config{NGrams: [2]int{1, 2}, StopWords: text.EnglishStopWords()}},
		{Text: text.Config{Unit: text.CharsInWords, Accents: text.StripUnicode}, Hash: 100},
		{Text: text.Config{Pattern: `\w+`}},
	} {
		m, _ := fitted(t, randomCorpus(10), config)
		var row Row[float64]
		transform := func() { testkit.Must(0, m.TransformDocument(&row, document)) }
		transform()
		same(t, "allocations", testing.AllocsPerRun(10, transform), 0.0)
	}
}

func TestTiesAtMaxFeaturesGoByTerm(t *testing.T) {
	var words []string
	for i := range 40 {
		words = append(words, fmt.Sprintf("w%02d", 39-i))
	}
	m, _ := fitted(t, []string{strings.Join(words, " "), "w00 w07 w14 w21 w28 w35"}, Config{MaxFeatures: 9})
	same(t, "terms", m.Terms(), strings.Fields("w00 w01 w02 w03 w07 w14 w21 w28 w35"))
}

func TestSharesAreInclusive(t *testing.T) {
	corpus := make([]string, 100)
	for _, df := range []int{6, 7, 29, 30} {
		for i := range df {
			corpus[i] += fmt.Sprintf(" in%d", df)
		}
	}
	m, _ := fitted(t, corpus, Config{MinShare: 0.07, MaxShare: 0.29})
	same(t, "terms", m.Terms(), []string{"in29", "in7"})
}

func TestUnseenTermHasNoWeight(t *testing.T) {
	m, _ := fitted(t, []string{"aa bb", "aa"}, Config{Vocabulary: []string{"aa", "zz"}, NoSmoothing: true})
	x := testkit.Must(m.Transform(t.Context(), []string{"aa zz", "zz"}))
	same(t, "weights", []float64{x.At(0, 0), x.At(0, 1), x.At(1, 1)}, []float64{1, 0, 0})
}

func TestCountsWithDuplicatesAndStoredZeros(t *testing.T) {
	for _, scale := range []float64{1, 1e-200, 1e200} {
		counts := testkit.Must(sparse.New(2, 2, []int64{0, 3, 5}, []uint32{1, 0, 0, 0, 1}, []float64{4 * scale, scale, 2 * scale, 0, 5 * scale}))
		m := testkit.Must(FitCounts(t.Context(), counts, Config{}))
		idf := 1 + math.Log(1.5)
		testkit.Close(t, "idf", m.IDF(), []float64{idf, 1}, 1e-14, 0)
		_, _, values := testkit.Must(m.TransformCounts(t.Context(), counts)).Raw()
		testkit.Close(t, "weights", values, []float64{3 * idf / math.Hypot(3*idf, 4), 4 / math.Hypot(3*idf, 4), 0, 1}, 1e-14, 0)
		_, err := m.Transform(t.Context(), []string{"text"})
		testkit.Fails(t, err, matrix.ErrConfig, "counts")

		m = testkit.Must(FitCounts(t.Context(), counts, Config{Sublinear: true}))
		same(t, "a stored zero", testkit.Must(m.TransformCounts(t.Context(), counts)).At(1, 0), 0.0)
	}
	_, err := FitCounts(t.Context(), sparse.FromDense(testkit.Rows([]float64{1, math.NaN()})), Config{})
	testkit.Fails(t, err, matrix.ErrNotFinite, "column 1")
	_, err = FitCounts(t.Context(), sparse.FromDense(testkit.G(2, 2)), Config{MinDF: 2})
	testkit.Fails(t, err, matrix.ErrConfig, "only")
}

func TestBadInput(t *testing.T) {
	good := []string{"one two", "two three"}
	for _, c := range []struct {
		corpus []string
		config Config
		kind   error
		words  string
	}{
		{nil, Config{}, matrix.ErrEmpty, "no documents"},
		{nil, Config{Hash: 4}, matrix.ErrEmpty, "no documents"},
		{[]string{"a b", "", "!"}, Config{}, matrix.ErrEmpty, "vocabulary is empty"},
		{append(randomCorpus(900), "caf\xe9"), Config{}, matrix.ErrData, "document 900: bad data: byte 3"},
		{good, Config{MinDF: 3}, matrix.ErrEmpty, "lower MinDF"},
		{good, Config{MinDF: 3, MaxDF: 2}, matrix.ErrConfig, "MaxDF"},
		{good, Config{MaxShare: math.NaN()}, matrix.ErrConfig, "MaxShare"},
		{good, Config{Hash: -1}, matrix.ErrConfig, "hash"},
		{good, Config{Hash: 8, MinDF: 2}, matrix.ErrConfig, "Hash"},
		{good, Config{Vocabulary: []string{}}, matrix.ErrEmpty, "no terms"},
		{good, Config{Vocabulary: []string{"one", "one"}}, matrix.ErrConfig, `"one" twice`},
		{good, Config{Norm: 9}, matrix.ErrConfig, "norm"},
	} {
		_, err := Fit[float32](t.Context(), c.corpus, c.config)
		testkit.Fails(t, err, c.kind, c.words)
		_, _, err = FitStream[float32](t.Context(), text.StreamOf(c.corpus), c.config, Budget{Memory: 4 << 20})
		testkit.Fails(t, err, c.kind, c.words)
	}
	m, _ := fitted(t, good, Config{Text: text.Config{Tokenize: strings.Fields}})
	testkit.Fails(t, m.Save(filepath.Join(t.TempDir(), "model")), matrix.ErrConfig, "text.Register")
}

func TestStreamStops(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for kind, document := range map[error]func(i int) (string, error){
		broken:             func(i int) (string, error) { return "some text", map[int]error{5000: broken}[i] },
		matrix.ErrTooLarge: func(i int) (string, error) { return fmt.Sprint("term", i), nil },
	} {
		testkit.Fails(t, fitEndless(ctx, t, document), kind)
	}
	testkit.Fails(t, fitEndless(ctx, t, func(i int) (string, error) {
		if i == 5000 {
			cancel()
		}
		return "", nil
	}), context.Canceled)
}

func fitEndless(ctx context.Context, t *testing.T, document func(i int) (string, error)) error {
	dir := t.TempDir()
	_, _, err := FitStream[float64](ctx, func(yield func(text.Document, error) bool) {
		for i := 0; ; i++ {
			if body, err := document(i); !yield(text.Document{Text: body}, err) {
				return
			}
		}
	}, Config{}, Budget{Memory: 2 << 20, TempDir: dir})
	same(t, "files left", len(testkit.Must(os.ReadDir(dir))), 0)
	return err
}

func TestStreamNamesItsRows(t *testing.T) {
	_, rows, err := FitStream[float64](t.Context(), func(yield func(text.Document, error) bool) {
		for _, id := range []string{"", "2", "third", ""} {
			yield(text.Document{ID: id, Text: "text"}, nil)
		}
	}, Config{}, Budget{})
	testkit.Must(0, err)
	defer rows.Close()
	same(t, "ids", rows.IDs().Strings(), []string{"1", "2", "third", "4"})
}

func TestLongRowsAreNormalisedAccurately(t *testing.T) {
	const n = 1 << 21
	columns := make([]uint32, n)
	for j := range columns {
		columns[j] = uint32(j)
	}
	counts := testkit.Must(sparse.New(1, n, []int64{0, n}, columns, slices.Repeat([]float64{0.1}, n)))
	for norm, want := range map[Norm]float64{L1: 1.0 / n, L2: 1 / math.Sqrt(n)} {
		m := testkit.Must(FitCounts(t.Context(), counts, Config{NoIDF: true, Norm: norm}))
		_, values := testkit.Must(m.TransformCounts(t.Context(), counts)).Row(0)
		testkit.Close(t, norm.String(), values[:1], []float64{want}, 1e-12, 0)
	}
}
