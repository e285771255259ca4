// Package enum gives integer option types their text form, for flags, JSON and
// model files.
package enum

import (
	"fmt"
	"strings"

	"github.com/lowrank-go/lowrank/matrix"
)

// Names lists the names of the values 0, 1, 2, … of one option.
type Names[E ~int] struct {
	option string
	names  []string
}

// New returns the names of an option, such as New[Metric]("metric", "euclidean", "cosine").
func New[E ~int](option string, names ...string) Names[E] { return Names[E]{option, names} }

// String returns the name of e.
func (n Names[E]) String(e E) string {
	if e < 0 || int(e) >= len(n.names) {
		return fmt.Sprint(int(e))
	}
	return n.names[e]
}

// Check returns an error unless e has a name.
func (n Names[E]) Check(e E) error {
	if e < 0 || int(e) >= len(n.names) {
		return n.unknown(n.String(e))
	}
	return nil
}

// Marshal implements encoding.TextMarshaler for E.
func (n Names[E]) Marshal(e E) ([]byte, error) { return []byte(n.String(e)), n.Check(e) }

// Unmarshal implements encoding.TextUnmarshaler for E, in any letter case.
func (n Names[E]) Unmarshal(e *E, text []byte) error {
	for i, name := range n.names {
		if strings.EqualFold(name, string(text)) {
			*e = E(i)
			return nil
		}
	}
	return n.unknown(string(text))
}

func (n Names[E]) unknown(name string) error {
	return fmt.Errorf("%w: unknown %s %q, want one of %s", matrix.ErrConfig, n.option, name, strings.Join(n.names, ", "))
}
