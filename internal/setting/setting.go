// Package setting makes errors that name the fields of a Config or of Options.
// The library's message has the field's name, and a command shows its own flag in
// that place.
package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Name is a field's name as an argument of [Errorf], for when it is not a constant.
type Name string

// Error is an error whose message names fields.
type Error struct {
	err    error
	format string
	args   []any
}

// Errorf is fmt.Errorf for a format that has each field's name in braces, as in
// Errorf("%w: {Components} is %d, want at most %d", matrix.ErrConfig, k, limit).
func Errorf(format string, args ...any) error {
	return &Error{fmt.Errorf(expand(format, func(field string) string { return field }), args...), format, args}
}

func (e *Error) Error() string { return e.err.Error() }

// Unwrap returns the errors that the format wraps.
func (e *Error) Unwrap() []error { return wrapped(e.err) }

func wrapped(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	}
	if inner := errors.Unwrap(err); inner != nil {
		return []error{inner}
	}
	return nil
}

// Spell returns the message of err with spell(field) in place of each field's name.
// Text that came from an argument, such as a user's column name, stays as it is.
func Spell(err error, spell func(field string) string) string {
	e, ok := err.(*Error) //nolint:errorlint // the chain is followed one error at a time
	if !ok {
		message := err.Error()
		for _, inner := range wrapped(err) {
			message = strings.Replace(message, inner.Error(), Spell(inner, spell), 1)
		}
		return message
	}
	args := slices.Clone(e.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Name:
			args[i] = spell(string(arg))
		case error:
			args[i] = errors.New(Spell(arg, spell))
		}
	}
	return fmt.Errorf(expand(e.format, spell), args...).Error()
}

func expand(format string, spell func(field string) string) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(format, "{")
		field, after, found := strings.Cut(rest, "}")
		if !found {
			return b.String() + format
		}
		b.WriteString(before + spell(field))
		format = after
	}
}
