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
	return t.eachChunk(ctx, block, func(c comparer, lo, hi int) { a.assignChunk(c, first+lo, hi-lo) })
}

func (a *assignment) assignChunk(c comparer, first, rows int) {
	var doubtfulRoom, pendingRoom [chunkRows]int
	doubtful := doubtfulRoom[:0]
	for i := range rows {
		if a.inDoubt(c, first, i) {
			c.load(i)
			doubtful = append(doubtful, i)
		}
	}
	for g := range a.groups {
		pending := 0
		for _, i := range doubtful {
			pendingRoom[pending] = i
			if a.lower[(first+i)*len(a.groups)+g] <= a.upper[first+i] {
				pending++
			}
		}
		c.bound(g, pendingRoom[:pending], func(i int, squared []float32) { a.searchGroup(c, first, i, g, squared) })
	}
}

// inDoubt loosens the bounds of a chunk's row i by the drifts, and reports whether another
// centre may have come nearer than its own. If so, its upper bound is the exact distance.
func (a *assignment) inDoubt(c comparer, first, i int) bool {
	row := first + i
	label, lower, least := a.labels[row], a.lowerOf(row), math.Inf(1)
	if label == unassigned {
		a.upper[row] = math.Inf(1)
		return true
	}
	for g, drift := range a.groupDrift {
		lower[g] -= drift
		least = min(least, lower[g])
	}
	if a.upper[row] += a.drift[label]; a.upper[row] < least {
		return false
	}
	a.upper[row] = c.distance(i, int(label))
	return a.upper[row] >= least
}

// searchGroup compares a chunk's row i with the members of a group that the squared bounds do not rule out.
func (a *assignment) searchGroup(c comparer, first, i, g int, squared []float32) {
	row, unit, excluded := first+i, c.unit(), float32(math.Inf(1))
	lower := a.lowerOf(row)
	if label := a.labels[row]; label != unassigned && a.groupOf[label] == g {
		squared[a.place[label]] = excluded
	}
	least := lowest(squared)
	if lower[g] = unit * math.Sqrt(float64(least)); lower[g] > a.upper[row] {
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
	if at := slices.Index(squared, least); at >= 0 && least != excluded { // the likeliest first, to rule out the others
		try(at)
	} else {
		limit = math.MaxFloat32
	}
	for at := range squared {
		if !(squared[at] > limit) {
			try(at)
		}
	}
	lower[g] = min(lower[g], unit*math.Sqrt(float64(lowest(squared))))
}

// lowest returns the least value, or 0 if any is negative or NaN. It compares their bits,
// which takes no branch. The offset wraps NaN around to below 0.
func lowest(values []float32) float32 {
	const offset = 1<<23 - 1
	least := int32(math.MaxInt32)
	for _, v := range values {
		least = min(least, int32(math.Float32bits(v)+offset))
	}
	return math.Float32frombits(uint32(max(least, offset) - offset))
}
