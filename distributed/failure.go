package distributed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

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

// causes are the errors that errors.Is still finds in the driver.
var causes = []error{
	matrix.ErrConfig, matrix.ErrShape, matrix.ErrEmpty, matrix.ErrData, matrix.ErrNotFinite,
	matrix.ErrTooLarge, matrix.ErrNoConvergence, fs.ErrNotExist, fs.ErrPermission,
}

// report is a worker's error on its way to the driver.
type report struct {
	Text  string
	Cause int // its index in causes, or -1
}

func writeFailure(ctx context.Context, name string, err error) error {
	return writeValue(ctx, name, report{err.Error(), slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })})
}

func readFailure(ctx context.Context, name string) error {
	r, err := readValue[report](ctx, name)
	if err != nil {
		return err
	}
	if r.Cause < 0 {
		return errors.New(r.Text)
	}
	return &failure{r.Text, causes[r.Cause]}
}

func named(err error) error { return check.Named("distributed", err) }
