package agglo_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

var everyLinkage = []agglo.Linkage{agglo.Ward, agglo.Complete, agglo.Average, agglo.Single}

func Example() {
	images, err := matrix.FromRows([][]float64{ // each of 2 × 3 pixels
		{9, 8, 0, 7, 1, 2},
		{1, 2, 6, 3, 5, 7},
	})
	if err != nil {
		log.Fatal(err)
	}
	grid, err := agglo.Grid(2, 3)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	model, err := agglo.Fit(ctx, images, agglo.Config{Components: 2, Connectivity: grid})
	if err != nil {
		log.Fatal(err)
	}
	z, err := model.Transform(ctx, images)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Labels(), z.Row(0))
	// Output: [0 0 1 0 1 1] [8 1]
}

func heights[T matrix.Float](m *agglo.Model[T]) (h []float64) {
	for _, merge := range m.Tree() {
		h = append(h, merge.Height)
	}
	return h
}

// assertClusters compares up to the numbering, which in want follows first appearance.
func assertClusters(t *testing.T, m *agglo.Model[float64], want ...int) {
	t.Helper()
	var seen []int
	got := m.Labels()
	for j, label := range got {
		if !slices.Contains(seen, label) {
			seen = append(seen, label)
		}
		got[j] = slices.Index(seen, label)
	}
	if !slices.Equal(got, want) {
		t.Errorf("clusters %v, want %v", got, want)
	}
}

func onLine(values ...float64) *matrix.Dense[float64] {
	return testkit.Rows(values, make([]float64, len(values)))
}

func TestDigitsGetScikitLearnsLabels(t *testing.T) {
	x := datasets.Digits[float64]().X
	for _, c := range []struct {
		connectivity matrix.Matrix[float64]
		labels       []int
		want         []float64 // the start of row 0, the mean squared error and the root's height
	}{
		{nil, []int{
			11, 11, 10, 2, 24, 16, 5, 11, 11, 9, 2, 30, 18, 7, 5, 11, 11, 9, 1, 22, 25, 7, 3, 11, 11, 3, 1, 29, 26, 27, 3, 11,
			11, 3, 14, 12, 28, 23, 3, 11, 11, 3, 17, 8, 13, 0, 4, 11, 11, 11, 31, 19, 6, 0, 4, 11, 11, 11, 10, 2, 20, 21, 15, 11,
		}, []float64{12, 13.5, 13, 6.1666666667, 1.9466713681, 1823.1465746175}},
		{testkit.Must(agglo.Grid(8, 8)), []int{
			9, 9, 31, 1, 27, 17, 0, 8, 9, 24, 26, 1, 25, 6, 0, 8, 9, 24, 11, 23, 28, 6, 0, 8, 9, 7, 11, 19, 16, 15, 0, 8,
			9, 7, 4, 30, 20, 13, 0, 8, 9, 7, 4, 29, 2, 5, 3, 8, 9, 9, 21, 18, 2, 5, 3, 8, 9, 9, 14, 12, 22, 10, 3, 8,
		}, []float64{5.8, 14, 5.5, 2.3333333333, 2.7012059240, 1134.5691067030}},
	} {
		model := testkit.Must(agglo.Fit(t.Context(), x, agglo.Config{Components: 32, Connectivity: c.connectivity}))
		if !slices.Equal(model.Labels(), c.labels) {
			t.Errorf("labels %v, want %v", model.Labels(), c.labels)
		}
		z, loss := testkit.Must(model.Transform(t.Context(), x)), 0.0
		for i, v := range linalg.Raw(testkit.Must(model.Inverse(t.Context(), z))).Data {
			loss += math.Pow(v-linalg.Raw(x).Data[i], 2) / (1797 * 64)
		}
		testkit.Close(t, "results", slices.Concat(z.Row(0)[:4], []float64{loss, heights(model)[62]}), c.want, 1e-10, 0)
	}
}

