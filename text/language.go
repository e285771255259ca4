package text

import (
	"embed"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"github.com/lowrank-go/lowrank/internal/enum"
)

// Language is one for which there are a Snowball stemmer and a list of stop words.
type Language int

// The languages.
const (
	NoLanguage Language = iota
	Arabic
	Danish
	Dutch
	English
	Finnish
	French
	German
	Hungarian
	Irish
	Italian
	Norwegian
	Portuguese
	Romanian
	Russian
	Spanish
	Swedish
	Tamil
	Turkish
)

// A saved model names its language, so a stemmer that changed its results would need a new name.
var languages = [...]struct {
	name    string
	stem    func(*snowballstem.Env) bool
	respell *strings.Replacer // to the letters that the stemmer was written for
}{
	NoLanguage: {name: "none"},
	Arabic:     {name: "arabic", stem: arabic.Stem},
	Danish:     {name: "danish", stem: danish.Stem},
	Dutch:      {name: "dutch", stem: dutch.Stem},
	English:    {name: "english", stem: english.Stem},
	Finnish:    {name: "finnish", stem: finnish.Stem},
	French:     {name: "french", stem: french.Stem},
	German:     {name: "german", stem: german.Stem},
	Hungarian:  {name: "hungarian", stem: hungarian.Stem},
	Irish:      {name: "irish", stem: irish.Stem},
	Italian:    {name: "italian", stem: italian.Stem},
	Norwegian:  {name: "norwegian", stem: norwegian.Stem},
	Portuguese: {name: "portuguese", stem: portuguese.Stem},
	Romanian:   {name: "romanian", stem: romanian.Stem, respell: strings.NewReplacer("ș", "ş", "ț", "ţ")},
	Russian:    {name: "russian", stem: russian.Stem, respell: strings.NewReplacer("ё", "е")},
	Spanish:    {name: "spanish", stem: spanish.Stem},
	Swedish:    {name: "swedish", stem: swedish.Stem},
	Tamil:      {name: "tamil", stem: tamil.Stem},
	Turkish:    {name: "turkish", stem: turkish.Stem},
}

// LanguageNames returns the name of each [Language], beginning with "none".
func LanguageNames() []string {
	names := make([]string, len(languages))
	for i, language := range languages {
		names[i] = language.name
	}
	return names
}

var languageNames = enum.New[Language]("language", LanguageNames()...)

func (l Language) String() string { return languageNames.String(l) }

// MarshalText implements encoding.TextMarshaler.
func (l Language) MarshalText() ([]byte, error) { return languageNames.Marshal(l) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Language) UnmarshalText(name []byte) error { return languageNames.Unmarshal(l, name) }

//go:embed stopwords/*.txt
var stopLists embed.FS

// StopWords returns the language's articles, pronouns, prepositions and auxiliary
// verbs, or nil for [NoLanguage]. Most of the lists are the Snowball project's:
// stopwords/README.md gives their sources and licences.
func (l Language) StopWords() []string { return stopList(l.String()) }

// EnglishStopWords returns the 318 words of scikit-learn's "english" list, which
// comes from the Glasgow Information Retrieval Group. Unlike English.StopWords, it
// has some that carry meaning, such as "system", "bill" and "fire".
func EnglishStopWords() []string { return stopList("sklearn") }

func stopList(name string) []string {
	list, err := stopLists.ReadFile("stopwords/" + name + ".txt")
	if err != nil {
		return nil
	}
	return strings.Fields(string(list))
}

// longestStemmed is the most bytes in a word that is stemmed. A longer token is no
// word of any language, and a stemmer's time can grow with the square of its length.
const longestStemmed = 128

// stem returns the stem of a folded word. It overwrites env.
func (l Language) stem(env *snowballstem.Env, word string) string {
	language := &languages[l]
	if language.stem == nil || len(word) > longestStemmed {
		return word
	}
	if language.respell != nil {
		word = language.respell.Replace(word)
	}
	env.SetCurrent(word)
	language.stem(env)
	if env.Current() == "" {
		return word
	}
	return env.Current()
}
