package distributed

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// packedHeader comes before the numbers of a matrix's nonzero rows, and then those rows. A shard's
// share of a product has a row for each column of the data, which is zero if the shard lacks it.
type packedHeader struct {
	Rows, Cols, Kept int64
	Bits             int64   // of a value: 32 or 64
	Unit             float64 // a power of two that keeps float32 values in range
}

// pack returns m's bytes, rounded to float32 if single.
func pack(m *matrix.Dense[float64], single bool) []byte {
	if single {
		return packAs[float32](m, 32)
	}
	return packAs[float64](m, 64)
}

func packAs[W matrix.Float](m *matrix.Dense[float64], bits int64) []byte {
	var kept []uint32
	var largest float64
	for i := range m.Rows() {
		if size := vec.MaxAbs(m.Row(i)); size != 0 {
			kept, largest = append(kept, uint32(i)), max(largest, size)
		}
	}
	h := packedHeader{int64(m.Rows()), int64(m.Cols()), int64(len(kept)), bits, 1}
	if vec.Single[W]() {
		h.Unit = 1 / inversePowerOfTwo(largest)
	}
	values, row := make([]W, len(kept)*m.Cols()), make([]float64, m.Cols())
	for at, i := range kept {
		vec.Scale(row, 1/h.Unit, m.Row(int(i)))
		vec.Convert(values[at*len(row):], row)
	}
	header, _ := binary.Append(nil, binary.NativeEndian, h) // its size is fixed
	return slices.Concat(header, memoryOf(kept), memoryOf(values))
}

// inversePowerOfTwo returns a power of two near 1/x, itself safely in range.
func inversePowerOfTwo(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, -min(max(exponent, -1000), 1000))
}

func unpack(data []byte) (*matrix.Dense[float64], error) { return unpackSum([][]byte{data}) }

// unpackSum returns the sum of packed matrices of one shape.
func unpackSum(terms [][]byte) (sum *matrix.Dense[float64], err error) {
	for _, data := range terms {
		var h packedHeader
		r := bytes.NewReader(data)
		if binary.Read(r, binary.NativeEndian, &h) != nil || h.Kept < 0 || h.Cols < 0 ||
			float64(h.Kept)*(4+float64(h.Cols)*float64(h.Bits/8)) != float64(r.Len()) {
			return nil, errDamaged
		}
		if sum == nil {
			if sum, err = matrix.Allocate[float64](int(h.Rows), int(h.Cols)); err != nil {
				return nil, err
			}
		}
		add := addPacked[float64]
		if h.Bits == 32 {
			add = addPacked[float32]
		}
		if err := add(sum, h, r); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

var errDamaged = fmt.Errorf("%w: a damaged block", matrix.ErrData)

func addPacked[W matrix.Float](sum *matrix.Dense[float64], h packedHeader, r *bytes.Reader) error {
	var kept []uint32
	if err := fill(r, &kept, h.Kept); err != nil {
		return err
	}
	values, row := []W(nil), make([]float64, sum.Cols())
	for _, i := range kept {
		if int(i) >= sum.Rows() || int(h.Cols) != sum.Cols() || fill(r, &values, h.Cols) != nil {
			return errDamaged
		}
		vec.Convert(row, values)
		vec.Axpy(sum.Row(int(i)), h.Unit, row)
	}
	return nil
}

// shared is a matrix that the driver has written for the workers, so that no Beam
// element or side input has to hold it. The zero value is no matrix.
type shared struct {
	Path string
	Sum  digest
}

func (s *session) share(ctx context.Context, name string, m *matrix.Dense[float64], single bool) (shared, error) {
	data := pack(m, single)
	file := shared{s.file(fmt.Sprintf("%s-%d", name, s.passes)), digestOf(data)}
	return file, writeBytes(ctx, file.Path, data)
}

func (f shared) load(ctx context.Context) (*matrix.Dense[float64], error) {
	if f.Path == "" {
		return nil, nil
	}
	data, err := readBytes(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	if digestOf(data) != f.Sum {
		return nil, fmt.Errorf("%s: %w", f.Path, errChanged)
	}
	return unpack(data)
}
