package kmeans_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/kmeans"
	"github.com/lowrank-go/lowrank/internal/screen"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func forms[T matrix.Float](x *matrix.Dense[T]) map[string]matrix.Source[T] {
	csr := sparse.FromDense(x)
	return map[string]matrix.Source[T]{"dense": x, "sparse": csr, "stream": testkit.Stream[T](x, 700), "sparse stream": testkit.Stream[T](csr, 37)}
}

// The values are scikit-learn 1.9.1's.
func TestMatchesScikitLearn(t *testing.T) {
	iris, wine, digits := datasets.Iris[float64]().X, datasets.Wine[float64]().X, datasets.Digits[float64]().X
	for _, c := range []struct {
		x          *matrix.Dense[float64]
		config     kmeans.Config
		inertia    float64
		iterations int
		sizes      []int
	}{
		{iris, kmeans.Config{Clusters: 3}, 78.85566582597731, 7, []int{61, 50, 39}},
		{iris, kmeans.Config{Init: testkit.Rows(iris.Row(0), iris.Row(50), []float64{100, 0, 0, 0})}, 78.85566582597731, 13, []int{50, 39, 61}},
		{wine, kmeans.Config{Clusters: 5, Seed: 1}, 916379.1871539169, 8, []int{26, 48, 20, 57, 27}},
		{wine, kmeans.Config{Seed: 2, Restarts: 5}, 323223.24705426686, 9, []int{28, 17, 16, 34, 6, 30, 24, 23}},
		{digits, kmeans.Config{Clusters: 10}, 1171289.2204911578, 19, []int{181, 108, 92, 182, 206, 372, 166, 86, 180, 224}},
		{digits, kmeans.Config{Clusters: 70, Seed: 3}, 648137.688048851, 20, []int{41, 14, 39, 15, 20, 32, 14, 15, 17, 20}},
	} {
		for name, x := range forms(c.x) {
			m := testkit.Must(kmeans.Fit(t.Context(), x, c.config))
			if math.Abs(m.Inertia()/c.inertia-1) > 1e-9 || m.Iterations() != c.iterations || !slices.Equal(m.Sizes()[:len(c.sizes)], c.sizes) {
				t.Errorf("%s: inertia %v after %d iterations and sizes %v, want %v, %d and %v", name, m.Inertia(), m.Iterations(), m.Sizes(), c.inertia, c.iterations, c.sizes)
			}
		}
	}
}

func nearest[T matrix.Float](row []T, centers *matrix.Dense[T]) (best int, distance float64) {
	distance = math.Inf(1)
	for c := range centers.Rows() {
		var squared float64
		for j, v := range centers.Row(c) {
			squared += (float64(v) - float64(row[j])) * (float64(v) - float64(row[j]))
		}
		if squared < distance {
			best, distance = c, squared
		}
	}
	return best, distance
}

// plainLloyd computes every distance, and returns the labels after so many iterations.
func plainLloyd(x, centers *matrix.Dense[float64], iterations int, spherical bool) []int {
	labels := make([]int, x.Rows())
	for ; ; iterations-- {
		sums, counts := matrix.New[float64](centers.Dims()), make([]float64, centers.Rows())
		for i := range labels {
			labels[i], _ = nearest(x.Row(i), centers)
			vec.Axpy(sums.Row(labels[i]), 1, x.Row(i))
			counts[labels[i]]++
		}
		if iterations == 0 {
			return labels
		}
		for c, count := range counts {
			if vec.Scale(sums.Row(c), 1/count, sums.Row(c)); spherical {
				vec.Normalize(sums.Row(c), sums.Row(c))
			}
		}
		centers = sums
	}
}

