package adapter_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	gonumblas "gonum.org/v1/gonum/blas/gonum"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/lowrank-go/lowrank/internal/backend/adapter"
)

// An argument of a call is an int, a float64, a string of the letters that a flag may be, or one of these.
type (
	// array is a matrix, or with one column a vector, and stands for its stride too.
	array struct{ rows, cols int }
	// square is an array with a dominant diagonal, so that it is definite and its triangles are well conditioned.
	square int
	// list is a slice of so many small elements, whose values afterwards are compared.
	list int
	// workspace is a slice whose values afterwards are not compared.
	workspace int
	// basis is a square array whose values afterwards are compared without their signs.
	basis int
)

type call struct {
	routine string
	args    []any
}

func calls(m, n int) []call {
	big, k, work := max(m, n), min(m, n), workspace(100*max(m, n))
	a, x, size := array{big, big}, array{big, 1}, int(work)
	all := []call{
		{"Dnrm2", []any{big, list(big), 1}},
		{"Dgetrf", []any{m, n, array{m, n}, list(k)}},
		{"Dpotrf", []any{"UL", n, square(n)}},
		{"Dgeqrf", []any{m, n, array{m, n}, list(k), work, size}},
		{"Dgelqf", []any{m, n, array{m, n}, list(k), work, size}},
		// With the least workspace gonum applies reflectors one by one. Its blocks go wrong on some that end in zeros.
		{"Dorgqr", []any{big, k, k - 3, array{big, k}, list(k - 3), work, k}},
		{"Dorglq", []any{k, big, k - 3, array{k, big}, list(k - 3), work, k}},
		{"Dormqr", []any{"LR", "NT", m, n, k, array{big, k}, list(k), array{m, n}, work, big}},
		{"Dormlq", []any{"LR", "NT", m, n, k, array{k, big}, list(k), array{m, n}, work, big}},
		{"Dgecon", []any{"OI", n, square(n), 3.0, work, work}},
		{"Dpocon", []any{"UL", n, square(n), 3.0, work, work}},
		{"Dtrcon", []any{"OI", "UL", "NU", n, square(n), work, work}},
		{"Dlange", []any{"OI", m, n, array{m, n}, work}},
		{"Dlansy", []any{"OI", "UL", n, array{n, n}, work}},
		{"Dsyev", []any{"V", "UL", n, basis(n), list(n), work, size}},
		{"Dsyev", []any{"N", "UL", n, workspace(n * n), n, list(n), work, size}},
		{"Dgesvd", []any{"AS", "SN", n, n, workspace(n * n), n, list(n), basis(n), basis(n), work, size}},
		{"Dgesvd", []any{"N", "N", m, n, workspace(m * n), n, list(k), basis(1), basis(1), work, size}},
		{"Dgeev", []any{"NV", "V", n, workspace(n * n), n, workspace(n), workspace(n), workspace(n * n), n, workspace(n * n), n, work, size}},
	}
	for _, p := range []string{"S", "D"} {
		all = append(all, []call{
			{p + "dot", []any{big, list(big), 1, list(big), 1}},
			{p + "gemv", []any{"NT", m, n, 0.5, array{m, n}, x, 2.0, x}},
			{p + "ger", []any{m, n, 0.5, array{m, 1}, array{n, 1}, array{m, n}}},
			{p + "symv", []any{"UL", big, 0.5, a, x, 2.0, x}},
			{p + "trmv", []any{"UL", "NT", "NU", big, square(big), x}},
			{p + "trsv", []any{"UL", "NT", "NU", big, square(big), x}},
			{p + "gemm", []any{"NT", "NC", m, n, big, 0.5, a, a, 2.0, array{m, n}}},
			{p + "gemm", []any{"NT", "NT", m, n, big, 1.0, a, a, 0.0, array{m, n}}},
			{p + "symm", []any{"LR", "UL", m, n, 0.5, a, array{m, n}, 2.0, array{m, n}}},
			{p + "syrk", []any{"UL", "NT", m, n, 0.5, a, 0.0, array{m, m}}},
			{p + "syr2k", []any{"UL", "NT", m, n, 0.5, a, a, 2.0, array{m, m}}},
			{p + "trmm", []any{"LR", "UL", "NT", "NU", m, n, 0.5, square(big), array{m, n}}},
			{p + "trsm", []any{"LR", "UL", "NT", "NU", m, n, 0.5, square(big), array{m, n}}},
		}...)
	}
	return all
}

func (c call) methods() (ours, theirs reflect.Value) {
	if ours = reflect.ValueOf(adapter.BLAS{}).MethodByName(c.routine); ours.IsValid() {
		return ours, reflect.ValueOf(gonumblas.Implementation{}).MethodByName(c.routine)
	}
	return reflect.ValueOf(adapter.LAPACK{}).MethodByName(c.routine), reflect.ValueOf(gonumlapack.Implementation{}).MethodByName(c.routine)
}

func (c call) variants() int {
	count := 1
	for _, arg := range c.args {
		if letters, ok := arg.(string); ok {
			count *= len(letters)
		}
	}
	return count
}

