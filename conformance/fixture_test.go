package conformance

import (
	"compress/gzip"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// fixture is one case of a topic, and the subtest that checks it.
type fixture struct {
	*testing.T
	values map[string]json.RawMessage
}

// eachCase runs check as a subtest on every case of a topic.
func eachCase(t *testing.T, topic string, check func(fixture)) {
	t.Helper()
	eachCaseOf(t, topic, "", check)
}

// eachCaseOf is eachCase for the cases whose names start with prefix.
func eachCaseOf(t *testing.T, topic, prefix string, check func(fixture)) {
	t.Helper()
	whole := fixture{T: t}
	file, err := os.Open(filepath.Join("testdata", topic+".json.gz"))
	whole.ok(err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	whole.ok(err)
	var stored struct {
		Cases  map[string]map[string]int
		Values []json.RawMessage
	}
	whole.ok(json.NewDecoder(text).Decode(&stored))
	maps.DeleteFunc(stored.Cases, func(name string, _ map[string]int) bool { return !strings.HasPrefix(name, prefix) })
	if len(stored.Cases) == 0 {
		t.Fatalf("topic %s has no case that starts with %q", topic, prefix)
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Cases)) {
		values := map[string]json.RawMessage{}
		for key, position := range stored.Cases[name] {
			values[key] = stored.Values[position]
		}
		t.Run(name, func(t *testing.T) { check(fixture{t, values}) })
	}
}

// ok ends the test on an error.
func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) has(key string) bool { return f.values[key] != nil }

// value decodes a key as JSON. V may be a Config, whose enums read from their names.
func value[V any](f fixture, key string) (v V) {
	f.Helper()
	if !f.has(key) {
		f.Fatalf("the case has no %q", key)
	}
	decoder := json.NewDecoder(strings.NewReader(string(f.values[key])))
	decoder.DisallowUnknownFields()
	f.ok(decoder.Decode(&v))
	return v
}

// number is a float that may be quoted, as NaN and the infinities are.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	*n = number(v)
	return err
}

func floatsAs[U, T ~float32 | ~float64](x []T) []U {
	converted := make([]U, len(x))
	for i, v := range x {
		converted[i] = U(v)
	}
	return converted
}

// vector reads a 1-D array.
func vector[T matrix.Float](f fixture, key string) []T {
	f.Helper()
	return floatsAs[T](value[[]number](f, key))
}

func (f fixture) isSparse(key string) bool { return f.has(key) && f.values[key][0] == '{' }

// dense reads a 2-D array, or a sparse matrix with its zeros.
func dense[T matrix.Float](f fixture, key string) *matrix.Dense[T] {
	f.Helper()
	if f.isSparse(key) {
		return withZeros(csr[T](f, key))
	}
	var rows [][]T
	for _, row := range value[[][]number](f, key) {
		rows = append(rows, floatsAs[T](row))
	}
	x, err := matrix.FromRows(rows)
	f.ok(err)
	return x
}

// csr reads a sparse matrix, or a 2-D array without its zeros.
func csr[T matrix.Float](f fixture, key string) *sparse.CSR[T] {
	f.Helper()
	if !f.isSparse(key) {
		return sparse.FromDense(dense[T](f, key))
	}
	parts := value[struct {
		Shape   [2]int
		Offsets []int64
		Indices []uint32
		Values  []number
	}](f, key)
	x, err := sparse.New(parts.Shape[0], parts.Shape[1], parts.Offsets, parts.Indices, floatsAs[T](parts.Values))
	f.ok(err)
	return x
}

// input reads a matrix that is dense or sparse, as it was in Python.
func input[T matrix.Float](f fixture, key string) matrix.Matrix[T] {
	f.Helper()
	if f.isSparse(key) {
		return csr[T](f, key)
	}
	return dense[T](f, key)
}

func withZeros[T matrix.Float](x matrix.Matrix[T]) *matrix.Dense[T] {
	full := matrix.New[T](x.Dims())
	for i := range full.Rows() {
		x.CopyRow(full.Row(i), i)
	}
	return full
}

// direct is the relative tolerance of a direct method in precision T.
func direct[T matrix.Float]() float64 {
	if _, single := any(T(0)).(float32); single {
		return 1e-4
	}
	return 1e-9
}

// matchScalar, matchVector and matchMatrix fail unless every entry of got is
// within tolerance of the stored one, relative to the largest finite stored entry.
func matchScalar(f fixture, key string, got, tolerance float64) {
	f.Helper()
	f.match(key, []float64{got}, []float64{float64(value[number](f, key))}, tolerance)
}

func matchVector[T matrix.Float](f fixture, key string, got []T, tolerance float64) {
	f.Helper()
	f.match(key, floatsAs[float64](got), vector[float64](f, key), tolerance)
}

func matchMatrix[T matrix.Float](f fixture, key string, got matrix.Matrix[T], tolerance float64) {
	f.Helper()
	want := dense[float64](f, key)
	if rows, cols := got.Dims(); rows != want.Rows() || cols != want.Cols() {
		f.Fatalf("%s is %d×%d, want %d×%d", key, rows, cols, want.Rows(), want.Cols())
	}
	f.match(key, floatsAs[float64](linalg.Raw(withZeros(got)).Data), linalg.Raw(want).Data, tolerance)
}

func (f fixture) match(key string, got, want []float64, tolerance float64) {
	f.Helper()
	if len(got) != len(want) {
		f.Fatalf("%s has %d entries, want %d", key, len(got), len(want))
	}
	var scale float64
	for _, w := range want {
		if math.Abs(w) <= math.MaxFloat64 {
			scale = max(scale, math.Abs(w))
		}
	}
	for i, w := range want {
		same := got[i] == w || math.IsNaN(got[i]) && math.IsNaN(w)
		if !same && !(math.Abs(got[i]-w) <= tolerance*scale) {
			f.Errorf("%s: entry %d is %v, want %v ± %.1e", key, i, got[i], w, tolerance*scale)
			return
		}
	}
}
