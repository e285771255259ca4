package simd

// Go cannot preempt assembly, so a long call would hold up the garbage collector, and
// with it the whole process. A function here therefore halves a large input and calls
// itself on each half. A loop would not do: the scheduler's check is in the prologue
// of a Go function. Only those for random numbers, which come in batches that fit the
// cache, and [CountBelow], whose input is one row of a square matrix, need not.

// callWork is the most elements, or multiply-adds, that go into one call. At the
// speed of memory that is about a millisecond. Tests lower it.
var callWork = 1 << 19

// Tests set unseenWork to 0, and onCall then sees the work of each call.
var (
	unseenWork = callWork
	onCall     = func(int) {}
)

// split returns where to cut n items that cost so much each, or 0 if they may go
// into one call. A cut among many items leaves whole vectors before it.
func split(n, cost int) int {
	if n*cost <= unseenWork {
		return 0
	}
	return splitLarge(n, cost)
}

func splitLarge(n, cost int) int {
	switch {
	case n*cost <= callWork || n < 2:
		onCall(n * cost)
		return 0
	case n >= 128:
		return n / 2 &^ 63
	}
	return n / 2
}

// splitSum is [split] for the terms of a sum, whose halves are then added. No
// accumulator takes more than 256 terms, so that n terms go through at most
// 264 + log₂ n roundings, and no call is long.
func splitSum[T Float](n int) int {
	if n <= 256*4 || Accelerated && n <= 256*4*Lanes[T]() {
		return 0
	}
	return n / 2 &^ 63
}

// splitRows is [split] for sparse rows, each of which also costs as much as one entry.
func splitRows(offsets []int64, cost int) int {
	rows := len(offsets) - 1
	if rows < 2 || split(int(offsets[rows]-offsets[0])+rows, cost) == 0 {
		return 0
	}
	return rows / 2
}
