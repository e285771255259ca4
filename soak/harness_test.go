package soak

import (
	"fmt"
	"os"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// long reports whether this is the whole soak test and not its quick slice.
func long() bool { return os.Getenv("LOWRANK_SOAK") != "" }

// needsLong skips a test of millions of rows in the quick slice.
func needsLong(t *testing.T) {
	t.Helper()
	if !long() {
		t.Skip("runs with LOWRANK_SOAK=1")
	}
}

// trial is one matrix, whose numbers float32 holds exactly if single is set.
type trial struct {
	x      *dense
	family string
	seed   uint64
	single bool
}

// eachTrial runs check on every family in each shape and both precisions. The quick
// slice takes one precision for each family and shape, in turn.
func eachTrial(t *testing.T, shapes [][2]int, check func(t *testing.T, c trial)) {
	t.Helper()
	for seed := range uint64(testkit.Seeds(1)) {
		for f, family := range families {
			for s, shape := range shapes {
				for p, precision := range []string{"float64", "float32"} {
					if !long() && (f+s+p)%2 == 1 {
						continue
					}
					t.Run(fmt.Sprintf("%s/%dx%d/%s/seed %d", family.name, shape[0], shape[1], precision, seed), func(t *testing.T) {
						t.Parallel()
						check(t, trial{family.generate(seed, shape[0], shape[1], p == 1), family.name, seed, p == 1})
					})
				}
			}
		}
	}
}

// eachLayout runs check on x in precision T: dense, sparse, and as a stream of each.
func eachLayout[T matrix.Float](t *testing.T, x *dense, check func(t *testing.T, x matrix.Source[T])) {
	t.Helper()
	stored := matrix.Convert[T](x)
	csr, block := sparse.FromDense(stored), x.Rows()/5+1
	for i, source := range []matrix.Source[T]{stored, csr, testkit.Stream[T](stored, block), testkit.Stream[T](csr, block)} {
		t.Run([]string{"dense", "sparse", "dense stream", "sparse stream"}[i], func(t *testing.T) { check(t, source) })
	}
}
