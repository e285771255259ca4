package backend

import "testing"

func TestKindOfCPU(t *testing.T) {
	for _, c := range []struct {
		core        string
		accelerated bool
		want        CPU
	}{
		{"", true, KernelsOnly}, {"", false, KernelsOnly}, {"Prescott", true, KernelsOnly},
		{"Zen", true, SameVectors}, {"neoversen1", true, SameVectors},
		{"SkylakeX", true, WiderLibrary}, {"neoversev1", true, WiderLibrary},
		{"Prescott", false, LibraryOnly}, {"POWER9", false, LibraryOnly},
	} {
		if got := classify(c.core, c.accelerated); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestRoutes(t *testing.T) {
	defer Force(Force(KernelsOnly))
	type byCPU = [LibraryOnly + 1]route
	for _, c := range []struct {
		transA, transB    bool
		rows, depth, cols int
		want              byCPU
	}{
		{false, false, 1000, 100, 1, byCPU{byDots, byDots, byDots, byDots, byDots}},
		{true, false, 100, 1000, 1, byCPU{byRowSums, byRowSums, byRowSums, byRowSums, byRowSums}},
		{false, false, 1, 100, 1000, byCPU{byRowSums, byRowSums, byRowSums, byRowSums, byRowSums}},
		{false, true, 8, 100, 1000, byCPU{flipped, flipped, flipped, flipped, flipped}},
		{false, false, 1000, 1000, 16, byCPU{byTiles, byTiles, byTiles, byTiles, byLibrary}},
		{false, false, 1000, 1000, 200, byCPU{byTiles, byTiles, byTiles, byLibrary, byLibrary}},
		{false, false, 1000, 1000, 1000, byCPU{byTiles, byTiles, byLibrary, byLibrary, byLibrary}},
		{true, false, 1000, 1000, 40, byCPU{byTiles, byTiles, byTiles, byLibrary, byLibrary}},
		{true, false, 1000, 1000, 200, byCPU{byTiles, byTiles, byLibrary, byLibrary, byLibrary}},
	} {
		shaped := func(transposed bool, rows, cols int) Mat[float64] {
			rows, cols = Mat[float64]{Rows: rows, Cols: cols}.dims(transposed)
			return Mat[float64]{Rows: rows, Cols: cols, Stride: cols}
		}
		p := product[float64]{c.transA, c.transB, 1, 0, shaped(c.transA, c.rows, c.depth), shaped(c.transB, c.depth, c.cols), shaped(false, c.rows, c.cols), c.depth}
		for kind, want := range c.want {
			if Force(CPU(kind)); p.route() != want {
				t.Errorf("%+v on CPU %d: got route %d", c, kind, p.route())
			}
		}
	}
}
