package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// Error is a fault in an input, with its place.
type Error struct {
	Path   string
	Line   int    // from 1; 0 for the file as a whole
	Column int    // the column of a table, from 1; otherwise 0
	Name   string // the column's name, if it has one
	Err    error
}

func (e *Error) Error() string {
	place := printable(e.Path)
	if e.Line > 0 {
		place += fmt.Sprintf(": line %d", e.Line)
	}
	if e.Column > 0 {
		place += fmt.Sprintf(", column %d", e.Column)
	}
	if e.Name != "" {
		place += " (" + quote(e.Name) + ")"
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// cause is a message that counts as one of package matrix's errors.
type cause struct{ kind, message error }

func (c *cause) Error() string   { return c.message.Error() }
func (c *cause) Unwrap() []error { return []error{c.kind, c.message} }

// because returns an error of a kind. The format has the names of options in braces.
func because(kind error, format string, args ...any) error {
	return &cause{kind, setting.Errorf(format, args...)}
}

// optionName is the name of a field of Options, as an argument of because.
type optionName = setting.Name

func badData(format string, args ...any) error { return because(matrix.ErrData, format, args...) }

func badLine(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: badData(format, args...)}
}

// named adds the file's name to err, unless it has one or is a cancellation.
func named(path string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if placed, ok := errors.AsType[*Error](err); ok {
		if placed.Path == "" {
			placed.Path = path
		}
		return placed
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == path {
		err = failed.Err
	}
	return &Error{Path: path, Err: err}
}

// quote returns a short form of a user's text that is safe on a terminal.
func quote[S string | []byte](text S) string {
	if len(text) > 60 {
		return fmt.Sprintf("%.40q…", text[:60])
	}
	return strconv.Quote(string(text))
}

func printable(path string) string {
	if path == "" || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// list quotes the first few names.
func list(names []string) string { return listUpTo(names, 12) }

func listUpTo(names []string, shown int) string {
	quoted := make([]string, min(len(names), shown))
	for i := range quoted {
		quoted[i] = quote(names[i])
	}
	if len(names) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(quoted, ", ")
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
