package memory

import (
	"math"
	"os"
	"testing"
	"testing/fstest"
)

func TestGroupLimitIsTheTightestAmongAncestors(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"pod/memory.max":               {Data: []byte("4096\n")},
		"pod/app/memory.max":           {Data: []byte("max\n")},
		"memory/memory.limit_in_bytes": {Data: []byte("8192\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for groups, want := range map[string]int64{"0::/pod/app\n": 4096, "5:cpu:/pod\n4:memory:/gone\n": 8192, "0::/\n": math.MaxInt64} {
		if got := groupLimit(root, groups); got != want {
			t.Errorf("%q: got %d, want %d", groups, got, want)
		}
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
