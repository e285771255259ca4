// Package nprand draws the same random numbers as numpy's RandomState, which is
// what scikit-learn makes of an integer random_state. A seeded method that
// draws from it in the same order gives scikit-learn's result.
//
// The stream is predictable, so it must not protect secrets.
//
// Reference: Matsumoto and Nishimura, "Mersenne Twister", ACM TOMACS 8(1), 1998.
package nprand

import "math/bits"

const (
	stateWords = 624
	twistLag   = 397
)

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
	y := r.state[r.next]
	r.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

func (r *Rand) twist() {
	s := &r.state
	for i := range s {
		y := s[i]&0x80000000 | s[(i+1)%stateWords]&0x7fffffff
		s[i] = s[(i+twistLag)%stateWords] ^ y>>1 ^ -(y&1)&0x9908b0df
	}
	r.next = 0
}

// Float64 returns a uniform number in [0, 1), as random_sample does.
func (r *Rand) Float64() float64 {
	high, low := r.Uint32()>>5, r.Uint32()>>6
	return float64(int64(high)<<26|int64(low)) * 0x1p-53
}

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
