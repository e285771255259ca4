package decimal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/lowrank-go/lowrank/matrix"
)

func agree[T matrix.Float](t *testing.T, text string, size int) {
	want, err := strconv.ParseFloat(text, size)
	got, n := Parse[T]([]byte(text+",12345678"), '.')
	if n > len(text) || (err == nil) != (n == len(text)) || err == nil && math.Float64bits(float64(got)) != math.Float64bits(want) {
		t.Fatalf("%q in %d bits: got %v of length %d, want %v, %v", text, size, got, n, want, err)
	}
}

func TestParseAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 8000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(90)-50)
		if i%8 == 0 {
			x = math.Float64frombits(random.Uint64() &^ (1 << 52))
		}
		midpoint := (float64(float32(x)) + float64(math.Nextafter32(float32(x), 0))) / 2
		for _, text := range []string{
			string(Append(nil, x)),
			strconv.FormatFloat(x, "ef"[i%2], random.IntN(22), 64),
			strconv.FormatFloat(min(max(midpoint, -1e300), 1e300), 'e', 15+i%4, 64),
			strconv.FormatUint(random.Uint64()>>(i%12), 10),
		} {
			agree[float64](t, text, 64)
			agree[float32](t, text, 32)
		}
		if back, _ := Parse[float64](Append(nil, x), '.'); back != x {
			t.Fatalf("%v reads back as %v", x, back)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-0", "+.5", "5.", "1e", "1e+", ".", "9007199254740993", "7.038531e-26", "1e309", "4.9e-324", "0.00000000000000000000012", "18446744073709551616e0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range []byte(text) {
			if c == '_' || c > '9' && c|0x20 != 'e' {
				Parse[float64]([]byte(text), ',') // strconv knows more forms, so only a panic counts
				return
			}
		}
		if text != "" {
			agree[float64](t, text, 64)
			agree[float32](t, text, 32)
		}
	})
}
