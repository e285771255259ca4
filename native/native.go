// Package native tells what this build computes with, and lends that to gonum.
//
// With the openblas build tag and cgo it is OpenBLAS and lowrank's own kernels.
// Otherwise it is gonum's pure Go and the same kernels.
package native

import (
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/backend/adapter"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// Info describes what this build computes with.
type Info struct {
	Backend string // "openblas" or "gonum"
	Core    string // the CPU type whose kernels OpenBLAS chose; "Prescott" on a new CPU is a slow mistake
	Kernels string // "avx2" or "portable"
}

// Describe returns what this build computes with.
func Describe() Info {
	return Info{Backend: backend.Name, Core: backend.Core(), Kernels: simd.Kernels()}
}

// UseInGonum makes lowrank the back end of gonum's blas32, blas64 and lapack64, and so of package
// mat, for the whole process. Call it before other goroutines use gonum or lowrank, as at the start
// of main. The OpenBLAS build has already done so, and a second call does nothing.
//
// Large products and factorisations then use every core, and any number of goroutines may call
// at once. Results are gonum's up to rounding and the signs of eigenvectors and singular vectors.
func UseInGonum() { adapter.Install() }
