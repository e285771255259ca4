package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
)

// Object is a JSON object whose keys keep their order.
type Object struct {
	keys   []string
	values []any
}

// Set adds a key, or changes its value. JSON has no word for a float64 that has
// overflowed, so that is written as null.
func (o *Object) Set(key string, value any) {
	if i := slices.Index(o.keys, key); i >= 0 {
		o.values[i] = value
		return
	}
	o.keys, o.values = append(o.keys, key), append(o.values, value)
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, key := range o.keys {
		value, err := json.Marshal(finite(o.values[i]))
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "%q:%s", key, value)
	}
	return append(out, '}'), nil
}

func finite(value any) any {
	switch v := value.(type) {
	case float64:
		if notFinite(v) {
			return nil
		}
	case []float64:
		if slices.ContainsFunc(v, notFinite) {
			list := make([]any, len(v))
			for i := range v {
				list[i] = finite(v[i])
			}
			return list
		}
	}
	return value
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// WriteJSON writes o on one line, with escapes for all that a terminal would obey.
func WriteJSON(w io.Writer, o Object) error {
	encoded, err := o.MarshalJSON() // json.Marshal would scan it all again
	if err != nil {
		return err
	}
	out := make([]byte, 0, len(encoded)+1)
	for _, r := range string(encoded) {
		if r > '~' && terminal.Obeyed(r) { // encoding/json has escaped those below the space
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	_, err = w.Write(append(out, '\n'))
	return err
}
