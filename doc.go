// Package lowrank is the root of a library for dimensionality reduction on
// OpenBLAS. It has no code of its own.
//
// The models are under engine, a package each: start with engine/lsa for text and
// engine/pca for tables. Data comes as a matrix.Dense or a sparse.CSR, which
// package files reads and writes. Package work sets a thread limit and a
// progress callback.
package lowrank
