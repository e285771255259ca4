package parquetfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lowrank-go/lowrank/internal/npy"
)

// setType chooses the kind of a column, and how its pages are decoded.
func (c *Column) setType(declared format.LogicalTypeValue) {
	singles := codec[float32]{null: float32(math.NaN()), field: func(c *Cells) *[]float32 { return &c.Float32s }}
	doubles := codec[float64]{null: math.NaN(), field: func(c *Cells) *[]float64 { return &c.Float64s }}
	ints := codec[Int]{field: func(c *Cells) *[]Int { return &c.Ints }}
	texts := codec[[]byte]{field: func(c *Cells) *[][]byte { return &c.Texts }}

	physical := c.leaf.Type().Kind()
	if logical := c.leaf.Type().LogicalType(); logical != nil && logical.Value != nil { // it covers the older "converted" types too
		declared = logical.Value
	}
	_, isHalf := declared.(*format.Float16Type)
	integer, _ := declared.(*format.IntType)
	switch spell := speller(physical, declared); {
	case isHalf:
		singles.decode = byValue(func(v parquet.Value) float32 { return npy.Half(binary.LittleEndian.Uint16(v.ByteArray())) })
		c.Kind, c.newCursor = Float32, singles.newCursor
	case spell != nil:
		texts.decode = byValue(spell)
		c.Kind, c.newCursor = Text, texts.newCursor
	case physical == parquet.Float:
		singles.decode = func(_ *[]float32, page parquet.Page) []float32 { data := page.Data(); return data.Float() }
		c.Kind, c.newCursor = Float32, singles.newCursor
	case physical == parquet.Double:
		doubles.decode = func(_ *[]float64, page parquet.Page) []float64 { data := page.Data(); return data.Double() }
		c.Kind, c.newCursor = Float64, doubles.newCursor
	default:
		ints.decode = byValue(func(v parquet.Value) Int {
			switch {
			case physical == parquet.Int64:
				return Int{v.Int64(), true}
			case integer != nil && !integer.IsSigned:
				return Int{int64(v.Uint32()), true}
			}
			return Int{int64(v.Int32()), true}
		})
		c.Kind, c.newCursor = Integer, ints.newCursor
	}
}

// byValue decodes a page through parquet-go's general type for a value.
func byValue[E any](convert func(parquet.Value) E) func(*[]E, parquet.Page) []E {
	return func(scratch *[]E, page parquet.Page) []E {
		var values [128]parquet.Value
		all := (*scratch)[:0]
		for reader := page.Values(); ; {
			n, err := reader.ReadValues(values[:])
			for _, v := range values[:n] {
				if !v.IsNull() {
					all = append(all, convert(v))
				}
			}
			if err != nil || n == 0 { // after a fault, the cursor finds too few values
				*scratch = all
				return all
			}
		}
	}
}

// speller returns what writes a value as text, or nil for a plain number.
func speller(physical parquet.Kind, logical format.LogicalTypeValue) func(parquet.Value) []byte {
	const dateTime = time.DateTime + ".999999999"
	switch logical := logical.(type) {
	case *format.DecimalType:
		return func(v parquet.Value) []byte { return spellDecimal(v, int(logical.Scale)) }
	case *format.DateType:
		return func(v parquet.Value) []byte { return spellTime(86400*int64(v.Int32()), 1, time.DateOnly) }
	case *format.TimeType:
		return func(v parquet.Value) []byte {
			return spellTime(v.Int64(), perSecond(logical.Unit), time.TimeOnly+".999999999")
		}
	case *format.TimestampType:
		return func(v parquet.Value) []byte {
			return bytes.TrimSuffix(spellTime(v.Int64(), perSecond(logical.Unit), dateTime), []byte(" 00:00:00"))
		}
	case *format.UUIDType:
		return func(v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(nil, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *format.IntType:
		if !logical.IsSigned && physical == parquet.Int64 {
			return func(v parquet.Value) []byte { return strconv.AppendUint(nil, v.Uint64(), 10) }
		}
	case *format.NullType:
		return func(parquet.Value) []byte { return nil }
	}
	switch physical {
	case parquet.Boolean:
		words := map[bool][]byte{false: []byte("False"), true: []byte("True")}
		return func(v parquet.Value) []byte { return words[v.Boolean()] }
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, and the Julian day
		return func(v parquet.Value) []byte {
			const unixEpoch = 2440588
			parts := v.Int96()
			return time.Unix(86400*(int64(parts[2])-unixEpoch), int64(parts[1])<<32|int64(parts[0])).UTC().AppendFormat(nil, dateTime)
		}
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return func(v parquet.Value) []byte { return bytes.Clone(v.ByteArray()) } // the page's memory is reused
	default:
		return nil
	}
}

func perSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

func spellTime(ticks, perSecond int64, layout string) []byte {
	return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)).UTC().AppendFormat(nil, layout)
}

// spellDecimal writes a whole number over 10^scale exactly, so that it is rounded only once.
func spellDecimal(v parquet.Value, scale int) []byte {
	const mostDigits = 100 // Arrow's widest decimal has 76
	whole := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		whole.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		whole.SetInt64(v.Int64())
	default: // big-endian two's complement
		b := v.ByteArray()
		if whole.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	if scale <= 0 || scale > mostDigits {
		text := whole.Append(nil, 10)
		if scale != 0 {
			text = fmt.Appendf(text, "e%d", -scale)
		}
		return text
	}
	text := fmt.Appendf(nil, "%.*d", scale+1, whole)
	return slices.Insert(text, len(text)-scale, '.')
}
