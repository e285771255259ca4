package distributed

import (
	"context"
	"encoding/gob"

	"github.com/lowrank-go/lowrank/engine/scale"
)

func init() { gob.Register(momentsStep{}) }

// momentsStep finds the mean and the deviation of each column.
type momentsStep struct{ Cols int }

func (st momentsStep) run(ctx context.Context, s *shard) ([][]byte, error) {
	sums, err := scale.NewAccumulator[float64](st.Cols, scale.Config{NoMean: true, RejectNaN: true})
	if err == nil && s.Rows > 0 {
		err = sums.Add(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	share, err := sums.MarshalBinary()
	return [][]byte{share}, err
}

func (momentsStep) merge(ctx context.Context, shares [][]byte, _ bool) ([]byte, error) {
	all, err := decodeEach(shares, decodeMoments)
	for i := 1; i < len(all) && err == nil; i++ {
		err = all[0].Merge(ctx, all[i])
	}
	if err != nil {
		return nil, err
	}
	return all[0].MarshalBinary()
}

func decodeMoments(data []byte) (*scale.Accumulator[float64], error) {
	sums := new(scale.Accumulator[float64])
	return sums, sums.UnmarshalBinary(data)
}

func (s *session) moments(ctx context.Context) (columns *scale.Model[float64], err error) {
	_, cols := s.dims()
	err = s.pass(ctx, "averaging columns", momentsStep{cols}, 1, func(_ int, data []byte) error {
		sums, err := decodeMoments(data)
		if err == nil {
			columns, err = sums.Model(ctx)
		}
		return err
	})
	return columns, err
}
