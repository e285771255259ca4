// Package pairwise computes distances and kernels between the rows of two
// matrices, or of one. It finds nearest neighbours ([Nearest], or an [Index] for
// a service) and near-duplicates ([Pairs]) exactly.
//
// Either matrix may be dense or sparse. One engine computes the result in tiles
// that stay in cache, and hands them to a consumer: a whole matrix ([Matrix],
// [MatrixInto]), its upper triangle ([Condensed]), row blocks in order ([Stream]),
// a callback ([Tiles]), or a selection ([Nearest], [Within]). For n and m dense
// rows of d columns it takes O(nmd) time; sparse rows cost O(nm) plus one step
// for each column that two rows share. Beside the result it keeps a few tiles
// for each thread and two numbers for each row. A search rules most rows out
// without their distances, by a bound in integers or, for few columns, a k-d tree.
//
// Distances come from expansions such as ‖x‖² - 2x·y + ‖y‖², which lose digits
// when rows are close or far from the origin. Each entry is tested against a
// bound on its rounding error and, if it fails, computed again from differences.
// Euclidean and Manhattan distances are so within 1e-10 of the true ones,
// relatively, in float64, and 1e-4 in float32. Equal rows are at distance 0, and
// a matrix against itself gives an exactly symmetric result.
//
// Reference for the rounding of sums: Higham, Accuracy and Stability of Numerical
// Algorithms, SIAM, 2002.
package pairwise