func TestSeparatePartsStayApart(t *testing.T) {
	x, edges := onLine(0, 10, 10.5, 30), testkit.Must(sparse.FromTriplets(4, 4, []int{0, 3}, []int{1, 2}, []float64{1, 1}))
	for _, linkage := range everyLinkage {
		for _, c := range []agglo.Config{{Components: 2}, {Threshold: 100}} {
			c.Linkage, c.Connectivity = linkage, edges
			assertClusters(t, testkit.Must(agglo.Fit(t.Context(), x, c)), 0, 0, 1, 1)
		}
		assertClusters(t, testkit.Must(agglo.Fit(t.Context(), x, agglo.Config{Components: 3, Linkage: linkage, Connectivity: edges})), 0, 0, 1, 2)
	}
	_, err := agglo.Fit(t.Context(), x, agglo.Config{Components: 1, Connectivity: edges})
	testkit.Fails(t, err, matrix.ErrConfig, "2 parts", "columns 0 and 2")
}

func TestCompleteLinkageSpansWholeClusters(t *testing.T) {
	config := agglo.Config{Threshold: 2, Linkage: agglo.Complete, Connectivity: testkit.Must(agglo.Grid(5))}
	model := testkit.Must(agglo.Fit(t.Context(), onLine(0, 1, 2.1, 3.3, 4.6), config))
	testkit.Close(t, "heights", heights(model), []float64{1, 1.2, 2.5, 4.6}, 1e-12, 0)
	assertClusters(t, model, 0, 0, 1, 1, 2)

	allPairs := testkit.Fill[float64](6, 6, func(int, int) float64 { return 1 })
	for _, connectivity := range []matrix.Matrix[float64]{nil, allPairs, testkit.Must(agglo.Grid(6))} {
		config := agglo.Config{Linkage: agglo.Complete, Connectivity: connectivity}
		assertClusters(t, testkit.Must(agglo.Fit(t.Context(), onLine(0, 1, 2, 3, 4, 5), config)), 0, 0, 0, 0, 1, 1)
	}
}

// Each merge must be the least, by the definition, among the clusters that the grid links.
func TestConstrainedMergesFollowTheDefinition(t *testing.T) {
	// Long columns, so that both ways of comparing clusters are used; one of them is zero.
	mixed := testkit.Product(testkit.Normal[float64](1, 1500, 5), testkit.Normal[float64](2, 5, 36))
	x, grid := testkit.Fill[float64](1500, 36, func(i, j int) float64 { return mixed.At(i, j) * float64(min(j, 1)) }), testkit.Must(agglo.Grid(3, 3, 4))
	for _, metric := range []pairwise.Metric{pairwise.Euclidean, pairwise.SquaredEuclidean, pairwise.Cosine, pairwise.Manhattan, pairwise.Chebyshev} {
		distances := testkit.Must(pairwise.Matrix(t.Context(), x.Transpose(), nil, metric))
		for _, linkage := range []agglo.Linkage{agglo.Complete, agglo.Average} {
			between := func(a, b []int) float64 {
				var largest, sum, links float64
				for _, i := range a {
					for _, j := range b {
						largest, sum, links = max(largest, distances.At(i, j)), sum+distances.At(i, j), links+grid.At(i, j)
					}
				}
				if links == 0 {
					return math.Inf(1)
				}
				return map[agglo.Linkage]float64{agglo.Complete: largest, agglo.Average: sum / float64(len(a)*len(b))}[linkage]
			}
			var nodes [][]int
			for j := range 36 {
				nodes = append(nodes, []int{j})
			}
			for _, m := range testkit.Must(agglo.Fit(t.Context(), x, agglo.Config{Linkage: linkage, Metric: metric, Connectivity: grid})).Tree() {
				least := math.Inf(1)
				for i, a := range nodes {
					for _, b := range nodes[:i] {
						least = min(least, between(a, b))
					}
				}
				testkit.Close(t, fmt.Sprint(linkage, metric), []float64{m.Height, between(nodes[m.Left], nodes[m.Right])}, []float64{least, least}, 1e-9, 0)
				nodes = append(nodes, slices.Concat(nodes[m.Left], nodes[m.Right]))
				nodes[m.Left], nodes[m.Right] = nil, nil
			}
		}
	}
}

