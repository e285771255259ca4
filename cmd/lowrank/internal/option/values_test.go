package option

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"512MiB": 512 << 20, "1.5g": 3 << 29, "2 GB": 2e9, "4096": 4096,
		"": 0, "MiB": 0, "-1G": 0, "1iB": 0, "NaN": 0, "1e30": 0, "0.1": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
