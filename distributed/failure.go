package distributed

import (
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"errors"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// failure is an error whose text has been rewritten.
type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }

// renamed makes an error about a local copy speak of the original.
func renamed(err error, local, original string) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), local):
		return &failure{strings.ReplaceAll(err.Error(), local, original), err}
	case strings.Contains(err.Error(), original):
		return err
	default:
		return fmt.Errorf("%s: %w", original, err)
	}
}

// causes are the errors that errors.Is still finds after the trip through a runner.
var causes = []error{
	matrix.ErrConfig, matrix.ErrShape, matrix.ErrEmpty, matrix.ErrData, matrix.ErrNotFinite,
	matrix.ErrTooLarge, matrix.ErrNoConvergence, fs.ErrNotExist, fs.ErrPermission,
}

// A runner hands back only text, deep inside its own. So a worker's error ends
// with a copy of itself in a form that no quoting or indenting alters.
var markPattern = regexp.MustCompile(`\[lowrank (-?\d+) ([^\s\]]*)\]`)

func mark(err error) error {
	if err == nil {
		return nil
	}
	cause := slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	return fmt.Errorf("%w [lowrank %d %s]", err, cause, url.QueryEscape(err.Error()))
}

// unmark returns the worker's error inside a runner's, if there is one.
func unmark(err error) error {
	match := markPattern.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	text, malformed := url.QueryUnescape(match[2])
	if malformed != nil {
		return err
	}
	found := &failure{text: text}
	for i, cause := range causes {
		if match[1] == fmt.Sprint(i) {
			found.cause = cause
		}
	}
	return found
}

func named(err error) error { return check.Named("distributed", err) }
