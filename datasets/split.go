package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// SplitConfig controls a split into training and test rows.
type SplitConfig struct {
	TestShare float64 // share of the rows kept for testing, rounded up; 0 means 0.25
	Seed      uint32
}

func (c SplitConfig) testRows(n int) (int, error) {
	share := cmp.Or(c.TestShare, 0.25)
	if !(share > 0 && share < 1) {
		return 0, fmt.Errorf("datasets: %w: TestShare is %g, want between 0 and 1", matrix.ErrConfig, share)
	}
	test := int(math.Ceil(share * float64(n)))
	if test >= n {
		return 0, fmt.Errorf("datasets: %w: a test share of %g leaves none of %d rows to train on", matrix.ErrEmpty, share, n)
	}
	return test, nil
}

// Split shuffles the row numbers 0 to n-1 and cuts them in two.
func Split(n int, config SplitConfig) (train, test []int, err error) {
	testRows, err := config.testRows(n)
	if err != nil {
		return nil, nil, err
	}
	rows := nprand.New(config.Seed).Perm(n)
	return rows[testRows:], rows[:testRows:testRows], nil
}

// SplitStratified is [Split] with each class given about the same share of both sides.
func SplitStratified[L cmp.Ordered](labels []L, config SplitConfig) (train, test []int, err error) {
	testRows, err := config.testRows(len(labels))
	if err != nil {
		return nil, nil, err
	}
	members, err := rowsByClass(labels)
	if err != nil {
		return nil, nil, err
	}
	trainRows := len(labels) - testRows
	if min(trainRows, testRows) < len(members) {
		return nil, nil, fmt.Errorf("datasets: %w: %d training and %d test rows cannot each hold all %d classes", matrix.ErrConfig, trainRows, testRows, len(members))
	}
	rng := nprand.New(config.Seed)
	sizes := make([]int, len(members))
	for class, rows := range members {
		sizes[class] = len(rows)
	}
	trainSizes := apportion(rng, sizes, len(labels), trainRows)
	for class, count := range trainSizes {
		sizes[class] -= count
	}
	// The test side takes all that is left, but scikit-learn apportions it too,
	// and rounding can make that draw from the stream.
	apportion(rng, sizes, testRows, testRows)
	for class, count := range trainSizes {
		rows := Select(members[class], rng.Perm(len(members[class])))
		train, test = append(train, rows[:count]...), append(test, rows[count:]...)
	}
	return Select(train, rng.Perm(trainRows)), Select(test, rng.Perm(testRows)), nil
}

// rowsByClass lists the rows of each class, with the classes in ascending order.
func rowsByClass[L cmp.Ordered](labels []L) ([][]int, error) {
	byLabel := map[L][]int{}
	for i, label := range labels {
		byLabel[label] = append(byLabel[label], i)
	}
	var members [][]int
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		if len(byLabel[label]) < 2 {
			return nil, fmt.Errorf("datasets: %w: class %q has one row, and a stratified split needs two", matrix.ErrData, fmt.Sprint(label))
		}
		members = append(members, byLabel[label])
	}
	return members, nil
}

// apportion shares out places among the classes in proportion to their sizes, by
// largest remainder. Equal remainders draw lots.
func apportion(rng *nprand.Rand, sizes []int, total, places int) []int {
	counts, byRemainder := make([]int, len(sizes)), map[float64][]int{}
	left := places
	for class, size := range sizes {
		whole, remainder := math.Modf(float64(size) / float64(total) * float64(places))
		counts[class] = int(whole)
		left -= counts[class]
		byRemainder[remainder] = append(byRemainder[remainder], class)
	}
	for _, remainder := range slices.Backward(slices.Sorted(maps.Keys(byRemainder))) {
		if left == 0 {
			break
		}
		tied := byRemainder[remainder]
		for _, winner := range rng.Perm(len(tied))[:min(left, len(tied))] {
			counts[tied[winner]]++
			left--
		}
	}
	return counts
}
