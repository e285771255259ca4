// Package nprand draws the same random numbers as numpy's RandomState, which is
// what scikit-learn makes of an integer random_state. A seeded method that
// draws from it in the same order gives scikit-learn's result.
//
// The stream is predictable, so it must not protect secrets.
//
// Reference: Matsumoto and Nishimura, "Mersenne Twister", ACM TOMACS 8(1), 1998.
package nprand

import (
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/simd"
)

const stateWords = simd.TwisterWords

// Rand is one stream. It is not safe for concurrent use. A copy of a Rand
// repeats the stream from that point on.
type Rand struct {
	state    [stateWords]uint32
	next     int     // the first unused word of state
	spare    float64 // normals come in pairs: this is the second
	hasSpare bool
}

// New returns the stream of numpy.random.RandomState(seed).
func New(seed uint32) *Rand {
	r := &Rand{next: stateWords}
	for i := range uint32(stateWords) {
		r.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + i + 1
	}
	return r
}

// Uint32 returns the next word of the stream.
func (r *Rand) Uint32() uint32 {
	if r.next == stateWords {
		r.twist()
	}
	r.next++
	return simd.Temper(r.state[r.next-1])
}

// twist replaces the used state with the words that follow it.
func (r *Rand) twist() {
	var buffer [2 * stateWords]uint32
	r.take(buffer[:], stateWords)
	r.next = 0
}

// take returns the next n words, untempered, in a buffer of stateWords+n. The
// recurrence needs only the last stateWords, so the state may end on any word.
func (r *Rand) take(buffer []uint32, n int) []uint32 {
	first, end := r.next, r.next+n
	buffer = buffer[:max(end, stateWords)]
	copy(buffer, r.state[:])
	simd.Twist(buffer)
	copy(r.state[:], buffer[len(buffer)-stateWords:])
	r.next = min(end, stateWords)
	return buffer[first:end]
}

// Float64 returns a uniform number in [0, 1), as random_sample does.
func (r *Rand) Float64() float64 { return simd.Uniform(r.Uint32(), r.Uint32()) }

// IntN returns a uniform integer in [0, n), as randint(n) does. For n ≤ 1 it
// returns 0 and draws nothing.
func (r *Rand) IntN(n int) int {
	if n <= 1 {
		return 0
	}
	largest := uint64(n - 1)
	mask := ^uint64(0) >> bits.LeadingZeros64(largest)
	for {
		v := uint64(r.Uint32())
		if largest>>32 != 0 {
			v = v<<32 | uint64(r.Uint32())
		}
		if v &= mask; v <= largest {
			return int(v)
		}
	}
}

// Shuffle reorders n elements by calls to swap, as shuffle does.
func (r *Rand) Shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, r.IntN(i+1))
	}
}

// Perm returns the integers in [0, n) in random order, as permutation(n) does.
func (r *Rand) Perm(n int) []int {
	p := make([]int, max(n, 0))
	for i := range p {
		p[i] = i
	}
	r.Shuffle(n, func(i, j int) { p[i], p[j] = p[j], p[i] })
	return p
}
