package main

import (
	"strings"
	"testing"
)

func TestLanguageAndStopWordFlags(t *testing.T) {
	inFolder(t)
	write(t, "corpus.txt", "Die Häuser\nthe system HAUS Straße\n")
	write(t, "one.txt", "THE\n")
	write(t, "two.txt", "system\n")
	for flags, want := range map[string]string{
		"--language german":                         "haus strass syst the",
		"--language german --stop-words none":       "die haus strass syst the",
		"--language german --stop-words english":    "haus strass",
		"--stop-words german":                       "haus häuser straße system the",
		"--stop-words one.txt --stop-words two.txt": "die haus häuser straße",
		"--stop-words one.txt --tokenizer sklearn":  "die haus häuser straße system",
	} {
		succeed(t, "tfidf corpus.txt --vocabulary-out terms.txt "+flags)
		equal(t, flags, strings.Join(strings.Fields(read(t, "terms.txt")), " "), want)
	}
}
