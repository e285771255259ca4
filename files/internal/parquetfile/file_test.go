package parquetfile

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestSpilledColumnsReadTheSame(t *testing.T) {
	for _, name := range []string{"pandas", "types", "pandas-lists"} {
		content := testkit.Must(os.ReadFile("../../testdata/formats/" + name + ".parquet"))
		read := func(spilled bool) (batches []string) {
			f := testkit.Must(Open(bytes.NewReader(content), int64(len(content))))
			testkit.Must(f.Sample(t.Context(), 2))
			columns := slices.DeleteFunc(slices.Clone(f.Columns), func(c *Column) bool { return c.Err != nil })
			r := testkit.Must(f.NewReader(columns))
			defer r.Close()
			if spilled {
				file := testkit.Must(spill.Create(t.TempDir()))
				defer func() { testkit.Must(0, file.Close()) }()
				testkit.Must(0, r.Spill(t.Context(), file))
			}
			for cells := make([]Cells, len(columns)); testkit.Must(r.Read(t.Context(), cells, 17)) > 0; {
				batches = append(batches, fmt.Sprint(cells))
			}
			return batches
		}
		if got, want := read(true), read(false); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
