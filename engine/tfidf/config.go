package tfidf

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// Config controls Fit. The zero value is scikit-learn's TfidfVectorizer, with the
// tokenizer [text.Unicode].
type Config struct {
	Text text.Config `json:"text"`

	// A term is kept if the documents that hold it are from MinDF to MaxDF in number,
	// and from MinShare to MaxShare of all. The limits are inclusive; 0 is none.
	MinDF    int     `json:"min_df"`
	MaxDF    int     `json:"max_df"`
	MinShare float64 `json:"min_share"`
	MaxShare float64 `json:"max_share"`
	// MaxFeatures keeps, of those, the terms that occur most. Ties go to the first in order.
	MaxFeatures int `json:"max_features"`

	// Vocabulary, if not nil, lists the term of each column. None is learned.
	Vocabulary []string `json:"-"`
	// Hash, if not 0, is a number of columns to hash terms into, as HashingVectorizer
	// does. There is then no vocabulary, and half of all terms count as -1 unless Unsigned.
	Hash     int  `json:"hash"`
	Unsigned bool `json:"unsigned"`

	Binary      bool `json:"binary"`       // count a term once in a document
	Sublinear   bool `json:"sublinear"`    // take 1 + ln(count) for the count
	NoIDF       bool `json:"no_idf"`       // weigh all terms alike
	NoSmoothing bool `json:"no_smoothing"` // take ln(n/df) + 1 for ln((n+1)/(df+1)) + 1
	Norm        Norm `json:"norm"`
}

// Norm is the length that each row is scaled to 1 in.
type Norm int

// The norms.
const (
	L2 Norm = iota
	L1
	NoNorm
)

var normNames = enum.New[Norm]("norm", "l2", "l1", "none")

func (n Norm) String() string { return normNames.String(n) }

// MarshalText implements encoding.TextMarshaler.
func (n Norm) MarshalText() ([]byte, error) { return normNames.Marshal(n) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Norm) UnmarshalText(name []byte) error { return normNames.Unmarshal(n, name) }

// Check returns the error that Fit would give for these settings on any corpus.
func (c Config) Check() error {
	_, err := newModel[float64](c)
	return named(err)
}

func (c Config) prunes() bool {
	return c.MinDF > 1 || c.MaxDF != 0 || c.MinShare != 0 || c.MaxShare != 0 && c.MaxShare != 1 || c.MaxFeatures != 0
}

// readsText reports whether any setting concerns terms, not just their weights.
func (c Config) readsText() bool {
	return !reflect.ValueOf(c.Text).IsZero() || c.prunes() || c.Vocabulary != nil || c.Hash != 0
}

func (c Config) check() error {
	switch {
	case min(c.MinDF, c.MaxDF, c.MaxFeatures) < 0:
		return badConfig("{MinDF}, {MaxDF} and {MaxFeatures} are %d, %d and %d, want none below 0", c.MinDF, c.MaxDF, c.MaxFeatures)
	case !(min(c.MinShare, c.MaxShare) >= 0 && max(c.MinShare, c.MaxShare) <= 1):
		return badConfig("{MinShare} and {MaxShare} are %g and %g, want 0 to 1", c.MinShare, c.MaxShare)
	case c.MaxDF != 0 && c.MaxDF < c.MinDF:
		return badConfig("{MaxDF} is %d, below {MinDF} of %d", c.MaxDF, c.MinDF)
	case cmp.Or(c.MaxShare, 1) < c.MinShare:
		return badConfig("{MaxShare} is %g, below {MinShare} of %g", c.MaxShare, c.MinShare)
	case c.Hash != 0 && c.Vocabulary != nil:
		return badConfig("set only one of {Hash} and {Vocabulary}")
	case c.prunes() && (c.Hash != 0 || c.Vocabulary != nil):
		return badConfig("{MinDF}, {MaxDF} and {MaxFeatures} choose a vocabulary, so they cannot go with {Hash} or {Vocabulary}")
	case c.Unsigned && c.Hash == 0:
		return badConfig("{Unsigned} is for {Hash}")
	case c.NoSmoothing && c.NoIDF:
		return badConfig("{NoSmoothing} is for the idf, which {NoIDF} turns off")
	}
	return normNames.Check(c.Norm)
}

// choose returns the numbers of the terms to keep, in order.
func (c Config) choose(f *text.Frequencies) ([]uint32, error) {
	if f.Len() == 0 {
		return nil, fmt.Errorf("%w: the vocabulary is empty: the %d documents have no terms, or only stop words and single characters", matrix.ErrEmpty, f.Documents())
	}
	kept := make([]uint32, 0, f.Len())
	for i := range f.Len() {
		df := f.At(i).Documents
		// The quotient is rounded just as a decimal share was, so 7 of 100 equals 0.07.
		share := float64(df) / float64(f.Documents())
		if df >= int64(c.MinDF) && (c.MaxDF == 0 || df <= int64(c.MaxDF)) && share >= c.MinShare && share <= cmp.Or(c.MaxShare, 1) {
			kept = append(kept, uint32(i))
		}
	}
	if len(kept) == 0 {
		return nil, setting.Errorf("%w: the vocabulary is empty: none of the %d terms of %d documents is within the limits; lower {MinDF} or raise {MaxDF}", matrix.ErrEmpty, f.Len(), f.Documents())
	}
	if c.MaxFeatures == 0 || len(kept) <= c.MaxFeatures {
		return kept, nil
	}
	return mostFrequent(kept, c.MaxFeatures, func(term uint32) int64 {
		if c.Binary {
			return f.At(int(term)).Documents
		}
		return f.At(int(term)).Total
	}), nil
}

// mostFrequent narrows terms to the n with the highest counts, and keeps their order.
func mostFrequent(terms []uint32, n int, count func(term uint32) int64) []uint32 {
	counts := make([]int64, len(terms))
	for i, term := range terms {
		counts[i] = count(term)
	}
	slices.Sort(counts)
	top := counts[len(counts)-n:]
	cut := top[0]
	ties, _ := slices.BinarySearch(top, cut+1)
	return slices.DeleteFunc(terms, func(term uint32) bool {
		if count(term) == cut {
			ties--
			return ties < 0
		}
		return count(term) < cut
	})
}

func badConfig(format string, args ...any) error {
	return setting.Errorf("%w: "+format, append([]any{matrix.ErrConfig}, args...)...)
}

func named(err error) error { return check.Named("tfidf", err) }
