package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/text"
)

// topics finds what the entries of a dictionary of computing are about.
func topics(ctx context.Context, r report) {
	entries := dictionaryEntries(3000)
	stopWords, languages, err := nmf.StopWords(entries)
	check(err)
	r.print("languages", languages)
	vectorizer, x, err := tfidf.FitTransform[float64](ctx, entries, tfidf.Config{Text: text.Config{StopWords: stopWords}, MinDF: 2})
	check(err)
	model, w, err := nmf.FitTransform(ctx, x, nmf.Config{Components: 6})
	check(err)
	r.print("error", model.ReconstructionError())

	figure, best := chart.Panels{Title: "Topics of 3,000 entries of FOLDOC", Columns: 3}, nmf.TopRows(w, 1)
	for topic, columns := range model.TopColumns(8) {
		bars := chart.Bars{Axes: chart.Axes{Title: "Topic " + strconv.Itoa(topic+1), XLabel: "Weight"}}
		for _, j := range columns {
			bars.Names, bars.Values = append(bars.Names, vectorizer.Term(j)), append(bars.Values, model.Weight(topic, j))
		}
		headword, _, _ := strings.Cut(strings.TrimSpace(entries[best[topic][0]]), "\n")
		r.print(bars.Title, bars.Names, "(best entry: "+headword+")")
		figure.Figures = append(figure.Figures, bars)
	}
	r.draw("topics", figure)
}