// arguments returns the values for one choice of the flags, and the argument that each came from.
func (c call) arguments(method reflect.Type, variant int) (values []reflect.Value, from []any) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, arg := range c.args {
		add := func(v any) {
			values, from = append(values, reflect.ValueOf(v).Convert(method.In(len(values)))), append(from, arg)
		}
		addSlice := func(n, diagonalStep int) {
			x := reflect.MakeSlice(method.In(len(values)), n, n)
			for i := 0; i < n && x.Index(0).CanFloat(); i++ {
				switch {
				case diagonalStep > 0 && i%diagonalStep == 0:
					x.Index(i).SetFloat(4)
				case random.IntN(8) > 0:
					x.Index(i).SetFloat(random.NormFloat64() / 16)
				}
			}
			add(x.Interface())
		}
		addArray := func(rows, cols, diagonalStep int) {
			addSlice((rows-1)*(cols+2)+cols, diagonalStep)
			add(cols + 2)
		}
		switch arg := arg.(type) {
		case string:
			add(arg[variant%len(arg)])
			variant /= len(arg)
		case array:
			addArray(arg.rows, arg.cols, 0)
		case square:
			addArray(int(arg), int(arg), int(arg)+3)
		case basis:
			addArray(int(arg), int(arg), 0)
		case list, workspace:
			addSlice(int(reflect.ValueOf(arg).Int()), 0)
		default:
			add(arg)
		}
	}
	return values, from
}

// run returns the numbers that a call leaves and returns, or its panic.
func (c call) run(method reflect.Value, variant int, change func(values []reflect.Value)) (numbers []float64, failure string) {
	defer func() {
		switch p := recover().(type) {
		case runtime.Error:
			failure = "a run-time error"
		case string:
			failure = p
		}
	}()
	values, from := c.arguments(method.Type(), variant)
	change(values)
	for i, v := range append(values, method.Call(values)...) {
		var arg any
		if i < len(from) {
			arg = from[i]
		}
		_, skip := arg.(workspace)
		_, unsigned := arg.(basis)
		add := func(v reflect.Value) {
			x := 0.0
			if v.Kind() != reflect.Bool {
				x = v.Convert(reflect.TypeFor[float64]()).Float()
			} else if v.Bool() {
				x = 1
			}
			if unsigned {
				x = math.Abs(x)
			}
			numbers = append(numbers, x)
		}
		if v.Kind() != reflect.Slice {
			add(v)
		} else if !skip {
			for j := range v.Len() {
				add(v.Index(j))
			}
		}
	}
	return numbers, ""
}

func (c call) compare(t *testing.T, what string, variant int, change func(values []reflect.Value)) {
	t.Helper()
	ours, theirs := c.methods()
	blas64.Use(gonumblas.Implementation{}) // which gonum's LAPACK calls
	want, wantFailure := c.run(theirs, variant, change)
	adapter.Install()
	got, failure := c.run(ours, variant, change)
	if failure != wantFailure {
		t.Errorf("%s, %s: the panic is %q, and gonum's is %q", c.routine, what, failure, wantFailure)
		return
	}
	tolerance := 1e-10
	if strings.HasPrefix(c.routine, "S") {
		tolerance = 1e-5
	}
	for i, w := range want {
		if g := got[i]; math.IsNaN(g) != math.IsNaN(w) || math.IsInf(g, 0) != math.IsInf(w, 0) || math.Abs(g-w) > tolerance*(1+math.Abs(w)) {
			t.Errorf("%s, %s: number %d is %g, and gonum's is %g", c.routine, what, i, g, w)
			return
		}
	}
}

func TestResultsAreGonums(t *testing.T) {
	for _, s := range [][2]int{{150, 75}, {37, 200}} {
		for _, c := range calls(s[0], s[1]) {
			for variant := range c.variants() {
				c.compare(t, fmt.Sprint(s, " variant ", variant), variant, func([]reflect.Value) {})
			}
		}
	}
}

func TestBadArgumentsPanicAsInGonum(t *testing.T) {
	takeEveryCall(t)
	for _, c := range calls(9, 8) {
		ours, _ := c.methods()
		for i := range ours.Type().NumIn() {
			for way := range 3 {
				c.compare(t, fmt.Sprint("argument ", i, " way ", way), way, func(values []reflect.Value) {
					switch v := values[i]; {
					case v.Kind() == reflect.Slice:
						n := [...]int{0, v.Len() / 2, v.Len() - 1}[way]
						values[i] = v.Slice3(0, n, n)
					case v.Kind() == reflect.Int && way == 0 && strings.HasSuffix(c.routine, "ger"):
						// gonum's ger reads outside a vector that runs backwards.
					case v.Kind() == reflect.Int:
						values[i] = reflect.ValueOf([...]int{-1, 0, 1}[way])
					case way == 0 && v.CanUint():
						values[i] = reflect.ValueOf('?').Convert(v.Type())
					case v.CanFloat():
						values[i] = reflect.ValueOf(way - 1).Convert(v.Type())
					}
				})
			}
		}
	}
}

func TestNaNAndInfinitySpreadAsInGonum(t *testing.T) {
	takeEveryCall(t)
	for _, c := range calls(15, 14) {
		if slices.Contains([]string{"Dsyev", "Dgesvd", "Dgeev"}, c.routine) {
			continue // gonum may iterate on NaN for a long time
		}
		ours, _ := c.methods()
		for i := range ours.Type().NumIn() {
			for variant := 0; variant < 2*c.variants() && ours.Type().In(i).Kind() == reflect.Slice; variant++ {
				c.compare(t, fmt.Sprint("argument ", i, " variant ", variant), variant/2, func(values []reflect.Value) {
					if last := values[i].Index(values[i].Len() - 1); last.CanFloat() {
						last.SetFloat([...]float64{math.NaN(), math.Inf(1)}[variant%2])
					}
				})
			}
		}
	}
}
