// Package soak holds only tests: each model against a plain float64 reference, over
// seeded families of hard data, in both precisions, dense, sparse and streamed.
//
// By default a quick slice runs. With LOWRANK_SOAK=1, as "make soak" sets it, every
// combination runs on LOWRANK_SEEDS seeds, and so do the cases of millions of rows.
package soak
