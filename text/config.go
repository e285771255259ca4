// Package text turns documents into terms, and counts them in parallel.
//
// An [Analyzer] lowers the case of a document, strips accents if asked, cuts it
// into tokens, drops stop words, takes stems and forms n-grams. A [Counter] counts
// the terms of a corpus whose vocabulary is not yet known, reading it once; an [Indexer]
// counts them against a fixed [Vocabulary] or by hashing. Package tfidf puts
// these together, and is what most programs want.
//
// Time is linear in the length of the text. Memory is about 8 bytes for each
// distinct term of each document, and 80 for each distinct term on each thread.
// Results do not depend on the number of threads.
//
// Reference: the rules are those of scikit-learn's CountVectorizer and
// HashingVectorizer, with the additions that [Unicode] describes. The stemmers are
// Snowball's: Porter, Snowball: A language for stemming algorithms, 2001.
package text

import (
	"fmt"
	"sync"

	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// maxNGram is the length of the longest n-gram.
const maxNGram = 32

// Config says what the terms of a document are. The zero value gives its words
// of two or more characters, in lower case.
type Config struct {
	Tokenizer Tokenizer `json:"tokenizer"`
	Unit      Unit      `json:"unit"`
	// NGrams holds the least and the most units in a term. Zero means {1, 1}.
	NGrams   [2]int  `json:"ngrams"`
	KeepCase bool    `json:"keep_case"`
	Accents  Accents `json:"accents"`
	// FoldCase goes beyond lower case, so that ß equals ss, ς equals σ and ² equals 2.
	FoldCase bool `json:"fold_case,omitempty"`
	// Language, if set, reduces each word to its stem. It implies FoldCase, by the
	// language's own rule: Turkish lowers I to ı. It adds nothing to StopWords.
	Language Language `json:"language,omitempty"`
	// StopWords are dropped before stems and n-grams form. See [Language.StopWords]
	// and [EnglishStopWords].
	StopWords []string `json:"stop_words"`
	// KeepForms leaves stop words in and words unstemmed, for a caller that applies
	// [Analyzer.IsStopWord] and [Analyzer.Stem] itself, as a search index does.
	KeepForms bool `json:"keep_forms,omitempty"`
	// SingleCharacters counts words of one character too, and in scripts that are
	// cut into pairs, each character beside the pairs.
	SingleCharacters bool `json:"single_characters,omitempty"`
	// Pattern, if set, finds the tokens: its matches, or those of its one group,
	// that are not empty. The syntax is package regexp's, but \w, \d, \s and \b
	// cover all of Unicode, as in Python.
	Pattern string `json:"pattern"`
	// Tokenize, if set, cuts a document into tokens after its case and accents have
	// been dealt with. It is called from several goroutines at once. A model that
	// uses it cannot be saved: see Registered.
	Tokenize func(document string) []string `json:"-"`
	// Registered is Tokenize by a name given to [Register], which a model file can hold.
	Registered string `json:"registered"`
}

// Tokenizer is a rule for what makes a word.
type Tokenizer int

const (
	// Unicode gives the tokens of Sklearn on ordinary Latin, Greek and Cyrillic text.
	// It also gives one spelling to accents, ligatures and wide letters, ignores
	// invisible characters and optional vowel marks, keeps combining marks inside
	// words, and lowers İ to i. It cuts Korean, and scripts without spaces such as
	// Chinese, Japanese and Thai, into overlapping pairs of characters.
	Unicode Tokenizer = iota
	// Sklearn is scikit-learn's rule: runs of two or more letters, numbers and underscores.
	Sklearn
	// UnicodeV1 is the Unicode of models in version 1 of the file format. To Sklearn it
	// adds only composed accents, marks inside words, İ, and pairs of Chinese and Japanese.
	UnicodeV1
)

// Unit is what n-grams are made of.
type Unit int

// The units, which scikit-learn calls analyzers.
const (
	Words        Unit = iota // tokens, joined by a space
	Chars                    // characters, with each run of white space as one space
	CharsInWords             // characters of one word, with a space at either end
)

// Accents says what becomes of accented letters.
type Accents int

// The ways to treat accents.
const (
	KeepAccents  Accents = iota
	StripUnicode         // decompose (NFKD), and drop the combining characters
	StripASCII           // decompose, and drop all that is not ASCII
)

var (
	tokenizerNames = enum.New[Tokenizer]("tokenizer", "unicode", "sklearn", "unicode-v1")
	unitNames      = enum.New[Unit]("unit", "word", "char", "char_wb")
	accentNames    = enum.New[Accents]("way to treat accents", "keep", "unicode", "ascii")
)

func (t Tokenizer) String() string { return tokenizerNames.String(t) }
func (u Unit) String() string      { return unitNames.String(u) }
func (a Accents) String() string   { return accentNames.String(a) }

// MarshalText implements encoding.TextMarshaler.
func (t Tokenizer) MarshalText() ([]byte, error) { return tokenizerNames.Marshal(t) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tokenizer) UnmarshalText(name []byte) error { return tokenizerNames.Unmarshal(t, name) }

// MarshalText implements encoding.TextMarshaler.
func (u Unit) MarshalText() ([]byte, error) { return unitNames.Marshal(u) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (u *Unit) UnmarshalText(name []byte) error { return unitNames.Unmarshal(u, name) }

// MarshalText implements encoding.TextMarshaler.
func (a Accents) MarshalText() ([]byte, error) { return accentNames.Marshal(a) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Accents) UnmarshalText(name []byte) error { return accentNames.Unmarshal(a, name) }

var registered sync.Map

// Register gives a tokenizer of the caller's a name for [Config.Registered].
// A program that loads a model must first register the same function by the same name.
func Register(name string, tokenize func(document string) []string) {
	registered.Store(name, tokenize)
}

// resolve checks c, and fills in its n-grams, its folding and its registered tokenizer.
func (c Config) resolve() (Config, error) {
	for _, err := range []error{tokenizerNames.Check(c.Tokenizer), unitNames.Check(c.Unit), accentNames.Check(c.Accents), languageNames.Check(c.Language)} {
		if err != nil {
			return c, fmt.Errorf("text: %w", err)
		}
	}
	if c.NGrams == [2]int{} {
		c.NGrams = [2]int{1, 1}
	}
	c.FoldCase = c.FoldCase || c.Language != NoLanguage
	rules := count(c.Pattern != "") + count(c.Tokenize != nil) + count(c.Registered != "")
	switch {
	case c.NGrams[0] < 1 || c.NGrams[0] > c.NGrams[1] || c.NGrams[1] > maxNGram:
		return c, badConfig("{NGrams} is %v, want two ascending lengths from 1 to %d", c.NGrams, maxNGram)
	case rules > 1:
		return c, badConfig("set only one of {Pattern}, Tokenize and Registered")
	case c.Unit != Words && (rules > 0 || len(c.StopWords) > 0):
		return c, badConfig("stop words and rules for tokens apply to words, and {Unit} is %v", c.Unit)
	case c.KeepCase && c.FoldCase:
		return c, badConfig("{KeepCase} does not go with folding the case, as {Language} does")
	case c.SingleCharacters && (c.Unit != Words || rules > 0):
		return c, badConfig("{SingleCharacters} applies only to the words that {Tokenizer} finds")
	case c.Registered != "":
		found, _ := registered.Load(c.Registered)
		if c.Tokenize, _ = found.(func(string) []string); c.Tokenize == nil {
			return c, badConfig("the tokenizer %q is unknown to this program: pass it to text.Register first", c.Registered)
		}
	}
	return c, nil
}

func (c *Config) stems() bool { return c.Language != NoLanguage && c.Unit == Words && !c.KeepForms }

func badConfig(format string, args ...any) error {
	return setting.Errorf("text: %w: "+format, append([]any{matrix.ErrConfig}, args...)...)
}

// count is 1 for true. It compiles to no branch, which the hot loops rely on.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
