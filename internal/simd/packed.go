package simd

//go:generate go run -C gen . packed

// PackedHeight is a number of rows that [Packed] covers with its fastest tiles.
const PackedHeight = 12

// Strided is rows of a matrix that start Stride elements apart.
type Strided[T Float] struct {
	Data   []T
	Stride int
}

func (s Strided[T]) from(i, j int) Strided[T] { return Strided[T]{s.Data[i*s.Stride+j:], s.Stride} }

func (s Strided[T]) row(i int) *T { return &s.Data[i*s.Stride] }

// Packed sets C = A·B + D, where A is rows × depth, and C and D have width columns,
// from one vector to three. D may be C, or empty. A row of B holds whole vectors, of
// which the last ends with the last column, and so may repeat some. B's rows are adjacent.
//
// Meanwhile it prefetches the first ahead elements of as many rows of next,
// which need not exist.
func Packed[T Float](c, d, a Strided[T], b []T, rows, depth, width int, next Strided[T], ahead int) {
	lanes := Lanes[T]()
	vectors := (width + lanes - 1) / lanes
	if d.Data == nil {
		d.Data = Reinterpret[T](zeros[:])
	}
	_, _ = c.Data[(rows-1)*c.Stride+width-lanes:][lanes-1], d.Data[(rows-1)*d.Stride+width-1]
	_, _ = a.Data[(rows-1)*a.Stride+depth-1], b[depth*vectors*lanes-1]
	if !hasAVX2 {
		packedGo(c, d, a, b, rows, depth, width)
		return
	}
	pace := int(uint32(ahead*32/lanes+depth/4) / uint32(max(1, depth/4)))
	h, tall := 6, rows/6
	if vectors == 3 {
		h, tall = 4, rows/4
	}
	kernels := &packedKernels[T]()[vectors-1]
	if tall > 0 {
		kernels[0](c.row(0), c.Stride, d.row(0), d.Stride, a.row(0), a.Stride, &b[0], tall, depth, width-lanes,
			next.row(0), next.Stride, pace, h*c.Stride, h*d.Stride, h*a.Stride, 0, h*next.Stride)
	}
	if i := h * tall; i < rows {
		kernels[1](c.row(i), c.Stride, d.row(i), d.Stride, a.row(i), a.Stride, &b[0], rows-i, depth, width-lanes,
			next.row(0), 0, 0, c.Stride, d.Stride, a.Stride, 0, 0)
	}
}

// PackedAcross is [Packed] for several panels of three whole vectors, which follow one
// another in B. It writes C along its rows, which suits a product that is wide and shallow.
func PackedAcross[T Float](c, d, a Strided[T], b []T, rows, depth, panels int) {
	width := 3 * Lanes[T]()
	dStep := width
	if d.Data == nil {
		d.Data, dStep = Reinterpret[T](zeros[:]), 0
	}
	_, _ = c.Data[(rows-1)*c.Stride+panels*width-1], d.Data[(rows-1)*d.Stride+(panels-1)*dStep+width-1]
	_, _ = a.Data[(rows-1)*a.Stride+depth-1], b[panels*depth*width-1]
	if !hasAVX2 {
		for p := range panels {
			packedGo(Strided[T]{c.Data[p*width:], c.Stride}, Strided[T]{d.Data[p*dStep:], d.Stride}, a, b[p*depth*width:], rows, depth, width)
		}
		return
	}
	kernels, pace := &packedKernels[T]()[2], 64/max(1, depth/4-1)
	for i, h, kernel := 0, 4, kernels[0]; i < rows; i += h {
		if rows-i < h {
			h, kernel = 1, kernels[1]
		}
		below := i
		if (i+h)*c.Stride < len(c.Data) {
			below += h
		}
		kernel(c.row(i), c.Stride, d.row(i), d.Stride, a.row(i), a.Stride, &b[0], panels, depth, width-Lanes[T](),
			c.row(below), c.Stride, pace, width, dStep, 0, depth*width, width)
	}
}

type packedKernel[T Float] = func(c *T, cRow int, d *T, dRow int, a *T, aRow int, b *T, tiles, depth, last int, next *T, nextRow, pace,
	cStep, dStep, aStep, bStep, nextStep int)

// The kernels, by width in vectors and then by height.
var (
	packedF32 = [3][2]packedKernel[float32]{{packed6x1F32, packed1x1F32}, {packed6x2F32, packed1x2F32}, {packed4x3F32, packed1x3F32}}
	packedF64 = [3][2]packedKernel[float64]{{packed6x1F64, packed1x1F64}, {packed6x2F64, packed1x2F64}, {packed4x3F64, packed1x3F64}}
)

func packedKernels[T Float]() *[3][2]packedKernel[T] {
	if kernels, ok := any(&packedF32).(*[3][2]packedKernel[T]); ok {
		return kernels
	}
	return any(&packedF64).(*[3][2]packedKernel[T])
}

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
	if h := split(rows, len(shift)); h > 0 {
		SubtractRows(y, x, h, shift)
		SubtractRows(y.from(h, 0), x.from(h, 0), rows-h, shift)
		return
	}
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
