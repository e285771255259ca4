package pca

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

type accumulatorState[T matrix.Float] struct {
	Config      Config
	Exact       bool
	Stats       moments.Stats
	Correlation []float64
	Root        []float64
	Values      []float64
	Vectors     []float64
	Waiting     []T
}

// MarshalBinary encodes the accumulator, to be merged in another process of the same program.
func (a *Accumulator[T]) MarshalBinary() ([]byte, error) {
	state := accumulatorState[T]{Config: a.config, Exact: a.exact, Stats: *a.seen.stats, Waiting: a.seen.waiting}
	if a.seen.correlation != nil {
		state.Correlation = linalg.Raw(a.seen.correlation).Data
	}
	if a.seen.root != nil {
		state.Root = linalg.Raw(a.seen.root).Data
	}
	if s := a.seen.sketch; s != nil {
		state.Values, state.Vectors = s.values, linalg.Raw(s.vectors.Clone()).Data
	}
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(state)
	return buffer.Bytes(), named(err)
}

// UnmarshalBinary replaces the accumulator with one from [Accumulator.MarshalBinary].
func (a *Accumulator[T]) UnmarshalBinary(data []byte) error {
	var state accumulatorState[T]
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&state)
	seen, rows, cols := summary[T]{stats: &state.Stats, waiting: state.Waiting}, state.Stats.Rows, len(state.Stats.Columns)
	switch k := min(rows, state.Config.Components); {
	case err != nil:
	case cols == 0 || rows < 0 || len(state.Waiting)%cols != 0 || !state.Exact && (len(state.Values) < k || state.Config.Components < 1):
		err = matrix.ErrShape
	case rows > 0 && state.Exact:
		seen.correlation, err = matrix.FromSlice(cols, cols, state.Correlation)
		if height := len(state.Root) / cols; err == nil && height > 0 {
			seen.root, err = matrix.FromSlice(max(height, min(rows, cols)), cols, state.Root)
		}
	case rows > 0:
		seen.sketch = &sketch{values: state.Values}
		seen.sketch.vectors, err = matrix.FromSlice(cols, len(state.Values), state.Vectors)
	}
	if err := cmp.Or(err, state.Config.check()); err != nil {
		return fmt.Errorf("pca: %w: not an accumulator: %w", matrix.ErrData, err)
	}
	*a = Accumulator[T]{state.Config, state.Exact, seen}
	return nil
}
