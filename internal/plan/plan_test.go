package plan

import (
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/solver"
)

// names writes a step that multiplies in float32 with that suffix.
func names(steps []Step) string {
	words := make([]string, len(steps))
	for i, step := range steps {
		if words[i] = step.Route.String(); step.Single {
			words[i] += "32"
		}
	}
	return strings.Join(words, " ")
}

func TestRoutes(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name           string
		p              Problem
		want, tooLarge string
	}{
		{"a tiny SVD", Problem{Rows: 150, Cols: 4, K: 2}, "QR", ""},
		{"the full solver", Problem{Rows: 9000, Cols: 500, K: 5, Solver: solver.Full}, "QR", ""},
		{"PCA of a table", Problem{Rows: 60_000, Cols: 784, K: 50, Exact: true}, "Gram Cholesky QR Lanczos", ""},
		{"the same in float32", Problem{Rows: 60_000, Cols: 784, K: 50, Exact: true, Single: true}, "Gram32 Gram Cholesky QR Lanczos32 Lanczos", ""},
		{"every component", Problem{Rows: 5000, Cols: 100, K: 100, Exact: true}, "Gram Cholesky Refined QR Lanczos", ""},
		{"wide rows", Problem{Rows: 200, Cols: 20_000, K: 10, Exact: true}, "Gram Staged Lanczos", ""},
		{"every component of wide rows", Problem{Rows: 200, Cols: 20_000, K: 200, Exact: true}, "Staged Lanczos", ""},
		{"a wide stream", Problem{Rows: 2000, Cols: 20_000, K: 10, Exact: true, Storage: Streamed}, "Lanczos Staged", ""},
		{"few components of a large square", Problem{Rows: 8000, Cols: 8000, K: 10, Exact: true}, "Lanczos Cholesky QR", ""},
		{"a corpus", Problem{Rows: 120_000, Cols: 220_000, Sparse: true, Entries: 4e6, K: 100}, "Lanczos32 Lanczos", ""},
		{"a corpus to full accuracy", Problem{Rows: 120_000, Cols: 220_000, Sparse: true, Entries: 4e6, K: 100, Solver: solver.Lanczos}, "Lanczos", ""},
		{"many short sparse rows", Problem{Rows: 8e6, Cols: 1200, Sparse: true, Entries: 24e6, K: 12}, "Gram Lanczos32 Lanczos", ""},
		{"an operator", Problem{Rows: 1000, Cols: 500, K: 5, Storage: Operator, Single: true}, "Lanczos32", ""},
		{"a summary", Problem{Rows: 1e6, Cols: 50, K: 5, Exact: true, Storage: Summary}, "Gram Cholesky QR", ""},
		{"randomized, on a table", Problem{Rows: 60_000, Cols: 784, K: 50, Solver: solver.Randomized, Iterations: 7, Oversamples: 10}, "RandomizedGram Randomized Cholesky QR", ""},
		{"randomized, on a corpus", Problem{Rows: 120_000, Cols: 220_000, Sparse: true, K: 100, Solver: solver.Randomized, Iterations: 5}, "Randomized", ""},
		{"no room for a covariance", Problem{Rows: 60_000, Cols: 784, K: 50, Exact: true, DirectMemory: 10 * mib}, "Lanczos", "Gram Cholesky QR"},
		{"no room at all", Problem{Rows: 120_000, Cols: 220_000, Sparse: true, Entries: 4e6, K: 100, IterativeMemory: 100 * mib}, "", "Lanczos32 Lanczos"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, limit := range []*float64{&c.p.DirectMemory, &c.p.IterativeMemory} {
				if *limit == 0 {
					*limit = 16 << 30
				}
			}
			if steps, tooLarge := Routes(c.p); names(steps) != c.want || names(tooLarge) != c.tooLarge {
				t.Errorf("got %q without %q, want %q without %q", names(steps), names(tooLarge), c.want, c.tooLarge)
			}
		})
	}
}

// The size that a refusal names must leave some route to try, at the promised tolerance.
func TestLeastBytesAdmitsARoute(t *testing.T) {
	for _, shape := range [][2]int{{20, 5}, {1e5, 300}, {300, 1e5}, {40_000, 30_000}} {
		for variant := range 16 {
			p := Problem{
				Rows: shape[0], Cols: shape[1], Entries: 10 * shape[0], K: min(shape[0], shape[1], 50),
				Sparse: variant&1 != 0, Single: variant&2 != 0, Exact: variant&4 != 0, Storage: Storage(variant >> 3),
			}
			p.DirectMemory, p.IterativeMemory = p.LeastBytes(), p.LeastBytes()
			steps, _ := Routes(p)
			if len(steps) == 0 {
				t.Errorf("no route for %+v", p)
			}
			for _, step := range steps {
				if !(step.Tolerance > 0 && step.Tolerance <= AutoTolerance) {
					t.Errorf("%+v has the step %+v", p, step)
				}
			}
		}
	}
}
