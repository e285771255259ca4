package simd

// Vectors that the sparse kernels hold in registers in one pass over the entries.
const (
	gatherVectors  = 14
	scatterVectors = 8
)

// longestStride keeps the bytes from one row of a table to the next within the 32 bits that the kernels multiply.
const longestStride = 1 << 28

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
// No more than [longestRows] terms are summed in T, however long a row is.
func Gather[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	if h := splitRows(a.Offsets, entryCost(width)); h > 0 {
		Gather(c, cRow, a.slice(0, h), b, bRow, width)
		Gather(c[h*cRow:], cRow, a.slice(h, len(a.Offsets)-1), b, bRow, width)
		return
	}
	for i := firstLongRow(a.Offsets); i >= 0; i = firstLongRow(a.Offsets) {
		gatherShortRows(c, cRow, a.slice(0, i), b, bRow, width)
		gatherLongRow(c[i*cRow:][:width], a.slice(i, i+1), b, bRow)
		c, a = c[min(len(c), (i+1)*cRow):], a.slice(i+1, len(a.Offsets)-1)
	}
	gatherShortRows(c, cRow, a, b, bRow, width)
}

// firstLongRow returns the first row of more than [longestRows] entries, or -1.
func firstLongRow(offsets []int64) int {
	for i, rows := 0, len(offsets)-1; i < rows; i++ {
		if far := min(rows, i+16); offsets[far]-offsets[i] <= longestRows {
			i = far - 1
		} else if offsets[i+1]-offsets[i] > longestRows {
			return i
		}
	}
	return -1
}

// gatherLongRow adds up the sums of short pieces of one row in float64.
func gatherLongRow[T Float](c []T, a Rows[T], b []T, bRow int) {
	var totals [128]float64
	for j := 0; j < len(c); j += len(totals) {
		sums := c[j:min(len(c), j+len(totals))]
		clear(totals[:])
		for e := a.Offsets[0]; e < a.Offsets[1]; e += longestRows / 2 {
			piece := [2]int64{e, min(a.Offsets[1], e+longestRows/2)}
			gatherShortRows(sums, 0, Rows[T]{piece[:], a.Indices, a.Values}, b[j:], bRow, len(sums))
			for at, sum := range sums {
				totals[at] += float64(sum)
			}
		}
		Convert(sums, totals[:len(sums)])
	}
}

func gatherShortRows[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	lanes := Lanes[T]()
	if len(a.Offsets) < 2 || whole[T](width) == 0 || bRow > longestStride {
		gatherGo(c, cRow, a, b, bRow, width)
		return
	}
	_ = c[(len(a.Offsets)-2)*cRow+width-1]
	for col := 0; col < width; {
		left := (width - col + lanes - 1) / lanes
		passes := (left + gatherVectors - 1) / gatherVectors
		vectors := (left + passes - 1) / passes
		tail := min(vectors*lanes, width-col) - lanes
		gatherAsm(c[col:], cRow, b[col:], bRow, a.Offsets, a.Indices, a.Values, vectors, tail)
		col += vectors * lanes
	}
}

// gatherGo holds the sums of eight columns in registers.
func gatherGo[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	for i := range len(a.Offsets) - 1 {
		indices := a.Indices[a.Offsets[i]:a.Offsets[i+1]]
		values, row, j := a.Values[a.Offsets[i]:][:len(indices)], c[i*cRow:][:width], 0
		for ; j+8 <= width && len(indices) > 0; j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			table := &b[j]
			for e, index := range indices {
				v, r := values[e], ahead[[8]T](table, int(index)*bRow*sizeOf[T]())
				s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
				s4, s5, s6, s7 = s4+v*r[4], s5+v*r[5], s6+v*r[6], s7+v*r[7]
			}
			*(*[8]T)(row[j:]) = [8]T{s0, s1, s2, s3, s4, s5, s6, s7}
		}
		for ; j < width; j++ {
			var sum T
			for e, index := range indices {
				sum += values[e] * b[int(index)*bRow+j]
			}
			row[j] = sum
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
	if cRow > longestStride {
		fast = 0
	}
	for col := 0; col < fast; col += scatterVectors * lanes {
		vectors := min(scatterVectors, (fast-col)/lanes)
		tail := (vectors - 1) * lanes
		scatterAsm(b[col:], bRow, c[col:], cRow, a.Offsets, a.Indices, a.Values, vectors, tail)
	}
	if fast < width {
		scatterGo(c[fast:], cRow, a, b[fast:], bRow, width-fast)
	}
}

// scatterGo holds eight columns of a row of B in registers.
func scatterGo[T Float](c []T, cRow int, a Rows[T], b []T, bRow, width int) {
	for i := range len(a.Offsets) - 1 {
		indices := a.Indices[a.Offsets[i]:a.Offsets[i+1]]
		values, row, j := a.Values[a.Offsets[i]:][:len(indices)], b[i*bRow:][:width], 0
		for ; j+8 <= width && len(indices) > 0; j += 8 {
			own, table := (*[8]T)(row[j:]), &c[j]
			b0, b1, b2, b3, b4, b5, b6, b7 := own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7]
			for e, index := range indices {
				v, r := values[e], ahead[[8]T](table, int(index)*cRow*sizeOf[T]())
				r[0], r[1], r[2], r[3] = r[0]+v*b0, r[1]+v*b1, r[2]+v*b2, r[3]+v*b3
				r[4], r[5], r[6], r[7] = r[4]+v*b4, r[5]+v*b5, r[6]+v*b6, r[7]+v*b7
			}
		}
		for ; j < width; j++ {
			own := row[j]
			for e, index := range indices {
				c[int(index)*cRow+j] += values[e] * own
			}
		}
	}
}
