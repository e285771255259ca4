package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

func (s *session) tfidf() *cobra.Command {
	return fitCommand(s, method[tfidfFlags]{
		name: "tfidf", short: "Turn documents into a sparse matrix of term weights",
		example: `  lowrank tfidf corpus.txt --min-df 2 -o weights.npz --vocabulary-out terms.txt`,
		reads:   texts, streams: true,
		declare: (*tfidfFlags).declare, prepare: (*tfidfFlags).prepare,
		fit32: fitTFIDF[float32], fit64: fitTFIDF[float64],
	})
}

// tfidfFlags is the flags of every method that reads text.
type tfidfFlags struct {
	config     tfidf.Config
	ngrams     []int
	stopWords  []string
	vocabulary string
}

func (o *tfidfFlags) declare(f option.Set) {
	c := &o.config
	f = f.Under(textFlags)
	f.CountOrShare(&c.MinDF, 0, &c.MinShare, option.Unit, "min-df", "drop terms in fewer documents than this count, or share if it has a decimal point").For("MinDF", "MinShare")
	f.CountOrShare(&c.MaxDF, 1, &c.MaxShare, option.Share, "max-df", "drop terms in more documents than this count or share").For("MaxDF", "MaxShare")
	f.Int(&c.MaxFeatures, 1, "max-features", "keep only the most frequent terms").For("MaxFeatures")
	f.Func("language", "take stems, fold case and drop stop words by the rules of `NAME`, such as english (default none)", func(name string) error {
		return c.Text.Language.UnmarshalText([]byte(name))
	}).For("Language")
	f.Func("stop-words", "drop the words of a `LIST`: a language, a file, or none; may be repeated", func(list string) error {
		if o.stopWords = append(o.stopWords, list); list == "" {
			return errors.New("it is empty")
		}
		return nil
	}).For("StopWords")
	f.Ints(&o.ngrams, ",", "ngrams", "terms have `MIN,MAX` words or characters, such as 1,2 (default 1,1)").For("NGrams")
	f.Enum(&c.Text.Unit, "analyzer", "what terms are made of", "word", "char", "char_wb").For("Unit")
	f.Enum(&c.Text.Tokenizer, "tokenizer", "the rule that finds words", "unicode", "sklearn", "unicode-v1").For("Tokenizer")
	f.String(&c.Text.Pattern, "token-pattern", "words are the matches of `REGEXP`").For("Pattern")
	f.Bool(&c.Text.KeepCase, "keep-case", "tell upper case from lower").For("KeepCase")
	f.Enum(&c.Text.Accents, "strip-accents", "drop accents, or all but ASCII", "keep", "unicode", "ascii").For("Accents")
	f.String(&o.vocabulary, "vocabulary", "use the terms in `FILE`, one a line, as the columns").For("Vocabulary")
	f.Int(&c.Hash, 1, "hash", "hash terms into this many columns, and keep no vocabulary").For("Hash")
	f.Bool(&c.Unsigned, "unsigned", "give hashed terms no alternating sign").For("Unsigned")
	f.Bool(&c.Sublinear, "sublinear-tf", "take 1 + ln(count) for a term's count").For("Sublinear")
	f.Bool(&c.Binary, "binary", "count a term once in each document").For("Binary")
	f.Bool(&c.NoIDF, "no-idf", "weigh rare and common terms alike").For("NoIDF")
	f.Bool(&c.NoSmoothing, "no-smooth-idf", "add no imagined document that has every term").For("NoSmoothing")
	f.Enum(&c.Norm, "norm", "the norm in which each row has length 1", "l2", "l1", "none").For("Norm")
}

func (o *tfidfFlags) prepare(s *session, shared *fitFlags) (err error) {
	c := &o.config
	if len(o.ngrams) > 2 {
		return usagef("--ngrams takes the least and the most, such as 1,2")
	} else if len(o.ngrams) > 0 {
		c.Text.NGrams = [2]int{o.ngrams[0], o.ngrams[len(o.ngrams)-1]}
	}
	if err := s.usage(s.flags(textFlags).OneOf("hash", "vocabulary-out")); err != nil {
		return err
	}
	if c.Text.StopWords, err = s.stopWords(o.stopWords, &c.Text, shared); err != nil {
		return err
	}
	if o.vocabulary != "" {
		if c.Vocabulary, err = s.readList("--vocabulary", o.vocabulary, shared); err != nil {
			return err
		}
	}
	return s.usage(c.Check())
}

