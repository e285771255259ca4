package adapter_test

import (
	"flag"
	"testing"

	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/lapack/testlapack"

	"github.com/lowrank-go/lowrank/internal/backend/adapter"
)

var slow = flag.Bool("slow", false, "run the slow ones among gonum's suites too")

// takeEveryCall lets the overrides run at the small sizes that most of gonum's cases have.
func takeEveryCall(t *testing.T) {
	t.Helper()
	adapter.Install()
	usual := adapter.From
	adapter.From = adapter.Sizes{Vector: 1, Spectrum: 1, SVD: 1}
	t.Cleanup(func() { adapter.From = usual })
}

func TestGonumsBLASSuites(t *testing.T) {
	takeEveryCall(t)
	var b adapter.BLAS
	testblas.TestDgemm(t, b)
	testblas.DsymmTest(t, b)
	testblas.DsyrkTest(t, b)
	testblas.Dsyr2kTest(t, b)
	testblas.DtrmmTest(t, b)
	testblas.DtrsmTest(t, b)
	testblas.DgemvTest(t, b)
	testblas.DgerTest(t, b)
	testblas.DsymvTest(t, b)
	testblas.DtrmvTest(t, b)
	testblas.DtrsvTest(t, b)
	testblas.DdotTest(t, b)
	testblas.Dnrm2Test(t, b)
}

func TestGonumsLAPACKSuites(t *testing.T) {
	takeEveryCall(t)
	var l adapter.LAPACK
	for _, suite := range []struct {
		name string
		slow bool
		run  func(*testing.T)
	}{
		{"Dgetrf", false, func(t *testing.T) { testlapack.DgetrfTest(t, l) }},
		{"Dpotrf", false, func(t *testing.T) { testlapack.DpotrfTest(t, l) }},
		{"Dgeqrf", false, func(t *testing.T) { testlapack.DgeqrfTest(t, l) }},
		{"Dgelqf", false, func(t *testing.T) { testlapack.DgelqfTest(t, l) }},
		{"Dorgqr", false, func(t *testing.T) { testlapack.DorgqrTest(t, l) }},
		{"Dorglq", false, func(t *testing.T) { testlapack.DorglqTest(t, l) }},
		{"Dormqr", false, func(t *testing.T) { testlapack.DormqrTest(t, l) }},
		{"Dormlq", false, func(t *testing.T) { testlapack.DormlqTest(t, l) }},
		{"Dgecon", false, func(t *testing.T) { testlapack.DgeconTest(t, l) }},
		{"Dpocon", false, func(t *testing.T) { testlapack.DpoconTest(t, l) }},
		{"Dtrcon", false, func(t *testing.T) { testlapack.DtrconTest(t, l) }},
		{"Dlange", false, func(t *testing.T) { testlapack.DlangeTest(t, l) }},
		{"Dlansy", false, func(t *testing.T) { testlapack.DlansyTest(t, l) }},
		{"Dsyev", false, func(t *testing.T) { testlapack.DsyevTest(t, l) }},
		{"Dgesvd", true, func(t *testing.T) { testlapack.DgesvdTest(t, l, 1e-13) }},
		{"Dgeev", true, func(t *testing.T) { testlapack.DgeevTest(t, l) }},
	} {
		t.Run(suite.name, func(t *testing.T) {
			if suite.slow && !*slow {
				t.Skip("needs -slow")
			}
			suite.run(t)
		})
	}
}
