//go:build openblas && cgo

package openblas

// Homebrew keeps OpenBLAS off the search path. Only x86's Fortran runtime has a quadmath.

/*
#cgo LDFLAGS: -lopenblas
#cgo linux LDFLAGS: -ldl
#cgo darwin,arm64 LDFLAGS: -L/opt/homebrew/opt/openblas/lib
#cgo darwin,amd64 LDFLAGS: -L/usr/local/opt/openblas/lib
#cgo static LDFLAGS: -static -lgfortran
#cgo static,amd64 LDFLAGS: -lquadmath
#cgo static LDFLAGS: -lm
*/
import "C"
