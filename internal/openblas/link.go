//go:build openblas && cgo && !static

package openblas

// #cgo LDFLAGS: -llapacke -lopenblas
import "C"
