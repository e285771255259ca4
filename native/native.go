// Package native tells what this build computes with.
//
// With the openblas build tag and cgo that is OpenBLAS, which is installed as
// gonum's back end too. Otherwise it is gonum's pure Go and lowrank's own kernels.
package native

import (
	"github.com/lowrank-go/lowrank/internal/backend"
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
