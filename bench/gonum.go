package main

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
	gonumblas "gonum.org/v1/gonum/blas/gonum"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/native"
)

// gonumJob is a piece of an ordinary gonum program. prepare takes a 2n × n matrix of normal values.
type gonumJob struct {
	name, job          string
	numpyGoal, overOwn float64 // the goal against numpy, and the least gain over plain gonum
	prepare            func(x *mat.Dense) func() ([]float64, error)
}

var gonumJobs = []gonumJob{
	{"product", "mat.Dense.Mul", 1.2, 5, func(x *mat.Dense) func() ([]float64, error) {
		a, b := halves(x)
		return func() ([]float64, error) {
			var c mat.Dense
			c.Mul(a, b)
			return c.RawRowView(0), nil
		}
	}},
	{"lu", "An LU solve with mat.VecDense.SolveVec", 1.2, 2, func(x *mat.Dense) func() ([]float64, error) {
		a, b := halves(x)
		return solveJob(a, b.ColView(0))
	}},
	{"qr", "A QR solve of twice as many rows with mat.VecDense.SolveVec", 1.2, 1.5, func(x *mat.Dense) func() ([]float64, error) {
		var b mat.VecDense
		b.MulElemVec(x.ColView(0), x.ColView(0))
		return solveJob(x, &b)
	}},
	{"cholesky", "mat.Cholesky", 1.2, 2, func(x *mat.Dense) func() ([]float64, error) {
		a := gramOf(x)
		return func() ([]float64, error) {
			var c mat.Cholesky
			if !c.Factorize(a) {
				return nil, errors.New("not positive definite")
			}
			return []float64{c.LogDet()}, nil
		}
	}},
	{"eigensym", "mat.EigenSym with vectors", 1.5, 4, func(x *mat.Dense) func() ([]float64, error) {
		a := gramOf(x)
		return func() ([]float64, error) {
			var e mat.EigenSym
			e.Factorize(a, true)
			return e.Values(nil), nil
		}
	}},
	{"svd", "mat.SVD with vectors", 1.5, 1.5, func(x *mat.Dense) func() ([]float64, error) {
		a, _ := halves(x)
		return func() ([]float64, error) {
			var s mat.SVD
			s.Factorize(a, mat.SVDThin)
			return s.Values(nil), nil
		}
	}},
}

func init() {
	for _, j := range gonumJobs {
		numpy := peer{Name: "numpy", Func: "gonum." + j.name, Must: 0.85, Goal: j.numpyGoal}
		plain := func(must, goal float64) peer {
			return peer{Name: "plain gonum", Run: j.on(usePlainGonum), Must: must, Goal: goal}
		}
		addOrder := func(group string, n int, p peer) {
			add(row{
				Name: fmt.Sprintf("gonum/%s/%s-%d", group, j.name, n), Job: fmt.Sprintf("%s, order %d", j.job, n),
				Input: "normal.npy", Rows: 2 * n, K: n, Run: j.on(native.UseInGonum), Tolerance: 1e-9,
				Peers: []peer{p}, OnRequest: n != 800,
			})
		}
		addOrder("numpy", 800, numpy)
		addOrder("numpy", 1500, numpy)
		addOrder("plain", 800, plain(j.overOwn, 0))
		for _, n := range []int{2, 4, 8, 16, 32} {
			addOrder("small", n, plain(0.9, 2))
		}
	}
}

func usePlainGonum() {
	blas64.Use(gonumblas.Implementation{})
	lapack64.Use(gonumlapack.Implementation{})
}

// on returns a side of a row that runs the job on the back end that install sets.
func (j gonumJob) on(install func()) func(*trial) []float64 {
	return func(t *trial) []float64 {
		install()
		return timed(t, j.prepare(loadDense[float64](t).Slice(0, 2*t.K, 0, t.K).Clone().Gonum()))
	}
}

func halves(x *mat.Dense) (top, bottom *mat.Dense) {
	_, n := x.Dims()
	return mat.DenseCopyOf(x.Slice(0, n, 0, n)), mat.DenseCopyOf(x.Slice(n, 2*n, 0, n))
}

func gramOf(x *mat.Dense) *mat.SymDense {
	var gram mat.SymDense
	gram.SymOuterK(1, x.T())
	return &gram
}

func solveJob(a mat.Matrix, b mat.Vector) func() ([]float64, error) {
	return func() ([]float64, error) {
		var x mat.VecDense
		err := x.SolveVec(a, b)
		return x.RawVector().Data, err
	}
}