func TestBoundsChangeNoLabel(t *testing.T) {
	defer func(usual bool) { screen.Integers = usual }(screen.Integers)
	for seed, c := range []struct {
		rows, cols, k int
		offset        float64
		spherical     bool
	}{{1500, 2, 70, 0, false}, {1200, 33, 100, 1e6, false}, {1100, 9, 40, 0.5, true}, {600, 1, 5, -3, false}, {40, 700, 1, 0, true}, {1300, 17, 27, 1e4, false}} {
		x := testkit.Affine(testkit.Normal[float64](uint64(seed), c.rows, c.cols), 1, c.offset)
		unit := x.Clone()
		for i := 0; i < c.rows && c.spherical; i++ {
			vec.Normalize(unit.Row(i), unit.Row(i))
		}
		want := plainLloyd(unit, unit.Slice(0, c.k, 0, c.cols), 15, c.spherical)
		config := kmeans.Config{Init: x.Slice(0, c.k, 0, c.cols), Spherical: c.spherical, MaxIterations: 15, Tolerance: 1e-300}
		for name, source := range forms(x) {
			screen.Integers = (name == "dense") == (seed%2 == 0)
			m, got, err := kmeans.FitPredict(t.Context(), source, config)
			if err != nil || !slices.Equal(got, want) || !slices.Equal(testkit.Must(m.Predict(t.Context(), x)), want) {
				t.Errorf("%s %+v: other labels than plain Lloyd's; %v", name, c, err)
			}
		}
	}
}

func TestTiesGoToTheFirstCenter(t *testing.T) {
	for _, k := range []int{20, 40} { // by a table of distances, and by bounds
		for _, scale := range []float64{1, 0x1p-600} { // the squares of the second underflow
			centers := testkit.Fill[float64](k, 1, func(i, _ int) float64 { return scale * float64(2*(k-i)) })
			m := testkit.Must(kmeans.Fit(t.Context(), centers, kmeans.Config{Init: centers}))
			halfway := testkit.Affine(centers, 1, -scale)
			for i, label := range testkit.Must(m.Predict(t.Context(), halfway)) {
				if label != i {
					t.Errorf("k = %d, scale %g: the row between centres %d and %d went to %d", k, scale, i, i+1, label)
				}
			}
		}
	}
}

func TestHardRowsGoToTheirNearestCenters(t *testing.T) {
	for _, k := range []int{7, 35} { // by a table of distances, and by bounds in two groups
		t.Run("float32", func(t *testing.T) { hardRows[float32](t, k) })
		t.Run("float64", func(t *testing.T) { hardRows[float64](t, k) })
	}
}

func hardRows[T matrix.Float](t *testing.T, k int) {
	const rows, cols = 300, 6
	normal := testkit.Normal[float64](1, rows, cols)
	for kind, value := range map[string]func(i, j int) float64{
		"ties":        func(i, j int) float64 { return math.Round(normal.At(i, j) / 1.5) },
		"zeros":       func(i, j int) float64 { return normal.At(i, j) * float64(i%3/2) },
		"far":         func(i, j int) float64 { return normal.At(i, j) + 1e5 },
		"tight":       func(i, j int) float64 { return normal.At(i, j) + 1e5*normal.At(i%4, j) },
		"tiny":        func(i, j int) float64 { return normal.At(i, j) * 1e-35 },
		"huge":        func(i, j int) float64 { return normal.At(i, j) * 1e35 },
		"one outlier": func(i, j int) float64 { return normal.At(i, j) * math.Pow(1e25, float64(i/(rows-1))) },
	} {
		x := testkit.Fill[T](rows, cols, value)
		for name, source := range forms(x) {
			m, labels, err := kmeans.FitPredict(t.Context(), source, kmeans.Config{Clusters: k})
			if err != nil {
				t.Fatal(err)
			}
			what, centers, inertia := kind+", "+name, m.Centers(), 0.0
			for i, c := range labels {
				_, least := nearest(x.Row(i), centers)
				_, own := nearest(x.Row(i), centers.Slice(c, c+1, 0, cols))
				testkit.Close(t, what, []float64{own}, []float64{least}, 32*vec.Roundoff[T]()+1e-11, 0)
				inertia += own
			}
			testkit.Close(t, what, []float64{m.Inertia()}, []float64{inertia}, 32*vec.Roundoff[T]()+1e-11, 0)
			if slices.Contains(m.Sizes(), 0) {
				t.Errorf("%s: sizes %v", what, m.Sizes())
			}
		}
	}
}

func TestFewerDistinctRowsThanClusters(t *testing.T) {
	for _, distinct := range []int{1, 3} {
		x := testkit.Fill[float64](90, 2, func(i, j int) float64 { return 0.1 * float64(i%distinct+j) })
		for name, source := range forms(x) {
			for _, config := range []kmeans.Config{{Clusters: 5}, {Clusters: 90}, {Clusters: 5, Spherical: true}, {Init: testkit.G(5, 2)}} {
				m := testkit.Must(kmeans.Fit(t.Context(), source, config))
				sizes := slices.DeleteFunc(m.Sizes(), func(n int) bool { return n == 0 })
				if m.Inertia() > 1e-28 || m.HitLimit() || !slices.Equal(sizes, slices.Repeat([]int{90 / distinct}, distinct)) {
					t.Errorf("%s %+v: inertia %g after %d iterations, and sizes %v", name, config, m.Inertia(), m.Iterations(), m.Sizes())
				}
			}
		}
	}
}

