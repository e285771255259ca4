package nmf

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lowrank-go/lowrank/text"
)

// StopWords returns the words that would crowd the topics of these documents, for
// text.Config.StopWords: the stop words of their languages, which it also returns, their
// numbers, and from 100 documents on the words that over four fifths of them have.
// It reads the start of at most 2,000 documents, evenly spaced. If that would leave
// no word, it returns none.
func StopWords(documents []string) (words []string, languages []text.Language, err error) {
	counts, sampled, err := sampleWords(documents)
	if err != nil {
		return nil, nil, named(err)
	}
	share := shareOf(counts)
	take := func(list []string) {
		words = append(words, list...)
		for _, word := range list {
			delete(counts, word)
		}
	}
	// A text has about 40% of its words in its own language's list, and a few percent in others.
	for {
		best, most := text.NoLanguage, 0.05
		for language := range text.Language(len(text.LanguageNames())) {
			list := language.StopWords()
			if language != text.English { // two words are no evidence: "sea" is Spanish too, and "war" German
				slices.SortFunc(list, func(a, b string) int { return counts[b].tokens - counts[a].tokens })
				list = list[min(2, len(list)):]
			}
			if covered := share(list); covered > most {
				best, most = language, covered
			}
		}
		if best == text.NoLanguage {
			break
		}
		languages = append(languages, best)
		if take(best.StopWords()); best == text.English {
			take(text.EnglishStopWords())
		}
	}
	var numbers, common []string
	for word, count := range counts {
		if strings.TrimFunc(word, unicode.IsDigit) == "" {
			numbers = append(numbers, word)
		} else if sampled >= 100 && 5*count.documents > 4*sampled {
			common = append(common, word)
		}
	}
	if share(numbers) < 0.5 { // or else they are the subject
		take(numbers)
	}
	if take(common); len(counts) == 0 {
		return nil, nil, nil
	}
	slices.Sort(words)
	return slices.Compact(words), languages, nil
}

type wordCount struct{ tokens, documents, lastDocument int }

func sampleWords(documents []string) (counts map[string]wordCount, sampled int, err error) {
	const mostDocuments, mostBytes = 2000, 4096
	analyzer, err := text.NewAnalyzer(text.Config{})
	if err != nil {
		return nil, 0, err
	}
	counts, sampled = map[string]wordCount{}, min(len(documents), mostDocuments)
	for i := range sampled {
		document := documents[i*len(documents)/sampled]
		terms, err := analyzer.Terms(strings.ToValidUTF8(document[:min(len(document), mostBytes)], " "))
		if err != nil {
			return nil, 0, err
		}
		for _, term := range terms {
			count := counts[term]
			if count.tokens++; count.documents == 0 || count.lastDocument != i {
				count.documents, count.lastDocument = count.documents+1, i
			}
			counts[term] = count
		}
	}
	return counts, sampled, nil
}

// shareOf returns a function that tells what share of all tokens some words make up.
// Words that are deleted from counts later no longer count, but the total stays.
func shareOf(counts map[string]wordCount) func(words []string) float64 {
	total := 0
	for _, count := range counts {
		total += count.tokens
	}
	return func(words []string) float64 {
		sum := 0
		for _, word := range words {
			sum += counts[word].tokens
		}
		return float64(sum) / float64(max(1, total))
	}
}
