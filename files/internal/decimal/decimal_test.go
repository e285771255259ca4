package decimal

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

func agree[T matrix.Float](t *testing.T, text string, size int) {
	want, err := strconv.ParseFloat(text, size)
	got, n := Parse[T]([]byte(text+",12345678"), '.')
	if n > len(text) || (err == nil) != (n == len(text)) || err == nil && math.Float64bits(float64(got)) != math.Float64bits(want) {
		t.Fatalf("%q in %d bits: got %v of length %d, want %v, %v", text, size, got, n, want, err)
	}
	// In the middle of a run the vector kernel reads it.
	padding := strings.Repeat("7", 48)
	for _, mark := range []string{",", "\r\n"} {
		run := make([]T, 1)
		count, next := ParseRun(run, []byte(padding+text+mark+padding+"\n"), len(padding), []byte(mark[len(mark)-1:]), '.')
		if err == nil && (count != 1 || next != len(padding+text+mark) || math.Float64bits(float64(run[0])) != math.Float64bits(want)) ||
			err != nil && count != 0 && !strings.ContainsAny(text, " ,\r\n") {
			t.Fatalf("%q in a run of %d bits: got %v, %d numbers up to %d, want %v, %v", text, size, run, count, next, want, err)
		}
	}
}

func TestTheKernelReadsOrdinaryNumbersItself(t *testing.T) {
	if simd.Kernels() != "avx2" {
		t.Skip("there is no kernel")
	}
	padding, want := strings.Repeat(" ", 48), []float64{0, 12345678, -5.1, 0.00012345678901234567, 6.02e23, 1.5e-7, 123456789}
	text, got := padding+"0,12345678,-5.1,0.00012345678901234567,6.02E+23,1.5e-07,123456789\r\n"+padding, make([]float64, len(want))
	if _, next := simd.ParseDecimals(got, []byte(text), len(padding), []byte(",,,,,,\n"), '.', &powers); !slices.Equal(got, want) || text[next:] != padding {
		t.Errorf("got %v up to byte %d, want %v", got, next, want)
	}
}

func spellsAsStrconv[T matrix.Float](t *testing.T, v T, size int) {
	want := strconv.FormatFloat(float64(v), 'e', -1, size)
	if rounded, _ := strconv.ParseFloat(want, 64); v == 0 || math.Abs(rounded) >= 1e-4 && math.Abs(rounded) < 1e16 {
		want = strconv.FormatFloat(float64(v), 'f', -1, size)
	}
	if got := string(Append([]byte("x"), v)); got != "x"+want && math.Abs(float64(v)) != 0x1p-12 { // a tie in float32, which strconv rounds up and NumPy to even
		t.Fatalf("%x in %d bits: got %s, want x%s", v, size, got, want)
	}
}

func TestAppendAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []float64{0, math.Inf(1), math.NaN(), math.MaxFloat64, math.MaxFloat32}
	for e := -1074; e < 1024; e++ {
		values = append(values, math.Ldexp(1, e), math.Pow10(e/3), math.Float64frombits(uint64(e+1075)))
	}
	for range 10000 {
		values = append(values, math.Float64frombits(random.Uint64()), random.NormFloat64()*math.Pow10(random.IntN(30)-10),
			float64(random.IntN(1<<random.IntN(60)))/math.Pow10(random.IntN(6)), math.Ldexp(float64(random.IntN(1<<24)), -random.IntN(30)))
	}
	for _, x := range values {
		for _, v := range []float64{x, -x, math.Nextafter(x, 0)} {
			spellsAsStrconv(t, v, 64)
			spellsAsStrconv(t, float32(v), 32)
		}
	}
}

func TestAppendIndexAgreesWithStrconv(t *testing.T) {
	for n := uint64(0); n < 1<<40; n += 1 + n/1000 {
		if got := string(AppendIndex(nil, n)); got != strconv.FormatUint(n, 10) {
			t.Fatalf("got %s, want %d", got, n)
		}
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
			strconv.FormatUint(random.Uint64()>>(i%64), 10),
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
