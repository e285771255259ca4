package simd

//go:generate go run -C gen . packed

// PackedHeight is a number of rows that [Packed] covers with its fastest tiles.
const PackedHeight = 12

// Strided is rows of a matrix that start Stride elements apart.
type Strided[T Float] struct {
	Data   []T
	Stride int
}

// Packed sets C = A·B + D, where A is rows × depth, and C and D have width columns,
// from one vector to three. D may be C. A row of B holds whole vectors, of which the
// last ends with the last column, and so may repeat some. B's rows are adjacent.
//
// Meanwhile it prefetches the first ahead elements of as many rows of next,
// which need not exist.
func Packed[T Float](c, d, a Strided[T], b []T, rows, depth, width int, next Strided[T], ahead int) {
	lanes := Lanes[T]()
	vectors := (width + lanes - 1) / lanes
	_, _ = c.Data[(rows-1)*c.Stride+width-lanes:][lanes-1], d.Data[(rows-1)*d.Stride+width-1]
	_, _ = a.Data[(rows-1)*a.Stride+depth-1], b[depth*vectors*lanes-1]
	if !hasAVX2 {
		packedGo(c, d, a, b, rows, depth, width)
		return
	}
	pace := int(uint32(ahead*32/lanes+depth/4) / uint32(max(1, depth/4)))
	tall := rows / 6
	done := 6 * tall
	if vectors == 3 {
		tall, done = rows/4, rows&^3
	}
	for kind, run := range [2]struct{ first, tiles int }{{0, tall}, {done, rows - done}} {
		if run.tiles == 0 {
			continue
		}
		to, add, left := &c.Data[run.first*c.Stride], &d.Data[run.first*d.Stride], &a.Data[run.first*a.Stride]
		if Single[T]() {
			packedF32[vectors-1][kind](pointer[float32](to), c.Stride, pointer[float32](add), d.Stride, pointer[float32](left), a.Stride,
				pointer[float32](&b[0]), run.tiles, depth, width-lanes, pointer[float32](&next.Data[0]), next.Stride, pace)
		} else {
			packedF64[vectors-1][kind](pointer[float64](to), c.Stride, pointer[float64](add), d.Stride, pointer[float64](left), a.Stride,
				pointer[float64](&b[0]), run.tiles, depth, width-lanes, pointer[float64](&next.Data[0]), next.Stride, pace)
		}
	}
}

type packedKernel[T Float] = func(c *T, cRow int, d *T, dRow int, a *T, aRow int, b *T, tiles, depth, last int, next *T, nextRow, pace int)

// The kernels, by width in vectors and then by height.
var (
	packedF32 = [3][2]packedKernel[float32]{{packed6x1F32, packed1x1F32}, {packed6x2F32, packed1x2F32}, {packed4x3F32, packed1x3F32}}
	packedF64 = [3][2]packedKernel[float64]{{packed6x1F64, packed1x1F64}, {packed6x2F64, packed1x2F64}, {packed4x3F64, packed1x3F64}}
)

func packedGo[T Float](c, d, a Strided[T], b []T, rows, depth, width int) {
	padded := Padded[T](width)
	for i := range rows {
		for j := range width {
			var sum T
			column := j
			if j >= padded-Lanes[T]() {
				column += padded - width
			}
			for k, v := range a.Data[i*a.Stride:][:depth] {
				sum += v * b[k*padded+column]
			}
			c.Data[i*c.Stride+j] = sum + d.Data[i*d.Stride+j]
		}
	}
}

// SubtractRows sets each row of y to that of x less shift, and pads it with zeros
// to whole vectors.
func SubtractRows[T Float](y, x Strided[T], rows int, shift []T) {
	_, _ = y.Data[(rows-1)*y.Stride+Padded[T](len(shift))-1], x.Data[(rows-1)*x.Stride+len(shift)-1]
	switch {
	case !hasAVX2:
		subtractRowsGo(y, x, rows, shift)
	case Single[T]():
		subtractRowsF32(As[float32](y.Data), y.Stride, As[float32](x.Data), x.Stride, rows, As[float32](shift))
	default:
		subtractRowsF64(As[float64](y.Data), y.Stride, As[float64](x.Data), x.Stride, rows, As[float64](shift))
	}
}

func subtractRowsGo[T Float](y, x Strided[T], rows int, shift []T) {
	for i := range rows {
		to := y.Data[i*y.Stride:][:Padded[T](len(shift))]
		for j, v := range x.Data[i*x.Stride:][:len(shift)] {
			to[j] = v - shift[j]
		}
		clear(to[len(shift):])
	}
}
