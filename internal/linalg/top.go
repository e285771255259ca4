package linalg

import (
	"slices"
	"sort"

	"github.com/lowrank-go/lowrank/matrix"
)

// TopRows returns, for each column of m, the rows of its n largest entries:
// largest first, and ties by index.
func TopRows[T matrix.Float](m *matrix.Dense[T], n int) [][]int {
	n = max(0, min(n, m.Rows()))
	top, least := make([][]int, m.Cols()), make([]T, m.Cols())
	for i := 0; i < m.Rows() && n > 0; i++ {
		for c, v := range m.Row(i) {
			if v > least[c] || i < n {
				rows := top[c]
				at := sort.Search(len(rows), func(r int) bool { return m.At(rows[r], c) < v })
				rows = slices.Insert(rows[:min(len(rows), n-1)], at, i)
				top[c], least[c] = rows, m.At(rows[len(rows)-1], c)
			}
		}
	}
	return top
}
