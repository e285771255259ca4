package labels_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func Example() {
	classes, codes, _ := labels.New([]string{"10", "9", "10", "-1"})
	values, _ := labels.Values[int](classes, codes)
	fmt.Println(classes.Names(), codes, values)
	// Output: [-1 9 10] [2 1 2 0] [10 9 10 -1]
}

func roundTrip[L cmp.Ordered](t *testing.T, y []L, names ...string) {
	t.Helper()
	classes, codes, err := labels.New(y)
	if err != nil || !slices.Equal(classes.Names(), names) {
		t.Fatalf("classes of %v: %v, %v; want %q", y, classes, err, names)
	}
	if again := testkit.Must(labels.Codes(classes, y)); !slices.Equal(again, codes) {
		t.Errorf("codes of %v: %v, then %v", y, codes, again)
	}
	if back := testkit.Must(labels.Values[L](classes, codes)); !slices.Equal(back, y) {
		t.Errorf("%v came back as %v", y, back)
	}
}

func TestLabelsOfEveryKindComeBack(t *testing.T) {
	roundTrip(t, []int8{3, -2, 3}, "-2", "3")
	roundTrip(t, []uint64{math.MaxUint64, 1}, "1", "18446744073709551615")
	roundTrip(t, []float32{0.1, 1e6, float32(math.Copysign(0, -1)), 0}, "0", "0.1", "1000000")
	roundTrip(t, []time.Month{time.May, time.March}, "3", "5")
	roundTrip(t, []string{"b", "10", "9", ""}, "", "10", "9", "b")
	roundTrip(t, []string{"1.0", "1e1", "2", "-9007199254740992", "-9007199254740993"}, "-9007199254740993", "-9007199254740992", "1.0", "2", "1e1")
}

func TestBadLabelsAreNamed(t *testing.T) {
	_, _, err := labels.New([]float64{1, math.NaN()})
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 1")
	classes, _, _ := labels.New([]string{"cat", "dog"})
	_, err = labels.Codes(classes, []string{"dog", "dog", "eel"})
	testkit.Fails(t, err, matrix.ErrData, "row 2", "eel")
	_, err = labels.Values[int](classes, []int{0})
	testkit.Fails(t, err, matrix.ErrData, "cat", "int")
	_, err = labels.Values[string](classes, []int{2})
	testkit.Fails(t, err, matrix.ErrData, "code 2")
}
