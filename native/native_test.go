package native_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/engine/pca"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/native"
)

var backendAtStart = fmt.Sprintf("%T", blas64.Implementation())

func TestOnlyTheOpenBLASBuildInstallsItself(t *testing.T) {
	if plain := strings.HasPrefix(backendAtStart, "gonum."); plain != (native.Describe().Backend == "gonum") {
		t.Errorf("gonum starts on %s in the %s build", backendAtStart, native.Describe().Backend)
	}
}

func TestCholeskyRefusesNaN(t *testing.T) {
	native.UseInGonum()
	for _, n := range []int{2, 200} {
		a := mat.NewSymDense(n, nil)
		for i := range n {
			a.SetSym(i, i, 2)
		}
		a.SetSym(0, 1, 1)
		a.SetSym(n-1, n-1, math.NaN())
		if new(mat.Cholesky).Factorize(a) {
			t.Errorf("a matrix of order %d that holds NaN is positive definite", n)
		}
	}
}

// OpenBLAS warns on the process's own output, so the calls run in a child process.
func TestThousandsOfGoroutinesMixGonumAndFits(t *testing.T) {
	if os.Getenv("LOWRANK_TEST_CHILD") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=5m")
		child.Env = append(os.Environ(), "LOWRANK_TEST_CHILD=1")
		if output, err := child.CombinedOutput(); err != nil || strings.Contains(string(output), "BLAS") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	native.UseInGonum()
	small := slices.Concat(gonumJobs(40), []job{fitJob(t.Context(), 200, 12), fitJob(t.Context(), 30, 50)})
	large := slices.Concat(gonumJobs(300), []job{fitJob(t.Context(), 1500, 700)})
	var callers sync.WaitGroup
	start := make(chan struct{})
	launch := func(jobs []job, goroutines int) {
		for i, run := range jobs {
			want := run()
			for range (goroutines + i) / len(jobs) {
				callers.Go(func() {
					if <-start; !slices.Equal(run(), want) {
						t.Errorf("job %d of %d gives other bits among other calls than alone", i, len(jobs))
					}
				})
			}
		}
	}
	launch(small, 1988)
	launch(large, 12)
	close(start)
	callers.Wait()
}

type job func() []float64

func gonumJobs(n int) []job {
	a, b := kit.Normal[float64](1, n, n).Gonum(), kit.Normal[float64](2, n, n).Gonum()
	return []job{
		func() []float64 {
			var c mat.Dense
			c.Mul(a.T(), b)
			return c.RawMatrix().Data
		},
		func() []float64 {
			var x mat.Dense
			err := x.Solve(a, b)
			return kit.Must(&x, err).RawMatrix().Data
		},
		func() []float64 {
			var gram mat.SymDense
			var eigen mat.EigenSym
			gram.SymOuterK(1, a)
			eigen.Factorize(&gram, true)
			return eigen.Values(nil)
		},
		func() []float64 {
			var svd mat.SVD
			svd.Factorize(a, mat.SVDThin)
			return svd.Values(nil)
		},
		func() []float64 {
			var eigen mat.Eigen
			eigen.Factorize(a, mat.EigenNone)
			return []float64{real(eigen.Values(nil)[0])}
		},
	}
}

func fitJob(ctx context.Context, rows, cols int) job {
	x := kit.Normal[float64](3, rows, cols)
	return func() []float64 {
		return kit.Must(pca.Fit(ctx, x, pca.Config{})).SingularValues()
	}
}
