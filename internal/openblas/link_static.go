//go:build openblas && cgo && static

package openblas

// #cgo LDFLAGS: -static -llapacke -ltmglib -lopenblas -lgfortran -lquadmath -lm
import "C"
