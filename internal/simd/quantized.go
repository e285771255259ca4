package simd

import (
	"math"
	"unsafe"
)

// QuantizeBytes sets codes[j] to the integer nearest scale·x[j], which must fit.
func QuantizeBytes[T Float](codes []int8, x []T, scale T) {
	if h := split(len(x), 1); h > 0 {
		QuantizeBytes(codes, x[:h], scale)
		QuantizeBytes(codes[h:], x[h:], scale)
		return
	}
	codes = codes[:len(x)]
	n := whole[float32](len(x))
	if n > 0 {
		quantize8Asm(codes, x, scale)
	}
	quantizeGo(codes[n:], x[n:], scale)
}

// QuantizeShorts is [QuantizeBytes] for 16 bits.
func QuantizeShorts[T Float](codes []int16, x []T, scale T) {
	if h := split(len(x), 1); h > 0 {
		QuantizeShorts(codes, x[:h], scale)
		QuantizeShorts(codes[h:], x[h:], scale)
		return
	}
	codes = codes[:len(x)]
	n := whole[float32](len(x))
	if n > 0 {
		quantize16Asm(codes, x, scale)
	}
	quantizeGo(codes[n:], x[n:], scale)
}

func quantizeGo[C int8 | int16, T Float](codes []C, x []T, scale T) {
	codes = codes[:len(x)]
	for j, v := range x {
		codes[j] = C(math.RoundToEven(float64(scale * v)))
	}
}

// ByteProducts sets c[i] to steps[i]·(scale·s + shift), where s is the product of
// the query with the codes from i·stride on, and must fit 32 bits. The query's
// length must be a positive multiple of 16.
func ByteProducts(c, steps []float32, codes []int8, stride int, query []int16, scale, shift float32) {
	if h := split(len(c), len(query)/4); h > 0 {
		ByteProducts(c[:h], steps, codes, stride, query, scale, shift)
		ByteProducts(c[h:], steps[h:], codes[h*stride:], stride, query, scale, shift)
		return
	}
	if len(c) == 0 {
		return
	}
	_, _ = steps[len(c)-1], codes[(len(c)-1)*stride+len(query)-1]
	n := whole[float32](len(c))
	if n > 0 {
		byteProductsAsm(c, steps, codes, stride, query, scale, shift)
	}
	byteProductsGo(c[n:], steps[n:], codes[min(n*stride, len(codes)):], stride, query, scale, shift)
}

func byteProductsGo(c, steps []float32, codes []int8, stride int, query []int16, scale, shift float32) {
	for i := range c {
		var sum int32
		for k, code := range codes[i*stride:][:len(query)] {
			sum += int32(code) * int32(query[k])
		}
		c[i] = steps[i] * (scale*float32(sum) + shift)
	}
}

// FirstCandidate is [FirstWithin] for the values
// lengths[j]·(weight·lengths[j] + scale·products[j] + shift).
func FirstCandidate(products, lengths []float32, weight, scale, shift, bound float32) int {
	if h := split(len(products), 1); h > 0 {
		if j := FirstCandidate(products[:h], lengths, weight, scale, shift, bound); j < h {
			return j
		}
		return h + FirstCandidate(products[h:], lengths[h:], weight, scale, shift, bound)
	}
	lengths = lengths[:len(products)]
	if Accelerated {
		return min(len(products), firstCandidateAsm(products, lengths, weight, scale, shift, bound))
	}
	return firstCandidateGo(products, lengths, weight, scale, shift, bound)
}

func firstCandidateGo(products, lengths []float32, weight, scale, shift, bound float32) int {
	lengths = lengths[:len(products)]
	for j, product := range products {
		if !(lengths[j]*(weight*lengths[j]+(scale*product+shift)) > bound) {
			return j
		}
	}
	return len(products)
}

// LowerBounds sets products[j] to lengths[j]·(lengths[j] + scale·products[j] + shift) + own,
// and returns the least of them. None may be NaN.
func LowerBounds(products, lengths []float32, scale, shift, own float32) float32 {
	if h := split(len(products), 1); h > 0 {
		return min(LowerBounds(products[:h], lengths, scale, shift, own), LowerBounds(products[h:], lengths[h:], scale, shift, own))
	}
	lengths = lengths[:len(products)]
	n := whole[float32](len(products))
	least := lowerBoundsGo(products[n:], lengths[n:], scale, shift, own)
	if n > 0 {
		least = min(least, lowerBoundsAsm(products, lengths, scale, shift, own))
	}
	return least
}

func lowerBoundsGo(products, lengths []float32, scale, shift, own float32) float32 {
	least := float32(math.Inf(1))
	for j, length := range lengths {
		products[j] = length*(length+(scale*products[j]+shift)) + own
		least = min(least, products[j])
	}
	return least
}

// Prefetch starts to bring the first few kilobytes of x into the cache. It is for rows
// that are read out of order, which the hardware cannot foresee.
func Prefetch[T Float](x []T) {
	if Accelerated {
		prefetchAsm(unsafe.Pointer(unsafe.SliceData(x)), min(len(x)*sizeOf[T](), 4096)+63)
	}
}
