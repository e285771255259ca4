package npy

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Integer is any integer element type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number is any element type that an array can be read into.
type Number interface{ Integer | ~float32 | ~float64 }

var nativeOrder = map[uint16]string{1: "<", 256: ">"}[binary.NativeEndian.Uint16([]byte{1, 0})]

// TypeOf returns the type that stores E unchanged.
func TypeOf[E Number]() Type {
	t, one := Type{Kind: 'u', Size: int(unsafe.Sizeof(E(0)))}, E(1)
	switch {
	case one/2 != 0:
		t.Kind = 'f'
	case -one < 0:
		t.Kind = 'i'
	}
	return t
}

// View returns the memory of x as elements of another type, for which it must be aligned.
func View[To, From Number](x []From) []To {
	size := uintptr(len(x)) * unsafe.Sizeof(From(0))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&x[0])), size/unsafe.Sizeof(To(0)))
}

// Aligned returns n bytes that are aligned for any element type.
func Aligned(n int) []byte { return View[byte](memory.Make[int64]((n + 7) / 8))[:n] }

// decode converts the aligned elements in raw, which it may change, into dst.
// An integer that dst cannot hold is an error.
func decode[E Number](dst []E, raw []byte, t Type) error {
	if t.IsText() || t.Kind == 'f' && TypeOf[E]().Kind != 'f' {
		return malformed("the array's dtype is %c%d, want %c%d", t.Kind, t.Size, TypeOf[E]().Kind, TypeOf[E]().Size)
	}
	if t.Swapped {
		for element := range slices.Chunk(raw, t.Size) {
			slices.Reverse(element)
		}
	}
	switch t.Swapped = false; t {
	case Type{Kind: 'f', Size: 8}:
		decodeFloats(dst, View[float64](raw))
	case Type{Kind: 'f', Size: 4}:
		decodeFloats(dst, View[float32](raw))
	case Type{Kind: 'f', Size: 2}:
		for i, bits := range View[uint16](raw) {
			dst[i] = E(Half(bits))
		}
	case Type{Kind: 'i', Size: 8}:
		return decodeInts(dst, View[int64](raw))
	case Type{Kind: 'i', Size: 4}:
		return decodeInts(dst, View[int32](raw))
	case Type{Kind: 'i', Size: 2}:
		return decodeInts(dst, View[int16](raw))
	case Type{Kind: 'i', Size: 1}:
		return decodeInts(dst, View[int8](raw))
	case Type{Kind: 'u', Size: 8}:
		return decodeInts(dst, View[uint64](raw))
	case Type{Kind: 'u', Size: 4}:
		return decodeInts(dst, View[uint32](raw))
	case Type{Kind: 'u', Size: 2}:
		return decodeInts(dst, View[uint16](raw))
	default:
		return decodeInts(dst, raw)
	}
	return nil
}

func decodeFloats[E Number, S float32 | float64](dst []E, src []S) {
	if TypeOf[E]().Size == 4 {
		vec.Convert(View[float32](dst), src)
	} else {
		vec.Convert(View[float64](dst), src)
	}
}

func decodeInts[E Number, S Integer](dst []E, src []S) error {
	dst = dst[:len(src)]
	if TypeOf[E]().Kind == 'f' {
		for i, v := range src {
			dst[i] = E(v)
		}
		return nil
	}
	for i, v := range src {
		e := E(v)
		if S(e) != v || e < 0 != (v < 0) {
			return malformed("the array holds %d, which is out of range", v)
		}
		dst[i] = e
	}
	return nil
}

// Half returns the value of an IEEE 754 binary16 number.
func Half(bits uint16) float32 {
	sign, rest := uint32(bits&0x8000)<<16, uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // moves the exponent's bias from 15 to 127
}
