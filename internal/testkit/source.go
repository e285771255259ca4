package testkit

import "github.com/lowrank-go/lowrank/matrix"

// Stream returns m as a Source that is not a Matrix and yields blockRows rows at a time.
func Stream[T matrix.Float](m matrix.Matrix[T], blockRows int) matrix.Source[T] {
	return matrix.Chunks(m, blockRows)
}
