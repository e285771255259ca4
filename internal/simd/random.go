package simd

import "math"

// TwisterWords is the length of the Mersenne Twister's state.
const TwisterWords = 624

// Twist continues the Mersenne Twister's sequence from the first [TwisterWords]
// of x to the end of x.
func Twist(x []uint32) {
	n := whole[float32](len(x) - TwisterWords)
	if n > 0 {
		twistAsm(x, n)
	}
	twistGo(x[n:])
}

func twistGo(x []uint32) {
	for i := range len(x) - TwisterWords {
		y := x[i]&(1<<31) | x[i+1]&(1<<31-1)
		x[i+TwisterWords] = x[i+397] ^ y>>1 ^ -(y&1)&0x9908b0df
	}
}

// Temper turns a word of the Mersenne Twister's sequence into its output.
func Temper(y uint32) uint32 {
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Uniform makes a number in [0, 1) of two outputs.
func Uniform(high, low uint32) float64 { return float64(int64(high>>5)<<26|int64(low>>6)) * 0x1p-53 }

// DiskPoints makes a point (x, y) in [-1, 1)² of every four untempered words. It
// writes those that are [InDisk] to points, and returns the part it has filled.
func DiskPoints(points []float64, words []uint32) []float64 {
	points = points[:len(words)/2]
	used, filled := whole[float32](len(words))&^31, 0
	if used > 0 {
		filled = diskPointsAsm(points, words)
	}
	return diskPointsGo(points[:filled], words[used:])
}

func diskPointsGo(points []float64, words []uint32) []float64 {
	for w := words; len(w) >= 4; w = w[4:] {
		x, y := 2*Uniform(Temper(w[0]), Temper(w[1]))-1, 2*Uniform(Temper(w[2]), Temper(w[3]))-1
		if InDisk(x, y) {
			points = append(points, x, y)
		}
	}
	return points
}

// InDisk reports whether 0 < x²+y² < 1.
func InDisk(x, y float64) bool {
	s := squaredRadius(x, y)
	return 0 < s && s < 1
}

// squaredRadius forbids a fused multiply-add, which would accept other points than numpy.
func squaredRadius(x, y float64) float64 { return float64(x*x) + float64(y*y) }

// PolarPair turns a point that is [InDisk] into two independent normal numbers.
func PolarPair(x, y float64) (first, second float64) {
	s := squaredRadius(x, y)
	f := math.Sqrt(-2 * math.Log(s) / s)
	return f * y, f * x
}

// Polar writes the [PolarPair] of each point to dst.
func Polar[T Float](dst []T, points []float64) {
	dst = dst[:len(points)]
	n := whole[float64](len(points)) / 24 * 24
	if n > 0 {
		polarAsm(dst, points)
	}
	polarGo(dst[n:], points[n:])
}

func polarGo[T Float](dst []T, points []float64) {
	for i := 0; i+1 < len(points); i += 2 {
		first, second := PolarPair(points[i], points[i+1])
		dst[i], dst[i+1] = T(first), T(second)
	}
}
