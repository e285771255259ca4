package memory

import (
	"math"
	"testing"
)

func TestLimitIsTheTightestKnown(t *testing.T) {
	for limits, want := range map[[2]uint64]int64{{8, 4}: 4, {4, 8}: 4, {8, 0}: 8, {0, 8}: 8, {0, 0}: math.MaxInt64} {
		if got := tightest(limits[:]...); got != want {
			t.Errorf("%v: got %d, want %d", limits, got, want)
		}
	}
	if got := Limit(); got < 1<<20 || got > 1<<50 {
		t.Errorf("this machine has %d bytes", got)
	}
}

func TestReleaseKeepsToItsSlice(t *testing.T) {
	all := Make[float64](hugeFrom / 4)
	first, last := 3, len(all)-3
	all[first], all[last] = 1, 1
	Release(all[first+1 : last])
	if all[first] != 1 || all[last] != 1 {
		t.Error("a neighbour of the released slice was erased")
	}
}
