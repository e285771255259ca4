// Package openblas links OpenBLAS and LAPACKE. It is the module's only cgo
// package, is empty without the openblas build tag, and is for package native
// alone, which checks shapes and bounds the number of callers.
package openblas
