package lda

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestEveryRouteWhitens(t *testing.T) {
	for _, c := range []struct {
		route            plan.Route
		rows, cols, rank int
	}{{plan.Cholesky, 40, 6, 6}, {plan.QR, 40, 6, 6}, {plan.Gram, 12, 30, 9}, {plan.Staged, 12, 30, 9}} {
		y := make([]int, c.rows)
		for i := range y {
			y[i] = i % 3
		}
		known, codes, _ := classes.Code(y, c.rows)
		config := testkit.Must(Config{}.resolve(c.rows, c.cols, known.Len()))
		p := testkit.Must(newProblem(t.Context(), testkit.Normal[float64](1, c.rows, c.cols), known, codes, config))
		within := testkit.Must(p.within(t.Context()))
		w := testkit.Must(p.whitenBy(t.Context(), c.route, within))
		identity := testkit.Fill[float64](c.rank, c.rank, func(i, j int) float64 { return map[bool]float64{true: 1}[i == j] })
		testkit.CloseMatrix(t, c.route.String(), testkit.Product(w.Transpose(), testkit.Product(within, w)), identity, 0, 1e-10)
	}
}
