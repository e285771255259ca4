package documents

import (
	"fmt"
	"sync"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// Names numbers distinct strings, such as ids or terms. It is immutable.
type Names struct {
	*text.List
	table func() (*text.Vocabulary, error) // built on first use
}

// NamesOf keeps list, which must not change afterwards.
func NamesOf(list *text.List) Names {
	return Names{list, sync.OnceValues(func() (*text.Vocabulary, error) { return text.NewVocabulary(list) })}
}

// Find returns the number of a name. It finds none if any name repeats.
func (n Names) Find(name string) (int, bool) {
	table, err := n.table()
	if err != nil {
		return 0, false
	}
	return table.Column(name)
}

// Distinct reports whether all names differ.
func (n Names) Distinct() bool {
	_, err := n.table()
	return err == nil || n.Len() == 0
}

// CheckIDs returns an error that names the first id to come twice.
func CheckIDs(ids Names) error {
	if ids.Len() == 0 || ids.Distinct() {
		return nil
	}
	seen := map[string]int{}
	for i := range ids.Len() {
		if first, repeated := seen[ids.At(i)]; repeated {
			return fmt.Errorf("%w: documents %d and %d both have the id %.80q; each needs its own", matrix.ErrData, first+1, i+1, ids.At(i))
		}
		seen[ids.At(i)] = i
	}
	_, err := ids.table()
	return err
}
