package simd

//go:generate go run -C gen . sparse

// Vectors that the sparse kernels hold in registers in one pass over the entries.
const (
	gatherVectors  = 14
	scatterVectors = 8
)

// Rows is a run of sparse rows: row i has the entries Offsets[i] to Offsets[i+1].
// The kernels trust that the offsets ascend and that every index has a row in
// the dense table.
type Rows[T Float] struct {
	Offsets []int64
	Indices []uint32
	Values  []T
}

func (a Rows[T]) slice(lo, hi int) Rows[T] { return Rows[T]{a.Offsets[lo : hi+1], a.Indices, a.Values} }

// entryCost is the work of one entry in one pass, which may also miss the cache.
func entryCost(width int) int { return 8 + min(width, 128)/4 }

// halves cuts a sole row that is too long for one call.
func (a Rows[T]) halves(width int) (first, second Rows[T], long bool) {
	if len(a.Offsets) != 2 {
		return a, a, false
	}
	lo, hi := a.Offsets[0], a.Offsets[1]
	h := int64(split(int(hi-lo), entryCost(width)))
	if h == 0 {
		return a, a, false
	}
	cut := Rows[T]{[]int64{lo, lo + h, hi}, a.Indices, a.Values}
	return cut.slice(0, 1), cut.slice(1, 2), true
}

// Gather sets C = A·B on width columns. The rows of B and C are bRow and cRow apart.
func Gather[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	if h := splitRows(a.Offsets, entryCost(width)); h > 0 {
		Gather(c, cRow, a.slice(0, h), b, bRow, width)
		Gather(c[h*cRow:], cRow, a.slice(h, len(a.Offsets)-1), b, bRow, width)
		return
	}
	if first, second, long := a.halves(width); long {
		rest := make([]T, width)
		Gather(c, cRow, first, b, bRow, width)
		Gather(rest, width, second, b, bRow, width)
		Axpy(c, 1, rest)
		return
	}
	lanes := Lanes[T]()
	if len(a.Offsets) < 2 || whole[T](width) == 0 {
		gatherGo(c, cRow, a, b, bRow, width)
		return
	}
	_ = c[(len(a.Offsets)-2)*cRow+width-1]
	for col := 0; col < width; {
		left := (width - col + lanes - 1) / lanes
		passes := (left + gatherVectors - 1) / gatherVectors
		vectors := (left + passes - 1) / passes
		tail := min(vectors*lanes, width-col) - lanes
		if Single[T]() {
			gatherF32(As[float32](c[col:]), cRow, As[float32](b[col:]), bRow, a.Offsets, a.Indices, As[float32](a.Values), vectors, tail)
		} else {
			gatherF64(As[float64](c[col:]), cRow, As[float64](b[col:]), bRow, a.Offsets, a.Indices, As[float64](a.Values), vectors, tail)
		}
		col += vectors * lanes
	}
}

func gatherGo[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	for i := range len(a.Offsets) - 1 {
		indices, values := a.Indices[a.Offsets[i]:a.Offsets[i+1]], a.Values[a.Offsets[i]:a.Offsets[i+1]]
		if width == 1 { // no vector instruction gathers single numbers faster
			var sum T
			for e, j := range indices {
				sum += values[e] * b[int(j)*bRow]
			}
			c[i*cRow] = sum
			continue
		}
		row := c[i*cRow:][:width]
		clear(row)
		for e, j := range indices {
			axpyGo(row, values[e], b[int(j)*bRow:][:width])
		}
	}
}

// Scatter adds Aᵀ·B to C on width columns. The rows of B and C are bRow and cRow
// apart. Columns past the last whole vector are slow: pad both blocks.
func Scatter[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	if h := splitRows(a.Offsets, entryCost(width)); h > 0 {
		Scatter(c, cRow, a.slice(0, h), b, bRow, width)
		Scatter(c, cRow, a.slice(h, len(a.Offsets)-1), b[h*bRow:], bRow, width)
		return
	}
	if first, second, long := a.halves(width); long {
		Scatter(c, cRow, first, b, bRow, width)
		Scatter(c, cRow, second, b, bRow, width)
		return
	}
	if len(a.Offsets) < 2 || width == 0 {
		return
	}
	_ = b[(len(a.Offsets)-2)*bRow+width-1]
	lanes, fast := Lanes[T](), whole[T](width)
	for col := 0; col < fast; col += scatterVectors * lanes {
		vectors := min(scatterVectors, (fast-col)/lanes)
		tail := (vectors - 1) * lanes
		if Single[T]() {
			scatterF32(As[float32](b[col:]), bRow, As[float32](c[col:]), cRow, a.Offsets, a.Indices, As[float32](a.Values), vectors, tail)
		} else {
			scatterF64(As[float64](b[col:]), bRow, As[float64](c[col:]), cRow, a.Offsets, a.Indices, As[float64](a.Values), vectors, tail)
		}
	}
	if fast < width {
		scatterGo(c[fast:], cRow, a, b[fast:], bRow, width-fast)
	}
}

func scatterGo[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	for i := range len(a.Offsets) - 1 {
		indices, values := a.Indices[a.Offsets[i]:a.Offsets[i+1]], a.Values[a.Offsets[i]:a.Offsets[i+1]]
		row := b[i*bRow:][:width]
		for e, j := range indices {
			axpyGo(c[int(j)*cRow:], values[e], row)
		}
	}
}
