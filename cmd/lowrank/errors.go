package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// usageError is a fault in the command line that no input could put right.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// usage returns the first of errs, if any, as wrong usage.
func (s *session) usage(errs ...error) error {
	if err := cmp.Or(errs...); err != nil {
		return usagef("%s", s.describe(err))
	}
	return nil
}

// explain puts an error that the library gave for an input in the user's terms:
// the file, the place in it counted from 1, and flags for the fields of a Config.
func (s *session) explain(err error, in *input) error {
	if wrong, ok := errors.AsType[usageError](err); ok {
		return wrong
	}
	if cell, ok := errors.AsType[*matrix.CellError](err); ok {
		return fmt.Errorf("%s: %s is %g: %s%s", in.name, in.place(cell.Row, cell.Col), cell.Value, s.spell(cell.Err), s.after(cell, err))
	}
	if placed, ok := errors.AsType[*files.Error](err); ok {
		return placed
	}
	if document, ok := errors.AsType[*text.DocumentError](err); ok {
		return fmt.Errorf("%s: document %d: %s", in.name, document.Index+1, s.describe(document.Err))
	}
	if short, ok := errors.AsType[*tfidf.BudgetError](err); ok {
		return fmt.Errorf("%s: %s%s", in.name, s.budget.textShortfall(short), s.after(short, err))
	}
	return fmt.Errorf("%s: %s", in.name, s.describe(err))
}

// spell returns the message of err with the command's flag for each field that it names.
func (s *session) spell(err error) string {
	if s.cmd == nil {
		return err.Error()
	}
	flags := option.Fields(s.cmd)
	return setting.Spell(err, func(field string) string { return cmp.Or(flags[field], field) })
}

// after returns what outer adds to the message of inner, which it wraps.
func (s *session) after(inner, outer error) string {
	_, rest, _ := strings.Cut(s.spell(outer), s.spell(inner))
	return s.reword(rest)
}

// describe is spell without the names of the packages that the error has come through.
func (s *session) describe(err error) string {
	message := s.spell(err)
	for _, kind := range []error{matrix.ErrConfig, matrix.ErrShape, matrix.ErrEmpty, matrix.ErrData, matrix.ErrNotFinite, matrix.ErrTooLarge, matrix.ErrNoConvergence} {
		if at := strings.Index(message, kind.Error()); at >= 0 && errors.Is(err, kind) {
			return s.reword(message[at:])
		}
	}
	return s.reword(message)
}

// reword drops the names of packages from the start of a library's message, and
// names the flag where that names a field.
func (s *session) reword(message string) string {
	message = regexp.MustCompile(`^(([a-z]+|step \d+): )+`).ReplaceAllString(message, "")
	flags := option.Fields(s.cmd)
	// Quoted text is the user's own, and is matched so that it stays as it is.
	return regexp.MustCompile(`"(\\.|[^"\\])*"|\b(Config\.)?[A-Z]\w+`).ReplaceAllStringFunc(message, func(word string) string {
		return cmp.Or(flags[strings.TrimPrefix(word, "Config.")], word)
	})
}

// oneLine returns the message of err as one line that is safe on a terminal.
func (s *session) oneLine(err error) string {
	message := s.spell(err)
	for _, kind := range []error{matrix.ErrConfig, matrix.ErrShape, matrix.ErrEmpty, matrix.ErrData} {
		message = strings.Replace(message, kind.Error()+": ", "", 1) // what follows says it better
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return r == '\n' || r == '\t' })
	return terminal.Clean(strings.Join(words, " "))
}