func TestUnitsOffsetsAndSparsityChangeNothing(t *testing.T) {
	x := testkit.Thin(1, testkit.Normal[float64](1, 40, 12), 0.6)
	for _, linkage := range everyLinkage {
		for _, connectivity := range []matrix.Matrix[float64]{nil, testkit.Must(agglo.Grid(3, 4))} {
			c := agglo.Config{Components: 4, Linkage: linkage, Connectivity: connectivity}
			want := testkit.Must(agglo.Fit(t.Context(), x, c))
			for _, scale := range []float64{1, 1e-170, 1e160} {
				for _, input := range []matrix.Matrix[float64]{testkit.Affine(x, scale, 1e7*scale), sparse.FromDense(testkit.Affine(x, scale, 0))} {
					got := testkit.Must(agglo.Fit(t.Context(), input, c))
					testkit.Close(t, "heights", heights(got), testkit.Affine(testkit.Rows(heights(want)), scale, 0).Row(0), 1e-8, 0)
					if !slices.Equal(got.Labels(), want.Labels()) {
						t.Errorf("%s at scale %g: labels %v, want %v", linkage, scale, got.Labels(), want.Labels())
					}
				}
			}
		}
	}
}

func TestSparseRowsAndSavedModelsPoolAlike(t *testing.T) {
	x, path := testkit.Thin(1, testkit.Normal[float32](1, 9, 12), 0.6), filepath.Join(t.TempDir(), "model")
	for _, pooling := range []agglo.Pooling{agglo.Mean, agglo.Median, agglo.Max} {
		model := testkit.Must(agglo.Fit(t.Context(), x, agglo.Config{Components: 3, Pooling: pooling}))
		if err := model.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded := testkit.Must(agglo.Load[float32](path))
		testkit.CloseMatrix(t, pooling.String(), testkit.Must(loaded.Transform(t.Context(), sparse.FromDense(x))), testkit.Must(model.Transform(t.Context(), x)), 1e-6, 0)
		if !slices.Equal(loaded.Tree(), model.Tree()) {
			t.Error("the tree changed in the file")
		}
	}
}

func TestManyConnectedColumnsNeedNoSquareMatrix(t *testing.T) {
	x, grid := testkit.Normal[float32](1, 2, 100000), testkit.Must(agglo.Grid(250, 400))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	model := testkit.Must(agglo.Fit(t.Context(), x, agglo.Config{Components: 50, Connectivity: grid}))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 400<<20 || len(model.Tree()) != 99999 {
		t.Errorf("%d merges allocated %d bytes", len(model.Tree()), used)
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	good, bad := testkit.B(5, 4), testkit.B(4, 4)
	bad.Set(3, 2, math.NaN())
	for _, c := range []struct {
		x      matrix.Matrix[float64]
		config agglo.Config
		kind   error
		words  string
	}{
		{nil, agglo.Config{}, matrix.ErrEmpty, "0×0"},
		{bad, agglo.Config{}, matrix.ErrNotFinite, "row 3, column 2"},
		{matrix.New[float64](1, 1<<21), agglo.Config{}, matrix.ErrTooLarge, "connectivity"},
		{good, agglo.Config{Components: 5}, matrix.ErrConfig, "Components is 5, want 1 to 4"},
		{good, agglo.Config{Components: 2, Threshold: 1}, matrix.ErrConfig, "Threshold"},
		{good, agglo.Config{Threshold: math.NaN()}, matrix.ErrConfig, "Threshold"},
		{good, agglo.Config{Metric: pairwise.Cosine}, matrix.ErrConfig, "ward"},
		{good, agglo.Config{Linkage: 7}, matrix.ErrConfig, "linkage"},
		{good, agglo.Config{Connectivity: testkit.Must(agglo.Grid(3, 3))}, matrix.ErrShape, "Connectivity is 9×9, want 4×4"},
		{good, agglo.Config{Connectivity: bad}, matrix.ErrNotFinite, "Connectivity, row 3, column 2"},
	} {
		_, err := agglo.Fit(t.Context(), c.x, c.config)
		testkit.Fails(t, err, c.kind, "agglo: ", c.words)
	}
	_, err := agglo.Grid(8, 0)
	testkit.Fails(t, err, matrix.ErrConfig, "[8 0]")
	_, err = agglo.Grid(1<<30, 1<<30, 1<<30)
	testkit.Fails(t, err, matrix.ErrTooLarge)
	assertClusters(t, testkit.Must(agglo.Fit(t.Context(), testkit.B(3, 1), agglo.Config{})), 0)
}
