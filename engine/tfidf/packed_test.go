package tfidf

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

func unitNorm(_, _ int64) float64 { return 1 }

var packedSamples = []text.Block{
	{Offsets: []int64{0, 2, 2, 3}, Columns: []uint32{1, text.MaxTerms - 1, 0}, Counts: []int32{-1 << 30, 1 << 30, 0}, Shard: 3},
	{Offsets: []int64{0, 1}, Columns: []uint32{0}, Counts: []int32{0}},
	{Offsets: []int64{0, 2}, Columns: []uint32{5, 127}, Counts: []int32{1, 1}},
	{Offsets: []int64{0, 0, 0}},
}

func TestPackedBlocksComeBack(t *testing.T) {
	for _, want := range packedSamples {
		record := pack(nil, &want, unitNorm)
		var got text.Block
		testkit.Must(0, testkit.Must(split(slices.Concat(record, record)))[1].unpack(&got))
		same(t, "block", got, want)
		_, err := split(record[:len(record)-1])
		testkit.Fails(t, err, matrix.ErrData, "damaged")
	}
}

// FuzzPacked holds that no record yields rows which a kernel would follow out of its arrays.
func FuzzPacked(f *testing.F) {
	for _, b := range packedSamples {
		f.Add(pack(nil, &b, unitNorm))
	}
	m := testkit.Must(Fit[float32](f.Context(), []string{"text"}, Config{Hash: 200, Sublinear: true}))
	f.Fuzz(func(t *testing.T, record []byte) {
		parts, _ := split(record)
		for _, p := range parts {
			rows, entries := p.size()
			own := arrays[float32]{make([]int64, rows), make([]uint32, entries), make([]float32, entries)}
			if new(weigher[float32]).weigh(m, own, &p) == nil && (!slices.IsSorted(append(own.offsets, int64(entries))) || slices.Max(append(own.columns, 0)) >= 200) {
				t.Errorf("accepted %+v", own)
			}
		}
	})
}
