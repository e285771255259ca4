package terminal

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/work"
)

func TestLinesEscapesAcrossWrites(t *testing.T) {
	var shown strings.Builder
	w := Lines(&shown)
	for _, part := range []string{"é\t\x1b[0m\xc2", "\x9b\n\xff", "\n"} {
		if _, err := io.WriteString(w, part); err != nil {
			t.Fatal(err)
		}
	}
	if want := "é\t" + `\x1b[0m\u009b` + "\n" + `\xff` + "\n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}

func TestTableAligns(t *testing.T) {
	if got, want := Table([][]string{{"1", "é", "x"}, {"10", "abc", "y"}}, 1), " 1  é    x\n10  abc  y\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressWaitsAndStops(t *testing.T) {
	var shown strings.Builder
	stage := work.Progress{Stage: "counting", Done: 1, Total: 2}
	NewProgress(&shown, time.Hour).Report(stage)
	if shown.Len() > 0 {
		t.Errorf("before the delay it shows %q", shown.String())
	}
	p := NewProgress(&shown, 0)
	p.Report(stage)
	p.Stop()
	p.Report(work.Progress{Stage: "solving", Done: 1})
	if text := shown.String(); !strings.Contains(text, "counting") || strings.Contains(text, "solving") {
		t.Errorf("it shows %q", text)
	}
}