func TestEmptyClustersAreFilled(t *testing.T) {
	for name, x := range forms(testkit.Normal[float32](1, 300, 3)) {
		m := testkit.Must(kmeans.Fit(t.Context(), x, kmeans.Config{Init: testkit.Affine(matrix.New[float64](40, 3), 1, 50)}))
		if slices.Contains(m.Sizes(), 0) || m.Inertia() > 120 {
			t.Errorf("%s: inertia %g and sizes %v", name, m.Inertia(), m.Sizes())
		}
	}
}

// A large problem picks many centres in a pass. Each blob must still get one, however few its rows.
func TestSeedingFindsEveryBlob(t *testing.T) {
	const rows, k = 22_000, 100
	places, noise := testkit.Normal[float64](1, k, 8), testkit.Normal[float64](2, rows, 8)
	blob := func(i int) int { return min(i, 10+i%(k-10)) }
	x := testkit.Fill[float32](rows, 8, func(i, j int) float64 { return 1000*places.At(blob(i), j) + noise.At(i, j) })
	var inertias []float64
	for threads, source := range []matrix.Source[float32]{x, testkit.Stream[float32](x, 5000)} {
		m, labels, err := kmeans.FitPredict(work.WithThreads(t.Context(), 1+threads), source, kmeans.Config{Clusters: k})
		if err != nil {
			t.Fatal(err)
		}
		if m.Inertia() > 8.2*rows || m.Sizes()[labels[0]] != 1 {
			t.Errorf("inertia %g, want about %d; sizes %v", m.Inertia(), 8*rows, m.Sizes())
		}
		inertias = append(inertias, m.Inertia())
	}
	testkit.Close(t, "streamed, on more threads", inertias[1:], inertias[:1], 0, 0)
}

func TestBadConfigIsRefused(t *testing.T) {
	x := testkit.G(6, 2)
	for _, c := range []struct {
		config kmeans.Config
		kind   error
		words  string
	}{
		{kmeans.Config{Clusters: 7}, matrix.ErrConfig, "Clusters is 7, want 1 to 6, the number of rows"},
		{kmeans.Config{Clusters: -1}, matrix.ErrConfig, "Clusters is -1"},
		{kmeans.Config{Init: testkit.G(2, 3)}, matrix.ErrShape, "Init is 2×3, want 2×2"},
		{kmeans.Config{Init: testkit.Rows([]float64{0, math.NaN()})}, matrix.ErrNotFinite, "Init: row 0, column 1"},
		{kmeans.Config{Init: x, Restarts: 2}, matrix.ErrConfig, "Restarts cannot"},
		{kmeans.Config{Clusters: 2, MaxIterations: -1}, matrix.ErrConfig, "MaxIterations"},
		{kmeans.Config{Clusters: 2, Tolerance: math.NaN()}, matrix.ErrConfig, "Tolerance"},
	} {
		_, err := kmeans.Fit(t.Context(), x, c.config)
		testkit.Fails(t, err, c.kind, c.words)
	}
	_, err := kmeans.Fit(t.Context(), testkit.Affine(x, 1e200, 0), kmeans.Config{Clusters: 2})
	testkit.Fails(t, err, matrix.ErrData, "overflows")
	x.Set(5, 1, math.NaN())
	_, err = kmeans.Fit(t.Context(), testkit.Stream[float64](x, 2), kmeans.Config{Clusters: 2, Spherical: true})
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 5, column 1")
}

func ExampleFitPredict() {
	x, _ := matrix.FromRows([][]float64{{1, 2}, {1, 4}, {1, 0}, {10, 2}, {10, 4}, {10, 0}})
	m, clusters, err := kmeans.FitPredict(context.Background(), x, kmeans.Config{Clusters: 2})
	if err != nil {
		panic(err)
	}
	fmt.Println(clusters, m.Centers().Row(0))
	// Output: [1 1 1 0 0 0] [10 2]
}
