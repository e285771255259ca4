// Package datasets holds four small public data sets, a generator of
// concentric circles, and splits into training and test rows.
//
// The sets are the copies that scikit-learn ships of data from the UCI Machine
// Learning Repository (https://archive.ics.uci.edu), with its column and class
// names. Each function credits the authors of its set. For the same seed, the
// generator and the splits give scikit-learn's rows.
package datasets

import (
	"compress/gzip"
	"embed"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/matrix"
)

// Each file is a CSV with a header, and the index of the class in its last column.
//
//go:embed data/*.csv.gz
var embedded embed.FS

var classNames = map[string][]string{
	"iris":          {"setosa", "versicolor", "virginica"},
	"wine":          {"class_0", "class_1", "class_2"},
	"digits":        {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},
	"breast-cancer": {"malignant", "benign"},
}

// Set is a table of samples, each of a known class.
type Set[T matrix.Float] struct {
	X       *matrix.Dense[T]
	Labels  []int    // for each row, an index into Classes
	Columns []string // the name of each column of X
	Classes []string
}

// LabelNames returns the name of each row's class.
func (s *Set[T]) LabelNames() []string { return Select(s.Classes, s.Labels) }

// SelectRows returns a copy of the given rows, in that order.
func (s *Set[T]) SelectRows(rows []int) *Set[T] {
	return &Set[T]{s.X.SelectRows(rows), Select(s.Labels, rows), slices.Clone(s.Columns), slices.Clone(s.Classes)}
}

// Select returns values[i] for each i in indices, such as the labels of one side of a split.
func Select[E any](values []E, indices []int) []E {
	selected := make([]E, len(indices))
	for to, from := range indices {
		selected[to] = values[from]
	}
	return selected
}

// Iris returns 4 measurements of 150 flowers of 3 species, from R. A. Fisher,
// "The use of multiple measurements in taxonomic problems", 1936. The values
// are the paper's, from which the UCI copy differs in two rows.
func Iris[T matrix.Float]() *Set[T] { return builtIn[T]("iris") }

// Wine returns 13 chemical measurements of 178 Italian wines in 3 classes, from
// M. Forina and others, PARVUS, Institute of Pharmaceutical and Food Analysis
// and Technologies, Genoa.
func Wine[T matrix.Float]() *Set[T] { return builtIn[T]("wine") }

// Digits returns 1,797 handwritten digits as 8 × 8 images with values 0 to 16:
// the test part of E. Alpaydin's Optical Recognition of Handwritten Digits, 1998.
func Digits[T matrix.Float]() *Set[T] { return builtIn[T]("digits") }

// BreastCancer returns 30 features of the cell nuclei in 569 tumours: Breast
// Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and
// O. L. Mangasarian, 1995.
func BreastCancer[T matrix.Float]() *Set[T] { return builtIn[T]("breast-cancer") }

// Names returns the names that [Load] knows.
func Names() []string { return slices.Sorted(maps.Keys(classNames)) }

// Load returns a new copy of the set with the given name.
func Load[T matrix.Float](name string) (*Set[T], error) {
	classes, ok := classNames[name]
	if !ok {
		return nil, fmt.Errorf("datasets: %w: unknown set %q, want one of %s", matrix.ErrConfig, name, strings.Join(Names(), ", "))
	}
	records, err := readRecords(name)
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", name, err)
	}
	rows, cols := len(records)-1, len(records[0])-1
	set := &Set[T]{matrix.New[T](rows, cols), make([]int, rows), records[0][:cols:cols], slices.Clone(classes)}
	for i, record := range records[1:] {
		for j, field := range record {
			v, err := strconv.ParseFloat(field, 64)
			switch {
			case err != nil:
				return nil, fmt.Errorf("datasets: %s: %w", name, err)
			case j == cols:
				set.Labels[i] = int(v)
			default:
				set.X.Set(i, j, T(v))
			}
		}
	}
	return set, nil
}

func readRecords(name string) ([][]string, error) {
	file, err := embedded.Open("data/" + name + ".csv.gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return csv.NewReader(text).ReadAll()
}

// builtIn loads a set that is compiled in, and so cannot fail to load.
func builtIn[T matrix.Float](name string) *Set[T] {
	set, err := Load[T](name)
	if err != nil {
		panic(err)
	}
	return set
}
