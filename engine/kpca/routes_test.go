package kpca

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/pairwise"
)

func TestBothLandmarkRoutesAgree(t *testing.T) {
	ctx, x := t.Context(), testkit.Normal[float64](1, 90, 4)
	p := testkit.Must(Config{Components: 3, Kernel: pairwise.Kernel{Kind: pairwise.RBF}, Landmarks: 20}.resolve(x.Dims()))
	landmarks := x.RowRange(0, p.Landmarks)
	own, k := testkit.Must(decomposeLandmarks(ctx, landmarks, p)), testkit.Must(pairwise.Matrix(ctx, x, landmarks, p.Kernel))
	fast, careful := testkit.Must(solveByScatter(ctx, k, own, p)), testkit.Must(solveByFeatures(ctx, x, k, own, p))
	testkit.Close(t, "eigenvalues", fast.values, careful.values, 1e-10, 0)
}

func TestTheResidualCatchesWrongScores(t *testing.T) {
	ctx, x := t.Context(), testkit.Normal[float32](1, 90, 4)
	p := testkit.Must(Config{Components: 2, Kernel: pairwise.Kernel{Kind: pairwise.RBF}}.resolve(x.Dims()))
	s := testkit.Must(solveKernel(ctx, x, p, nil))
	if err := linalg.ScaleColumns(ctx, s.scores, []float64{1, 1.01}); err != nil {
		t.Fatal(err)
	}
	testkit.Fails(t, checkResidual(ctx, x, s, p), errInaccurate)
}
