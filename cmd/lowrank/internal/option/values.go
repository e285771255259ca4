package option

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// String declares a flag whose value is any text but the empty one.
func (s Set) String(p *string, name, usage string) Flag {
	return s.Func(name, usage, func(text string) error {
		if *p = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// List declares a flag of names with commas between them, which may be repeated.
func (s Set) List(p *[]string, name, usage string) Flag {
	name, short, _ := strings.Cut(name, ",")
	s.cmd.Flags().StringSliceVarP(p, name, short, nil, usage)
	return s.place(s.cmd.Flags().Lookup(name))
}

// Int declares a flag for a whole number that is at least least.
func (s Set) Int(p *int, least int, name, usage string) Flag {
	return s.add(name, usage, value{"N", func(text string) (err error) {
		*p, err = ParseInt(text, least)
		return err
	}})
}

// ParseInt reads a whole number that is at least least.
func ParseInt(text string, least int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least {
		return 0, fmt.Errorf("want a whole number, %d or more", least)
	}
	return n, nil
}

// Ints declares a flag for whole numbers of 1 or more with sep between them.
func (s Set) Ints(p *[]int, sep, name, usage string) Flag {
	return s.Func(name, usage, func(text string) error {
		*p = nil
		for word := range strings.SplitSeq(strings.ToLower(text), sep) {
			n, err := ParseInt(word, 1)
			if err != nil {
				return fmt.Errorf("want whole numbers of 1 or more with %q between them", sep)
			}
			*p = append(*p, n)
		}
		return nil
	})
}

// Seed declares --seed.
func (s Set) Seed(p *uint32) Flag {
	return s.add("seed", "seed of the random numbers (default 0)", value{"N", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 32)
		if *p = uint32(n); err != nil {
			return fmt.Errorf("want a whole number from 0 to %d", uint32(math.MaxUint32))
		}
		return nil
	}})
}

// Range is the finite numbers that a flag takes.
type Range struct {
	want  string
	holds func(float64) bool
}

// The ranges.
var (
	Any         = Range{"a finite number", func(float64) bool { return true }}
	Positive    = Range{"a number above 0", func(v float64) bool { return v > 0 }}
	NonNegative = Range{"a number, 0 or more", func(v float64) bool { return v >= 0 }}
	Fraction    = Range{"a number above 0 and below 1", func(v float64) bool { return v > 0 && v < 1 }}
	Share       = Range{"a number above 0 and at most 1", func(v float64) bool { return v > 0 && v <= 1 }}
	Cosine      = Range{"a number from -1 to 1", func(v float64) bool { return v >= -1 && v <= 1 }}
	Unit        = Range{"a number from 0 to 1", func(v float64) bool { return v >= 0 && v <= 1 }}
)

// Parse reads a number in the range.
func (r Range) Parse(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || !r.holds(v) {
		return 0, errors.New("want " + r.want)
	}
	return v, nil
}

// Float declares a flag for a number in a range.
func (s Set) Float(p *float64, r Range, name, usage string) Flag {
	return s.add(name, usage, value{"X", func(text string) (err error) {
		*p, err = r.Parse(text)
		return err
	}})
}

// CountOrShare declares a flag for a count, or for a share if it has a decimal point.
func (s Set) CountOrShare(count *int, least int, share *float64, r Range, name, usage string) Flag {
	return s.add(name, usage, value{"N", func(text string) (err error) {
		if *count, *share = 0, 0; strings.Contains(text, ".") {
			*share, err = r.Parse(text)
		} else {
			*count, err = ParseInt(text, least)
		}
		return err
	}})
}

// Choice declares a flag that takes one of some names, in any letter case. The
// first is the default, unless usage states one.
func (s Set) Choice(name, usage string, choices []string, choose func(choice string) error) Flag {
	list := strings.Join(choices, ", ")
	if usage, note, found := strings.Cut(usage, " (default"); found {
		return s.choice(name, usage+": "+list+" (default"+note, choices, choose)
	}
	return s.choice(name, usage+": "+strings.Replace(list, ",", " (default),", 1), choices, choose)
}

func (s Set) choice(name, usage string, choices []string, choose func(string) error) Flag {
	f := s.add(name, usage, value{"NAME", func(text string) error {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return errors.New("want one of " + strings.Join(choices, ", "))
		}
		return choose(text)
	}})
	// It fails only for a flag that is missing or has a completion already.
	_ = s.cmd.RegisterFlagCompletionFunc(f.flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

// Enum is [Set.Choice] for an option type of the library.
func (s Set) Enum(p encoding.TextUnmarshaler, name, usage string, choices ...string) Flag {
	return s.Choice(name, usage, choices, func(choice string) error { return p.UnmarshalText([]byte(choice)) })
}

// Word is [Set.Choice] that keeps the name.
func (s Set) Word(p *string, name, usage string, choices ...string) Flag {
	return s.Choice(name, usage, choices, func(choice string) error {
		*p = choice
		return nil
	})
}

// Size declares a flag for a number of bytes.
func (s Set) Size(p *int64, name, usage string) Flag {
	return s.add(name, usage, value{"SIZE", func(text string) (err error) {
		*p, err = parseSize(text)
		return err
	}})
}

var units = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
	"t": 1 << 40, "tib": 1 << 40, "tb": 1e12,
}

func parseSize(text string) (int64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "bikmgt")
	v, err := Positive.Parse(number)
	if v *= units[text[len(number):]]; err != nil || v < 1 || v >= 1<<62 {
		return 0, errors.New("want a size such as 512MiB or 2GB")
	}
	return int64(v), nil
}
