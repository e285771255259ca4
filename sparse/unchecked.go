package sparse

import "github.com/lowrank-go/lowrank/matrix"

// Unchecked is [New] without its pass over the entries, for code that has made the
// arrays itself and does so again on every pass of a stream. The offsets must ascend
// from 0, and the columns of each row must ascend and stay below cols: the kernels
// trust both, and read and write outside their arrays otherwise.
func Unchecked[T matrix.Float](cols int, offsets []int64, indices []uint32, values []T) *CSR[T] {
	return &CSR[T]{cols, offsets, indices, values}
}
