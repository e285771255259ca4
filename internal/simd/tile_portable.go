package simd

import (
	"math"
	"unsafe"
)

// eachTileGo visits the results in portable tiles of two rows by four columns. It hands
// over one row of a tile at a time, less any columns that the tile before had.
func (b *Block[T]) eachTileGo(visit func(i, panel, j int, results []T)) {
	var tile [2][4]T
	for i := 0; i < b.Rows; i += 2 {
		rows := min(2, b.Rows-i)
		for panel := range b.Panels {
			for j := 0; j < b.Width; j += 4 {
				first := min(j, b.Width-4)
				b.tileGo(&tile, &b.A[i*b.ARow], &b.A[(i+rows-1)*b.ARow], &b.B.Data[panel*b.PanelStep+first])
				for r := range rows {
					visit(i+r, panel, j, tile[r][j-first:])
				}
			}
		}
	}
}

func (b *Block[T]) intoGo(c, d Strided[T], dStep int, alpha T) {
	b.eachTileGo(func(i, panel, j int, results []T) {
		to, terms := c.Data[i*c.Stride+panel*b.Width+j:][:len(results)], d.Data[i*d.Stride+panel*dStep+j:][:len(results)]
		for at, v := range results {
			to[at] = join(b.Pairing, terms[at], alpha*v)
		}
	})
}

func (b *Block[T]) addToGo(c Strided[float64]) {
	b.eachTileGo(func(i, panel, j int, results []T) {
		for at, v := range results {
			c.Data[i*c.Stride+panel*b.Width+j+at] += float64(v)
		}
	})
}

// ahead reads past a pointer with no bounds check, for inner loops whose callers have made one or vouch for the indices.
func ahead[V any, T Float](p *T, bytes int) *V { return (*V)(unsafe.Add(unsafe.Pointer(p), bytes)) }

func (b *Block[T]) tileGo(tile *[2][4]T, upper, lower, right *T) {
	aCol, bRow := b.ACol*sizeOf[T](), b.B.Stride*sizeOf[T]()
	if b.Pairing != Product {
		tile[0], tile[1] = pairFourGo(b.Pairing, upper, right, aCol, bRow, b.Depth), pairFourGo(b.Pairing, lower, right, aCol, bRow, b.Depth)
		return
	}
	var s0, s1, s2, s3, t0, t1, t2, t3 T
	for k, left, row := b.Depth, 0, 0; k > 0; k, left, row = k-1, left+aCol, row+bRow {
		u, v, r := *ahead[T](upper, left), *ahead[T](lower, left), ahead[[4]T](right, row)
		s0, s1, s2, s3 = s0+u*r[0], s1+u*r[1], s2+u*r[2], s3+u*r[3]
		t0, t1, t2, t3 = t0+v*r[0], t1+v*r[1], t2+v*r[2], t3+v*r[3]
	}
	*tile = [2][4]T{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
}

// pairFourGo pairs one row with four columns.
func pairFourGo[T Float](p Pairing, a, b *T, aCol, bRow, depth int) [4]T {
	var s0, s1, s2, s3 T
	switch p {
	case SquaredDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			d0, d1, d2, d3 := v-r[0], v-r[1], v-r[2], v-r[3]
			s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
		}
	case AbsoluteDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			s0, s1, s2, s3 = s0+abs(v-r[0]), s1+abs(v-r[1]), s2+abs(v-r[2]), s3+abs(v-r[3])
		}
	case LargestDifference:
		for k := range depth {
			v, r := *ahead[T](a, k*aCol), ahead[[4]T](b, k*bRow)
			s0, s1, s2, s3 = max(s0, abs(v-r[0])), max(s1, abs(v-r[1])), max(s2, abs(v-r[2])), max(s3, abs(v-r[3]))
		}
	default:
		var sums [4]int32
		for k := range depth {
			v := ahead[[2]int16](a, k*aCol)
			for j, r := range ahead[[4][2]int16](b, k*bRow) {
				sums[j] += int32(v[0])*int32(r[0]) + int32(v[1])*int32(r[1])
			}
		}
		s0, s1, s2, s3 = T(sums[0]), T(sums[1]), T(sums[2]), T(sums[3])
	}
	return [4]T{s0, s1, s2, s3}
}

func abs[T Float](v T) T { return T(math.Abs(float64(v))) }

// join combines two partial results of a pairing.
func join[T Float](p Pairing, a, b T) T {
	if p == LargestDifference {
		return max(a, b)
	}
	return a + b
}
