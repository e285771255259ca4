package distributed

import (
	"bytes"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestShardsProcessedTwiceChangeNoBit(t *testing.T) {
	ctx, x := t.Context(), testkit.Normal[float64](1, 50, 300)
	b := testkit.Normal[float64](2, 300, 8)
	_, err := within(ctx, shardMatrix(t, x, ".npy", 3, 10, 11, 30), func(s *session) (any, error) {
		run := func(st step, shards []shard, part int) []byte {
			p := &task{Step: st, Shards: len(s.shards), Output: s.file("result"), Limits: s.limits}
			defer s.removeFiles(ctx, "result")
			_, err := beam.Run(ctx, s.Runner, testkit.Must(p.build(shards)))
			ok(t, err)
			return testkit.Must(readBytes(ctx, p.partFile(part)))
		}
		retried := func() []shard { return slices.Concat(s.shards[3:], s.shards, s.shards[:2]) }

		store := storeStep{Reader: s.reader(), Prefix: s.file("blocks-")}
		s.shards = testkit.Must(decode[[]shard](run(store, retried(), 0)))

		gram := gramStep{imageOf{B: testkit.Must(s.share(ctx, "b", b)), BlockBytes: tiny.BlockBytes}, b.Rows()}
		once, twice := run(gram, s.shards, 1), run(gram, retried(), 1)
		if !bytes.Equal(once, twice) {
			t.Error("the product differs after retries")
		}
		want := testkit.Product(x.Transpose(), testkit.Product(x, b))
		testkit.CloseMatrix(t, "product", testkit.Must(decodeDense(twice)), want, 0, 1e-10)
		return nil, nil
	})
	ok(t, err)
}

func TestSharesTravelInSmallPiecesAndNoneMayBeLost(t *testing.T) {
	p := &task{Limits: limits{FanIn: 4, ElementBytes: 4}}
	want := [][]byte{[]byte("0123456789"), {}, []byte("abcd")}
	var pieces []piece
	for origin, share := range want {
		p.send(func(_ string, element []byte) { pieces = slices.Insert(pieces, 0, pieceOf(element)) }, 1, origin, share)
	}
	got, err := assemble(slices.Clone(pieces), len(want))
	if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("got %q, %v", got, err)
	}
	for i, lost := range pieces {
		if len(lost.data) > 4 {
			t.Errorf("a piece has %d bytes", len(lost.data))
		}
		if got, err := assemble(slices.Concat(pieces[:i], pieces[i+1:]), len(want)); err == nil {
			t.Errorf("without %+v, got %q", lost, got)
		}
	}
}

// Equal terms round the same way each time. A plain sum of these is off by 2e-12.
func TestTheSumOfManyBlocksKeepsItsDigits(t *testing.T) {
	const blocks = 100_003
	var earlier blockSums
	sum, term := rowOf([]float64{0}), rowOf([]float64{0.1})
	for range blocks {
		ok(t, earlier.add(t.Context(), sum, term))
	}
	total := sum.At(0, 0)
	for _, level := range earlier.levels {
		total += level.At(0, 0)
	}
	testkit.Close(t, "the sum", []float64{total}, []float64{0.1 * blocks}, 1e-13, 0)
}