// stopWords returns the words of the lists that --stop-words names, and unless one
// of those is "none", the stop words of the language.
func (s *session) stopWords(lists []string, c *text.Config, shared *fitFlags) (words []string, err error) {
	if c.Unit == text.Words && !slices.Contains(lists, "none") {
		words = c.Language.StopWords()
	}
	for _, list := range lists {
		switch language := slices.Index(text.LanguageNames(), list); {
		case list == "english":
			words = append(words, text.EnglishStopWords()...)
		case language >= 0:
			words = append(words, text.Language(language).StopWords()...)
		default:
			lines, err := s.readList("--stop-words", list, shared)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("%w; the built-in lists are %s", err, strings.Join(text.LanguageNames()[1:], ", "))
			} else if err != nil {
				return nil, err
			}
			all := strings.Join(lines, " ")
			if c.Tokenizer == text.Sklearn && !c.KeepCase && c.Language == text.NoLanguage { // otherwise the analyzer does it
				all = strings.ToLower(all)
			}
			words = append(words, strings.Fields(all)...)
		}
	}
	return words, nil
}

// readList returns the lines that are not empty of the file that a flag names.
func (s *session) readList(flag, path string, shared *fitFlags) ([]string, error) {
	shared.otherInputs = append(shared.otherInputs, path)
	ctx := s.cmd.Context()
	file, err := files.Open(ctx, path, files.Options{Format: files.Lines, Stdin: s.stdin})
	if err != nil {
		return nil, fmt.Errorf("%s %w", flag, err)
	}
	s.closeLater(file)
	lines, err := files.ReadTexts(ctx, file)
	if errors.Is(err, matrix.ErrEmpty) {
		return []string{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s %w", flag, err)
	}
	return slices.DeleteFunc(lines.Texts, func(line string) bool { return line == "" }), nil
}

func fitTFIDF[T matrix.Float](ctx context.Context, j *job[T], o *tfidfFlags) error {
	vectorizer, err := j.vectorize(ctx, o.config)
	if err != nil {
		return err
	}
	j.z = j.x
	j.fitted.Model, err = pipeline.Assemble[T](nil, vectorizer)
	return err
}

// vectorize turns the job's corpus into its matrix.
func (j *job[T]) vectorize(ctx context.Context, config tfidf.Config) (*tfidf.Model[T], error) {
	if j.corpus.stream == nil {
		vectorizer, x, err := tfidf.FitTransform[T](ctx, j.corpus.take(), config)
		if err == nil {
			j.x, j.details = x, entryCount(x.NNZ())
		}
		return vectorizer, err
	}
	vectorizer, x, err := tfidf.FitStream[T](ctx, j.corpus.stream, config, j.budget.forText())
	if err != nil {
		return nil, err
	}
	j.x, j.details = x, entryCount(x.NNZ())
	return vectorizer, adoptSpilled(ctx, j.session, j.in, x)
}

// entryCount reports the size of a tf-idf matrix.
func entryCount(entries int) func(*report.Report) {
	return func(r *report.Report) {
		r.Set("nnz", entries)
		r.Fact("entries", "%s", report.Count(entries))
	}
}

func (v *view[T]) showTFIDF(m *tfidf.Model[T]) {
	v.title, v.samples = "Tf-idf", m.Samples()
	v.figure = func(ctx context.Context, z matrix.Source[T], in *input) (figure, error) {
		rows, cols := z.Dims()
		means := make([]float64, cols)
		err := z.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
			csr, _ := block.(*sparse.CSR[T])
			for i := range csr.Rows() {
				indices, values := csr.Row(i)
				for e, j := range indices {
					means[j] += float64(values[e]) / float64(rows)
				}
			}
			return nil
		})
		heaviest := largest(means, 25)
		return v.bars("The heaviest terms of "+in.title(), "Mean weight", heaviest, func(j int) float64 { return means[j] }), err
	}
}
