package distributed

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestPackingSendsOnlyNonzeroRows(t *testing.T) {
	for _, size := range []float64{1, 1e200, 1e-200} {
		m := matrix.New[float64](1000, 32)
		for _, i := range []int{0, 417, 999} {
			copy(m.Row(i), testkit.Affine(testkit.Normal[float64](1, 3, 32), size, 0).Row(i%3))
		}
		for single, want := range map[bool]struct {
			bytes int
			error float64
		}{true: {40 + 3*(4+4*32), 0x1p-24}, false: {40 + 3*(4+8*32), 0}} {
			data := pack(m, single)
			if len(data) != want.bytes {
				t.Errorf("%d bytes, want %d", len(data), want.bytes)
			}
			testkit.CloseMatrix(t, "twice the matrix", testkit.Must(unpackSum([][]byte{data, data})), testkit.Affine(m, 2, 0), want.error, 0)
			_, err := unpack(data[:len(data)-1])
			testkit.Fails(t, err, matrix.ErrData, "damaged")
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
