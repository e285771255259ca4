package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/matrix"
)

// topicFlags says how much the summary shows of each component of an NMF.
type topicFlags struct{ terms, documents int }

func (o *topicFlags) declare(f option.Set) {
	f.Int(&o.terms, 1, "top-terms", "list so many terms or columns of each component, in full (default 10)")
	f.Int(&o.documents, 1, "top-documents", "list so many of the documents or rows that each component weighs most")
}

// forTopics leaves out the words that would make topics unreadable, unless the flags choose the terms.
func (j *job[T]) forTopics(config tfidf.Config) (tfidf.Config, error) {
	if j.flags(textFlags).Given("stop-words", "language", "vocabulary", "analyzer", "token-pattern") {
		return config, nil
	}
	words, languages, err := nmf.StopWords(j.corpus.texts)
	if config.Text.StopWords = words; words != nil {
		kinds := "numbers and words that nearly all documents have"
		for _, language := range slices.Backward(languages) {
			kinds = language.String() + " stop words, " + kinds
		}
		j.notice("the topics leave out %s; --stop-words none keeps them", kinds)
	}
	return config, err
}

// reportTopics has the summary list each component at length, if the flags ask for that.
func (j *job[T]) reportTopics(o topicFlags, m *nmf.Model[T], w *matrix.Dense[T], documents []string) {
	if o == (topicFlags{}) {
		return
	}
	before := j.details
	j.details = func(r *report.Report) {
		if before != nil {
			before(r)
		}
		v, ids := j.fitted.view(), namesOrNumbers(j.in.names.IDs, w.Rows())
		columns, rows := topColumns(m, cmp.Or(o.terms, topCount)), nmf.TopRows(w, o.documents)
		v.reportTop(r, columns)
		best := make([][]report.Object, len(rows))
		for c := range columns {
			var terms []string
			for _, column := range columns[c] {
				terms = append(terms, v.columnName(column))
			}
			r.Lines = append(r.Lines, fmt.Sprintf("%3d  %s", c+1, strings.Join(terms, ", ")))
			best[c] = make([]report.Object, len(rows[c]))
			for at, i := range rows[c] {
				best[c][at].Set("id", ids[i])
				best[c][at].Set("weight", float64(w.At(i, c)))
				line := "       " + ids[i]
				if documents != nil {
					line += ": " + opening(documents[i])
				}
				r.Lines = append(r.Lines, line)
			}
		}
		if o.documents > 0 {
			r.Set("top_documents", best)
		}
	}
}

// opening returns the start of a document, on one line.
func opening(document string) string {
	const width = 80
	var letters []rune
	for word := range strings.FieldsSeq(document) {
		if letters = append(append(letters, ' '), []rune(word)...); len(letters) > width+1 {
			return string(letters[1:width]) + "…"
		}
	}
	return string(slices.Delete(letters, 0, min(1, len(letters))))
}
