package forest

import (
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/matrix"
)

// tree is its nodes in depth-first order.
type tree []node

// node is a cut or a vote. A row at a cut goes to the next node if its entry is at
// most value, and skip nodes on otherwise. A leaf is one vote for each class in it.
type node struct {
	column int32 // of a vote, -1 - class
	skip   int32 // of a vote, 1 if the leaf has another
	value  float64
}

// leaf returns the first vote of the leaf that a row falls in.
func (t tree) leaf(row []float32) (at int) {
	for n := &t[0]; n.column >= 0; n = &t[at] {
		if float64(row[n.column]) <= n.value {
			at++
		} else {
			at += int(n.skip)
		}
	}
	return at
}

// walkRows is the most rows that findLeaves takes.
const walkRows = 256

// findLeaves is leaf for dense rows. It takes them all down a level at a time and
// without a branch, since the way of a dense row cannot be predicted.
func findLeaves[T matrix.Float](t tree, leaves *[walkRows]int32, rows backend.Mat[T]) {
	var walking [walkRows]uint8
	for i := range rows.Rows {
		leaves[i], walking[i] = 0, uint8(i)
	}
	for count := rows.Rows * oneIf(t[0].column >= 0); count > 0; {
		still := 0
		for _, i := range walking[:count] {
			at := int(leaves[i])
			n := &t[at]
			at += 1 + int(n.skip-1)*oneIf(float64(float32(rows.Data[int(i)*rows.Stride+int(n.column)])) > n.value)
			leaves[i], walking[uint8(still)] = int32(at), i
			still += oneIf(t[at].column >= 0)
		}
		count = still
	}
}

// vote adds the votes of the leaf that starts at the given node.
func (t tree) vote(votes []float64, at int) {
	for more := true; more; at++ {
		votes[-1-t[at].column] += t[at].value
		more = t[at].skip > 0
	}
}
