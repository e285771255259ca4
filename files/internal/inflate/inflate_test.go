package inflate_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/lowrank-go/lowrank/files/internal/inflate"
)

// content has literals with long codes, and matches of every length and distance.
func content(n int) []byte {
	random, data := rand.New(rand.NewPCG(1, 2)), []byte{0}
	for len(data) < n {
		for range random.IntN(20) {
			data = append(data, byte(random.ExpFloat64()*12))
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:n]
}

func zipped(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level)
	if level == gzip.BestSpeed {
		w.Name, w.Comment, w.Extra = "name", "comment", []byte("extra")
	}
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readAll(r io.ReadCloser) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, 4<<20))
	return data, errors.Join(err, r.Close())
}

func TestGzipGivesBackWhatWasWritten(t *testing.T) {
	for _, size := range []int{0, 1, 40, 5000, 700_000} {
		for _, level := range []int{gzip.NoCompression, gzip.BestSpeed, gzip.DefaultCompression, gzip.HuffmanOnly} {
			data := content(size)
			twice := slices.Repeat(zipped(t, data, level), 2)
			for _, r := range []io.Reader{iotest.DataErrReader(bytes.NewReader(twice)), iotest.OneByteReader(bytes.NewReader(twice)), bytes.NewReader(twice)} {
				if got, err := readAll(inflate.NewGzipReader(r)); err != nil || !bytes.Equal(got, slices.Repeat(data, 2)) {
					t.Fatalf("%d bytes at level %d: got %d, %v", 2*size, level, len(got), err)
				}
			}
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	data, failed := content(900), errors.New("the disk failed")
	for _, level := range []int{gzip.NoCompression, gzip.BestSpeed} {
		whole := zipped(t, data, level)
		for i := range whole {
			if _, err := readAll(inflate.NewGzipReader(bytes.NewReader(whole[:i]))); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("cut at byte %d: %v", i, err)
			}
			if _, err := readAll(inflate.NewGzipReader(io.MultiReader(bytes.NewReader(whole[:i+1]), iotest.ErrReader(failed)))); !errors.Is(err, failed) {
				t.Fatalf("failing after byte %d: %v", i, err)
			}
			altered := slices.Clone(whole)
			altered[i] ^= 4
			if got, err := readAll(inflate.NewGzipReader(bytes.NewReader(altered))); err == nil && !bytes.Equal(got, data) {
				t.Fatalf("a change to byte %d goes unnoticed", i)
			}
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, size := range []int{0, 30, 400, 3000} {
		f.Add(zipped(f, content(size), gzip.DefaultCompression)[10:])
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		want, wantErr := readAll(flate.NewReader(bytes.NewReader(stream)))
		got, err := readAll(inflate.NewReader(bytes.NewReader(stream)))
		if len(want) < 1<<20 && ((err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want)) {
			t.Errorf("got %d bytes, %v; want %d, %v", len(got), err, len(want), wantErr)
		}
	})
}
