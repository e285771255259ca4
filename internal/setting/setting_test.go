package setting

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestFieldsAreSpelledAndUsersTextIsNot(t *testing.T) {
	inner := Errorf("%w: {Solver} is %q, which has no %s", io.EOF, "{Solver}", Name("Tolerance"))
	err := Errorf("%w; raise {Memory}", fmt.Errorf("pca: %w", inner))
	if want := `pca: EOF: Solver is "{Solver}", which has no Tolerance; raise Memory`; err.Error() != want || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, want %q, which wraps io.EOF", err, want)
	}
	got := Spell(fmt.Errorf("step 1: %w", err), func(field string) string { return "--" + strings.ToLower(field) })
	if want := `step 1: pca: EOF: --solver is "{Solver}", which has no --tolerance; raise --memory`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
