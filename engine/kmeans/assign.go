package kmeans

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

const (
	groupSize  = 32 // centres; a smaller group is skipped more often, but multiplied more slowly
	mostGroups = 32
	rowsAhead  = 2 // that are fetched while one is compared
	unassigned = -1
)

// upTo returns 0 to n-1.
func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func oneGroup(k int) [][]int { return [][]int{upTo(k)} }

// groupsOf splits centres into groups that lie close together, so that most groups are far from
// any one row. They are few enough for their bounds to take much less memory than wide rows.
func groupsOf[T matrix.Float](centers *matrix.Dense[T]) (groups [][]int) {
	k, cols := centers.Dims()
	most := max(4, min(cols/8, mostGroups))
	size, keys, scratch := (k+most*groupSize-1)/(most*groupSize)*groupSize, make([]float64, k), make([]T, 1)
	distance := func(a, b int) float64 { return between(centers.Row(a), centers.Row(b), scratch) }
	var split func(members []int)
	split = func(members []int) {
		if len(members) <= size {
			groups = append(groups, members)
			return
		}
		farthest := func(from int) int {
			return slices.MaxFunc(members, func(a, b int) int { return cmp.Compare(distance(from, a), distance(from, b)) })
		}
		one := farthest(members[0])
		other := farthest(one)
		for _, c := range members {
			keys[c] = distance(one, c) - distance(other, c)
		}
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		half := (len(members) + size - 1) / size / 2 * size
		split(members[:half])
		split(members[half:])
	}
	split(upTo(k))
	return groups
}

// assignment is each row's nearest centre, with ties to the first, and what is known of its distances.
type assignment struct {
	groups         [][]int
	groupOf, place []int // of each centre
	labels         []int32
	upper          []float64 // at least a row's distance from its centre
	lower          []float64 // for each row and group, at most its distance from the other members
	// How far each centre, and at most each group's members, have moved since the bounds were set.
	drift, groupDrift []float64
}

func newAssignment(rows, k int, groups [][]int) *assignment {
	a := &assignment{
		groups: groups, groupOf: make([]int, k), place: make([]int, k), drift: make([]float64, k), groupDrift: make([]float64, len(groups)),
		labels: slices.Repeat([]int32{unassigned}, rows), upper: make([]float64, rows), lower: make([]float64, rows*len(groups)),
	}
	for g, members := range groups {
		for at, c := range members {
			a.groupOf[c], a.place[c] = g, at
		}
	}
	return a
}

func (a *assignment) clusters() []int {
	labels := make([]int, len(a.labels))
	for i, c := range a.labels {
		labels[i] = int(c)
	}
	return labels
}

func (a *assignment) lowerOf(row int) []float64 {
	return a.lower[row*len(a.groups):][:len(a.groups)]
}

// moved records that a centre has moved.
func (a *assignment) moved(center int, distance float64) {
	a.drift[center] += distance
	a.groupDrift[a.groupOf[center]] = max(a.groupDrift[a.groupOf[center]], a.drift[center])
}

// assign brings the rows of a block up to date. After the last block, the caller clears the drifts.
func assign[T matrix.Float](ctx context.Context, a *assignment, t *targets[T], first int, block matrix.Matrix[T]) error {
	return t.eachChunk(ctx, block, func(c comparer, lo, hi int) {
		if table, ok := c.(*tableComparer[T]); ok {
			table.nearest(a.labels[first+lo:first+hi], a.upper[first+lo:first+hi])
		} else {
			a.assignChunk(c.(bounder), first+lo, hi-lo)
		}
	})
}

func (a *assignment) assignChunk(c bounder, first, rows int) {
	var doubtful, pending, skips [chunkRows]int
	var least [chunkRows]float64
	n := 0
	for i := range rows {
		doubtful[n], least[n] = i, a.loosen(first+i)
		if a.upper[first+i] >= least[n] {
			n++
		}
	}
	left := doubtful[:0] // in doubt even by the exact distance from their centres
	for at, i := range doubtful[:n] {
		c.expect(doubtful[min(n-1, at+rowsAhead)])
		if label := a.labels[first+i]; label != unassigned {
			a.upper[first+i] = c.distance(i, int(label))
		}
		if a.upper[first+i] >= least[at] {
			c.load(i)
			left = append(left, i)
		}
	}
	for g := range a.groups {
		n = 0
		for _, i := range left {
			if pending[n] = i; a.lower[(first+i)*len(a.groups)+g] <= a.upper[first+i] {
				n++
			}
		}
		for at, i := range pending[:n] {
			skips[at] = -1
			if label := a.labels[first+i]; label != unassigned && a.groupOf[label] == g {
				skips[at] = a.place[label]
			}
		}
		c.bound(g, pending[:n], skips[:n], func(i int, squared []float32, least float32) { a.searchGroup(c, first, i, g, squared, least) })
	}
}

// loosen moves a row's bounds by the drifts, and returns the least of the lower ones.
func (a *assignment) loosen(row int) float64 {
	label, lower, least := a.labels[row], a.lowerOf(row), math.Inf(1)
	if label == unassigned {
		a.upper[row] = math.Inf(1)
		return 0
	}
	for g, drift := range a.groupDrift {
		lower[g] -= drift
		least = min(least, lower[g])
	}
	a.upper[row] += a.drift[label]
	return least
}

// searchGroup compares a chunk's row i with the members of a group that the squared bounds do not rule out.
func (a *assignment) searchGroup(c bounder, first, i, g int, squared []float32, least float32) {
	row, unit, excluded := first+i, c.unit(), float32(math.Inf(1))
	lower := a.lowerOf(row)
	if lower[g] = unit * math.Sqrt(float64(max(0, least))); lower[g] > a.upper[row] || least == excluded {
		return
	}
	lower[g] = math.Inf(1)
	var limit float32
	try := func(at int) {
		center, label := int32(a.groups[g][at]), a.labels[row]
		distance := c.distance(i, int(center))
		if label == unassigned || distance < a.upper[row] || distance == a.upper[row] && center < label {
			a.labels[row], a.upper[row], center, distance = center, distance, label, a.upper[row]
		}
		if center != unassigned {
			lower[a.groupOf[center]] = min(lower[a.groupOf[center]], distance)
		}
		relative := a.upper[row] / unit
		squared[at], limit = excluded, float32(min(relative*relative*(1+1e-6), math.MaxFloat32))
	}
	try(slices.Index(squared, least)) // the likeliest first, to rule out the others
	least = excluded
	for at, bound := range squared {
		if bound <= limit {
			try(at)
		} else if bound < least {
			least = bound
		}
	}
	lower[g] = min(lower[g], unit*math.Sqrt(float64(least)))
}
