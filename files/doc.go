// Package files reads and writes matrices, texts and labels.
//
// [Open] names an input and learns its format; then one of [ReadTable],
// [StreamTable], [ReadTexts], [StreamTexts], [Documents], [Records] or [ReadLabels] reads it.
// [Load] and [Save] do the whole job for a matrix in one call.
//
// Matrices are CSV and TSV, NumPy's .npy, SciPy's sparse .npz, Matrix Market and
// svmlight. Texts are lines, JSON Lines, a CSV column or a folder. Any of them
// may be compressed with gzip or Zstandard.
//
// A table that has two readings with different results is an error that names the
// option for each; see [Options] and [ColumnsError].
//
// Text formats are cut into chunks of whole lines and parsed on every thread.
// Time is linear in the input, and memory is that of the result and a few chunks.
package files
