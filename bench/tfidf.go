package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

// tfidfRow times a fit that returns the matrix. args are the peer's settings, in JSON.
func tfidfRow(name, job, input string, config tfidf.Config, args string) row {
	r := row{
		Name: name, Job: job, Input: input, Error: relativeError, Tolerance: 1e-11,
		Peers: []peer{{Func: "tfidf.fit"}},
		Run:   func(t *trial) []float64 { return fitWeights[float64](t, config) },
	}
	must(0, json.Unmarshal([]byte(args), &r.Args))
	return r
}

var sklearnTerms = tfidf.Config{Text: text.Config{Tokenizer: text.Sklearn}}

func fitWeights[T matrix.Float](t *trial, config tfidf.Config) []float64 {
	documents := t.lines()
	var model *tfidf.Model[T]
	x := timed(t, func() (x *sparse.CSR[T], err error) {
		model, x, err = tfidf.FitTransform[T](t.ctx, documents, config)
		return x, err
	})
	return fingerprint(model.Terms(), x)
}

func weighDocuments[T matrix.Float](t *trial) []float64 {
	documents := t.lines()
	model := must(tfidf.Fit[T](t.ctx, documents, sklearnTerms))
	return fingerprint(model.Terms(), timed(t, func() (*sparse.CSR[T], error) { return model.Transform(t.ctx, documents) }))
}

// weighOneDocument times a pass over every 16th document, one at a time.
func weighOneDocument(t *trial) []float64 {
	documents := t.lines()
	model := must(tfidf.Fit[float64](t.ctx, documents, sklearnTerms))
	var row tfidf.Row[float64]
	return timed(t, func() ([]float64, error) {
		for i := 0; i < len(documents); i += 16 {
			must(0, model.TransformDocument(&row, documents[i]))
		}
		return row.Values, nil
	})
}

// weighCounts takes the input's values for counts.
func weighCounts[T matrix.Float](t *trial) []float64 {
	counts := load[T](t).(*sparse.CSR[T])
	return fingerprint(nil, timed(t, func() (*sparse.CSR[T], error) {
		return must(tfidf.FitCounts(t.ctx, counts, tfidf.Config{})).TransformCounts(t.ctx, counts)
	}))
}

func init() {
	for _, c := range []struct {
		name, job, input, peer string
		rows                   int
		single                 bool
		run                    func(*trial) []float64
	}{
		{"linux-doc", "tf-idf of %s", "linux-doc.txt", "fit", 1201, true, func(t *trial) []float64 { return fitWeights[float32](t, sklearnTerms) }},
		{"transform-chinese", "tf-idf transform of %s", "chinese.txt", "transform", 0, false, weighDocuments[float64]},
		{"transform-wordnet", "tf-idf transform of %s", "wordnet.txt", "transform", 50_021, true, weighDocuments[float32]},
		{"one-by-one", "tf-idf transform of every 16th of %s, one at a time", "linux-doc.txt", "one_by_one", 1201, false, weighOneDocument},
		{"counts", "tf-idf of %s as a matrix of counts", "linux-doc.npz", "counts", 0, false, weighCounts[float64]},
		{"counts-float32", "tf-idf of %s as a matrix of counts", "wordnet.npz", "counts", 0, true, weighCounts[float32]},
	} {
		r := row{
			Name: "sweep/tfidf/" + c.name, Job: fmt.Sprintf(c.job, inputName(c.input, c.rows, c.single)), Input: c.input, Rows: c.rows, Float32: c.single,
			Run: c.run, Peers: []peer{{Func: "tfidf." + c.peer}}, Error: relativeError, Tolerance: 1e-11,
		}
		if c.single {
			r.Tolerance = 1e-6
		}
		add(r)
	}
}

func init() {
	gcide := tfidfRow("tfidf", "tf-idf of GCIDE", "gcide.txt", tfidf.Config{}, `{}`)
	gcide.Peers[0].Must, gcide.Peers[0].Goal = 6, 12
	terms := func(config text.Config) tfidf.Config { return tfidf.Config{Text: config} }
	few := tfidfRow("sweep/tfidf/few", "tf-idf of 20 glosses", "wordnet.txt", tfidf.Config{}, `{}`)
	few.Rows = 20
	unfolded := tfidf.Config{Text: text.Config{Tokenizer: text.UnicodeV1}} // the peer's pattern folds no wide forms
	pairs := tfidfRow("sweep/tfidf/chinese-pairs", "tf-idf of Chinese manual pages, by pairs of characters", "chinese.txt", unfolded, `{}`)
	pairs.Peers[0].Func = "tfidf.fit_pairs"
	add(gcide, few, pairs,
		tfidfRow("sweep/tfidf/wordnet", "tf-idf of WordNet", "wordnet.txt", tfidf.Config{}, `{}`),
		tfidfRow("sweep/tfidf/chinese", "tf-idf of Chinese manual pages", "chinese.txt", sklearnTerms, `{}`),
		tfidfRow("sweep/tfidf/bigrams", "tf-idf of WordNet, words and pairs", "wordnet.txt", terms(text.Config{NGrams: [2]int{1, 2}}), `{"ngram_range": [1, 2]}`),
		tfidfRow("sweep/tfidf/pruned", "tf-idf of FOLDOC, stop words, accents and limits", "foldoc.txt",
			tfidf.Config{Text: text.Config{Tokenizer: text.Sklearn, StopWords: text.EnglishStopWords(), Accents: text.StripUnicode}, MinDF: 2, MaxShare: 0.5, Sublinear: true},
			`{"stop_words": "english", "strip_accents": "unicode", "min_df": 2, "max_df": 0.5, "sublinear_tf": true}`),
		tfidfRow("sweep/tfidf/chars", "tf-idf of FOLDOC, 3 to 5 characters", "foldoc.txt",
			terms(text.Config{Tokenizer: text.Sklearn, Unit: text.CharsInWords, NGrams: [2]int{3, 5}}), `{"analyzer": "char_wb", "ngram_range": [3, 5]}`),
		tfidfRow("sweep/tfidf/pattern", "tf-idf of FOLDOC, by a pattern", "foldoc.txt",
			terms(text.Config{Tokenizer: text.Sklearn, Pattern: `\b\w+\b`}), `{"token_pattern": "\\b\\w+\\b"}`),
		tfidfRow("sweep/tfidf/hashed", "Hashing of FOLDOC", "foldoc.txt",
			tfidf.Config{Text: text.Config{Tokenizer: text.Sklearn}, Hash: 1 << 20, NoIDF: true}, `{"n_features": 1048576}`),
	)
}

// fingerprint changes with any term, any column index or any weight.
func fingerprint[T matrix.Float](terms []string, x *sparse.CSR[T]) []float64 {
	var sum float64
	for i := range x.Rows() {
		var own float64
		columns, values := x.Row(i)
		for e, j := range columns {
			own += float64(values[e]) * float64(1+j%97)
		}
		sum += own * float64(1+i%89)
	}
	_, columns, _ := x.Raw()
	checksums := []uint32{crc32.ChecksumIEEE([]byte(strings.Join(terms, "\n"))), crc32.ChecksumIEEE(must(binary.Append(nil, binary.LittleEndian, columns)))}
	return append(convert[float64](checksums), float64(x.Rows()), float64(x.Cols()), sum)
}
