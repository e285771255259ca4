// Package labels turns class labels of any ordered type into codes, and back.
//
// Classes are sorted, and a code is a class's position among them. Strings that
// are all numbers sort as numbers, so labels read from a file are ordered like
// the same labels held as integers. Coding n labels of c classes takes
// O(n + c·log c) time.
package labels

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// Classes is the immutable list of the classes that a model knows.
type Classes struct{ names []string }

// New returns the distinct classes in y and the code of each label.
func New[L cmp.Ordered](y []L) (*Classes, []int, error) {
	distinct, codes, err := number(y)
	if err != nil {
		return nil, nil, err
	}
	sorted := slices.Sorted(slices.Values(distinct))
	sortNumerals(sorted)
	c, position := &Classes{make([]string, len(sorted))}, make(map[L]int, len(sorted))
	for code, label := range sorted {
		c.names[code], position[label] = name(label), code
	}
	final := make([]int, len(distinct))
	for i, label := range distinct {
		final[i] = position[label]
	}
	for i, code := range codes {
		codes[i] = final[code]
	}
	return c, codes, nil
}

// number codes the labels in order of first appearance.
func number[L cmp.Ordered](y []L) (distinct []L, codes []int, err error) {
	seen, codes := map[L]int{}, make([]int, len(y))
	for i, label := range y {
		code, ok := seen[label]
		if !ok {
			if v := reflect.ValueOf(label); v.CanFloat() && math.IsNaN(0*v.Float()) {
				return nil, nil, fmt.Errorf("%w: the label of row %d is %v", matrix.ErrNotFinite, i, label)
			}
			code = len(distinct)
			seen[label], distinct = code, append(distinct, label)
		}
		codes[i] = code
	}
	return distinct, codes, nil
}

// sortNumerals reorders strings by value if all of them are numbers.
func sortNumerals[L cmp.Ordered](labels []L) {
	if reflect.TypeFor[L]().Kind() != reflect.String {
		return
	}
	type numeral struct {
		value float64
		whole int64 // tells apart integers that round to one float
	}
	numerals := make(map[L]numeral, len(labels))
	for _, label := range labels {
		value, err := strconv.ParseFloat(name(label), 64)
		if err != nil || math.IsNaN(0*value) {
			return
		}
		whole, err := strconv.ParseInt(name(label), 10, 64)
		if err != nil {
			whole = 0
		}
		numerals[label] = numeral{value, whole}
	}
	slices.SortStableFunc(labels, func(a, b L) int {
		return cmp.Or(cmp.Compare(numerals[a].value, numerals[b].value), cmp.Compare(numerals[a].whole, numerals[b].whole))
	})
}

// name writes a label so that [Values] can read it, whatever String method it has.
func name[L cmp.Ordered](label L) string {
	switch v := reflect.ValueOf(label); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.IsZero() && v.CanFloat():
		return "0"
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	default:
		return v.String()
	}
}

func parse[L cmp.Ordered](name string) (label L, err error) {
	switch v := reflect.ValueOf(&label).Elem(); {
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(name, 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		n, err = strconv.ParseUint(name, 10, v.Type().Bits())
		v.SetUint(n)
	case v.CanFloat():
		var f float64
		f, err = strconv.ParseFloat(name, v.Type().Bits())
		v.SetFloat(f)
	default:
		v.SetString(name)
	}
	return label, err
}

// Len returns the number of classes.
func (c *Classes) Len() int { return len(c.names) }

// Names returns the classes as text, in the order of their codes.
func (c *Classes) Names() []string { return slices.Clone(c.names) }

// Codes returns the code of each label in y, all of which must be among c.
func Codes[L cmp.Ordered](c *Classes, y []L) ([]int, error) {
	distinct, codes, err := number(y)
	if err != nil {
		return nil, fmt.Errorf("labels: %w", err)
	}
	position, final := make(map[string]int, c.Len()), make([]int, len(distinct))
	for code, name := range c.names {
		position[name] = code
	}
	for i, label := range distinct {
		var known bool
		if final[i], known = position[name(label)]; !known {
			return nil, fmt.Errorf("labels: %w: row %d has the unknown class %.40q", matrix.ErrData, slices.Index(codes, i), name(label))
		}
	}
	for i, code := range codes {
		codes[i] = final[code]
	}
	return codes, nil
}

// Values returns the label of each code, such as those that a model predicts, as an L.
func Values[L cmp.Ordered](c *Classes, codes []int) ([]L, error) {
	classes := make([]L, c.Len())
	for code, name := range c.names {
		var err error
		if classes[code], err = parse[L](name); err != nil {
			return nil, fmt.Errorf("labels: %w: class %.40q is not of type %T", matrix.ErrData, name, classes[code])
		}
	}
	y := make([]L, len(codes))
	for i, code := range codes {
		if code < 0 || code >= len(classes) {
			return nil, fmt.Errorf("labels: %w: row %d has code %d, want 0 to %d", matrix.ErrData, i, code, len(classes)-1)
		}
		y[i] = classes[code]
	}
	return y, nil
}

// Encode stores the classes among the arrays of the model that has them.
func (c *Classes) Encode(e *archive.Encoder) { archive.PutStrings(e, "classes", c.names) }

// Decode reads what [Classes.Encode] stored. A fault is left in d.
func Decode(d *archive.Decoder) *Classes {
	names := archive.Strings(d, "classes", archive.Any)
	d.Check(len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names), "two classes have one name")
	return &Classes{names}
}
