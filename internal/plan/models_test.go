package plan_test

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/plan"
)

func TestWhitening(t *testing.T) {
	for _, c := range []struct {
		rows, cols int
		shrinks    bool
		want       []plan.Route
	}{
		{1000, 20, false, []plan.Route{plan.Cholesky, plan.QR}},
		{22, 20, false, []plan.Route{plan.Cholesky, plan.Gram, plan.Staged}},
		{20, 1000, false, []plan.Route{plan.Gram, plan.Staged}},
		{20, 1000, true, []plan.Route{plan.Cholesky, plan.Gram, plan.Staged}},
	} {
		if got := plan.Whitening(c.rows, c.cols, 3, c.shrinks); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestKernelSolver(t *testing.T) {
	for _, c := range []struct {
		asked    solver.Solver
		order, k int
		want     solver.Solver
	}{
		{solver.Auto, 150, 2, solver.Full},
		{solver.Auto, 5000, 0, solver.Full},
		{solver.Auto, 5000, 10, solver.Lanczos},
		{solver.Auto, 5000, 2000, solver.Full},
		{solver.Lanczos, 150, 2, solver.Lanczos},
	} {
		if got := plan.KernelSolver(c.asked, c.order, c.k); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSharded(t *testing.T) {
	qr := plan.Step{Route: plan.QR, Tolerance: 1e-9}
	for _, c := range []struct {
		cols   int
		solver solver.Solver
		want   []plan.Step
	}{
		{1024, solver.Auto, []plan.Step{qr}},
		{1025, solver.Auto, []plan.Step{{Route: plan.Lanczos, Single: true, Tolerance: 1e-3}, {Route: plan.Lanczos, Tolerance: 1e-3}, qr}},
		{1e6, solver.Lanczos, []plan.Step{{Route: plan.Lanczos, Tolerance: 1e-10}}},
		{5000, solver.Full, []plan.Step{qr}},
	} {
		p := plan.Problem{Rows: 1e7, Cols: c.cols, K: 10, Solver: c.solver, DirectMemory: 1 << 30}
		if got := plan.Sharded(p, plan.ShardedDirectCols, 8); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
