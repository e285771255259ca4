package datasets_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

func Example() {
	wine := datasets.Wine[float64]()
	train, test, err := datasets.SplitStratified(wine.Labels, datasets.SplitConfig{TestShare: 0.3})
	if err != nil {
		panic(err)
	}
	fmt.Println(len(train), train[:5], len(test), test[:5])
	fmt.Println(wine.Columns[0], wine.SelectRows(train).X.At(0, 0))
	// Output:
	// 124 [143 33 30 34 135] 54 [53 64 6 1 98]
	// alcohol 13.62
}

func TestSetsAreScikitLearns(t *testing.T) {
	want := map[string]struct {
		rows, cols, firstClassRows int
		sum                        float64
	}{
		"iris": {150, 4, 50, 2078.7}, "wine": {178, 13, 59, 159975.295999},
		"digits": {1797, 64, 178, 561718}, "breast-cancer": {569, 30, 212, 1056474.4596356},
	}
	for _, name := range datasets.Names() {
		set, err := datasets.Load[float64](name)
		if err != nil {
			t.Fatal(err)
		}
		w, inFirst := want[name], 0
		for _, class := range set.LabelNames() {
			if class == set.Classes[0] {
				inFirst++
			}
		}
		sum := floats.Sum(linalg.Raw(set.X).Data)
		if set.X.Rows() != w.rows || set.X.Cols() != w.cols || len(set.Columns) != w.cols || inFirst != w.firstClassRows || math.Abs(sum-w.sum) > 1e-6 {
			t.Errorf("%s: %d×%d, %d rows in the first class, sum %v; want %+v", name, set.X.Rows(), set.X.Cols(), inFirst, sum, w)
		}
	}
}

func TestCirclesAreScikitLearns(t *testing.T) {
	set, err := datasets.Circles[float64](datasets.CirclesConfig{Samples: 1000, Factor: 0.2, Noise: 0.1, Seed: 123})
	if err != nil {
		t.Fatal(err)
	}
	if got := linalg.Raw(set.X).Data[:4]; !floats.EqualApprox(got, []float64{-0.0876956788, 1.0859783544, -0.8375582091, 0.5473103420}, 1e-9) {
		t.Errorf("the first rows are %v", got)
	}
	if got := set.Labels[:6]; !slices.Equal(got, []int{0, 0, 0, 1, 0, 1}) {
		t.Errorf("the first labels are %v", got)
	}
}

func TestSplitIsScikitLearns(t *testing.T) {
	train, test, err := datasets.Split(569, datasets.SplitConfig{TestShare: 0.3, Seed: 11})
	if err != nil || len(train) != 398 || len(test) != 171 || !slices.Equal(train[:3], []int{430, 324, 98}) || !slices.Equal(test[:3], []int{198, 162, 70}) {
		t.Errorf("got %v and %v, error %v", train, test, err)
	}
}

func TestStratifiedSplitBreaksTiesAsScikitLearn(t *testing.T) {
	labels := make([]int, 23)
	for i := range labels {
		labels[i] = i % 5
	}
	train, test, err := datasets.SplitStratified(labels, datasets.SplitConfig{TestShare: 0.3, Seed: 3})
	if err != nil || !slices.Equal(train, []int{22, 18, 2, 21, 7, 5, 6, 9, 1, 4, 8, 20, 17, 14, 10, 13}) || !slices.Equal(test, []int{11, 12, 3, 15, 19, 0, 16}) {
		t.Errorf("got %v and %v, error %v", train, test, err)
	}
}

func TestBadRequestsAreErrors(t *testing.T) {
	split := func(_, _ []int, err error) error { return err }
	set := func(_ *datasets.Set[float32], err error) error { return err }
	for name, c := range map[string]struct{ got, want error }{
		"unknown set":       {set(datasets.Load[float32]("mnist")), matrix.ErrConfig},
		"inner ring large":  {set(datasets.Circles[float32](datasets.CirclesConfig{Factor: 1})), matrix.ErrConfig},
		"no rows":           {split(datasets.Split(0, datasets.SplitConfig{})), matrix.ErrEmpty},
		"share NaN":         {split(datasets.Split(9, datasets.SplitConfig{TestShare: math.NaN()})), matrix.ErrConfig},
		"class of one":      {split(datasets.SplitStratified([]string{"a", "a", "a", "b"}, datasets.SplitConfig{})), matrix.ErrData},
		"too few test rows": {split(datasets.SplitStratified([]int{1, 1, 2, 2}, datasets.SplitConfig{})), matrix.ErrConfig},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
