// Package option declares flags that check their own values, complete in the
// shell, and appear in the help under headings.
package option

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	headingKey = "heading"
	fieldKey   = "fields"
)

// Set adds flags to a command under one heading of its help.
type Set struct {
	cmd     *cobra.Command
	heading string
}

// Under returns the flags of cmd that are listed under heading.
func Under(cmd *cobra.Command, heading string) Set {
	cmd.Flags().SortFlags = false
	return Set{cmd, heading}
}

// Under returns another heading of the same command.
func (s Set) Under(heading string) Set { return Set{s.cmd, heading} }

// Flag is a declared flag.
type Flag struct{ flag *pflag.Flag }

// For names the fields of a library Config that the flag sets. See [Fields].
func (f Flag) For(fields ...string) { f.flag.Annotations[fieldKey] = fields }

// Fields maps the name of each Config field to the first flag of cmd that sets it.
func Fields(cmd *cobra.Command) map[string]string {
	flags := map[string]string{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		for _, field := range f.Annotations[fieldKey] {
			flags[field] = cmp.Or(flags[field], Spell(f))
		}
	})
	return flags
}

// value is a pflag.Value that only parses. Usage texts state their defaults in words.
type value struct {
	kind  string
	parse func(string) error
}

func (v value) Set(text string) error { return v.parse(text) }
func (v value) Type() string          { return v.kind }
func (value) String() string          { return "" }

// Func declares a flag that parse reads. A name such as "output,o" gives a short
// form too. A `quoted` word in usage names the value in the help.
func (s Set) Func(name, usage string, parse func(text string) error) Flag {
	return s.add(name, usage, value{"VALUE", parse})
}

func (s Set) add(name, usage string, v pflag.Value) Flag {
	name, short, _ := strings.Cut(name, ",")
	return s.place(s.cmd.Flags().VarPF(v, name, short, usage))
}

func (s Set) place(f *pflag.Flag) Flag {
	f.Annotations = map[string][]string{headingKey: {s.heading}}
	return Flag{f}
}

// Bool declares a switch.
func (s Set) Bool(p *bool, name, usage string) Flag {
	name, short, _ := strings.Cut(name, ",")
	s.cmd.Flags().BoolVarP(p, name, short, false, usage)
	return s.place(s.cmd.Flags().Lookup(name))
}

// Given reports whether any of the flags is on the command line.
func (s Set) Given(names ...string) bool { return slices.ContainsFunc(names, s.cmd.Flags().Changed) }

// Only returns an error if any of the flags is given although it does not apply.
// The message is the flag and then the reason.
func (s Set) Only(applies bool, reason string, names ...string) error {
	if given := s.given(names); !applies && len(given) > 0 {
		return fmt.Errorf("%s %s", given[0], reason)
	}
	return nil
}

// OneOf returns an error if several of the flags are given.
func (s Set) OneOf(names ...string) error {
	if given := s.given(names); len(given) > 1 {
		return fmt.Errorf("%s and %s exclude each other", given[0], given[1])
	}
	return nil
}

func (s Set) given(names []string) (spelled []string) {
	for _, name := range names {
		if s.Given(name) {
			spelled = append(spelled, Spell(s.cmd.Flags().Lookup(name)))
		}
	}
	return spelled
}

// Names returns the flags under the set's heading.
func (s Set) Names() (names []string) {
	s.cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if heading(f) == s.heading {
			names = append(names, f.Name)
		}
	})
	return names
}

// Spell returns the flag as it is usually typed.
func Spell(f *pflag.Flag) string {
	if f.Shorthand != "" {
		return "-" + f.Shorthand
	}
	return "--" + f.Name
}

// General is the heading of flags that were declared without one, such as --help.
const General = "General"

func heading(f *pflag.Flag) string {
	if h := f.Annotations[headingKey]; h != nil {
		return h[0]
	}
	return General
}

// Help lists the flags of cmd by heading, in the order of their declaration.
func Help(cmd *cobra.Command, width int) string {
	var order []string
	sets := map[string]*pflag.FlagSet{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		h := heading(f)
		if sets[h] == nil {
			order, sets[h] = append(order, h), &pflag.FlagSet{}
		}
		sets[h].AddFlag(f)
	})
	var b strings.Builder
	for _, h := range order {
		fmt.Fprintf(&b, "\n%s:\n%s", h, sets[h].FlagUsagesWrapped(width))
	}
	return b.String()
}
