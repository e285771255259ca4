package simd

import (
	"bytes"
	"slices"
	"testing"
)

func TestScanASCIITwins(t *testing.T) {
	for value := range 256 {
		for _, fold := range []byte{0, 'a' - 'A'} {
			got := bytes.Repeat([]byte("Ab_9 @[`{/:Zz"), 16)
			got[value%192] = byte(value)
			want := slices.Clone(got)
			var gotWords, wantWords [3]uint64
			gotASCII, wantASCII := ScanASCII(got, gotWords[:], fold != 0), scanASCIIGo(want, wantWords[:], fold)
			if !bytes.Equal(got, want) || gotWords != wantWords || gotASCII != wantASCII || wantASCII != (value < 0x80) {
				t.Fatalf("byte %#x: got %q, %x, %t; want %q, %x, %t", value, got, gotWords, gotASCII, want, wantWords, wantASCII)
			}
		}
	}
}
