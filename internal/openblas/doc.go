// Package openblas links OpenBLAS. It is the module's only cgo package, is empty
// without the openblas build tag, and is for package backend alone, which checks
// shapes and bounds the number of callers.
//
// LAPACK is called by its Fortran names, which every OpenBLAS has. LAPACKE is
// inside the library on some systems and a library of its own on others.
package openblas
