package scale

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

type accumulatorState struct {
	Config Config
	Stats  moments.Stats
}

// MarshalBinary encodes the accumulator, to be merged in another process of the same program.
func (a *Accumulator[T]) MarshalBinary() ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(accumulatorState{a.config, *a.stats})
	return buffer.Bytes(), named(err)
}

// UnmarshalBinary replaces the accumulator with one from [Accumulator.MarshalBinary].
func (a *Accumulator[T]) UnmarshalBinary(data []byte) error {
	var state accumulatorState
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&state); err != nil {
		return fmt.Errorf("scale: %w: not an accumulator: %w", matrix.ErrData, err)
	}
	if len(state.Stats.Columns) == 0 {
		return fmt.Errorf("scale: %w: the accumulator has no columns", matrix.ErrData)
	}
	a.config, a.stats = state.Config, &state.Stats
	return nil
}

// Deviation returns the root of each column's variance, even where that variance overflows.
func (m *Model[T]) Deviation() []float64 { return slices.Clone(m.dev) }
