package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	tableCSV = "name,a,b,c,kind\nx,1,2,3,u\ny,2,1,5,v\nz,4,4,1,u\nw,0,1,7,v\nq,3,3,4,u\nr,1,0,6,v\n"
	// Line 3 is empty, and still counts.
	corpusText = "the ship sails the sea\nbread and butter\n\na sailing ship on the sea\nbutter on warm bread\nthe sea is deep\n"
	ratingsCSV = "user,one,two,three\nann,,2,3\nbob,2,4,6\ncy,3,6,9\ndi,4,8,\n"
)

// inFolder runs the test in a new folder that holds the sample inputs.
func inFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "table.csv", tableCSV)
	write(t, "corpus.txt", corpusText)
	write(t, "ratings.csv", ratingsCSV)
	write(t, "bare.csv", "1,2,3\n2,1,5\n4,4,1\n0,1,7\n")
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func listFolder(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

type result struct {
	status         int
	stdout, stderr string
}

// execute runs a command line whose words have no spaces, and then any further arguments.
func execute(t *testing.T, stdin, line string, more ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	s := &session{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}
	status := s.run(t.Context(), slices.Concat([]string{}, strings.Fields(line), more))
	return result{status, stdout.String(), stderr.String()}
}

// succeed returns the standard output of a command that must work.
func succeed(t *testing.T, line string, more ...string) string {
	t.Helper()
	r := execute(t, "", line, more...)
	if r.status != exitDone {
		t.Fatalf("lowrank %s: status %d: %s", line, r.status, r.stderr)
	}
	return r.stdout
}

type object map[string]any

func decode(t *testing.T, text string) (o object) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return o
}

func summary(t *testing.T, line string) object {
	t.Helper()
	return decode(t, succeed(t, line+" --json"))
}

// numbers returns the number or the list of numbers under a key.
func (o object) numbers(key string) (values []float64) {
	list, ok := o[key].([]any)
	if !ok {
		list = []any{o[key]}
	}
	for _, item := range list {
		if v, ok := item.(float64); ok {
			values = append(values, v)
		}
	}
	return values
}

// near checks that got starts with want.
func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) < len(want) || len(want) == 0 {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tolerance*max(1, math.Abs(w))) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], w)
		}
	}
}

// load returns the values of a matrix file, row after row.
func load(t *testing.T, path string) []float64 {
	t.Helper()
	table, err := files.Load[float64](t.Context(), path, files.Options{})
	if err != nil {
		t.Fatal(err)
	}
	x, err := matrix.Collect(t.Context(), table.X)
	if err != nil {
		t.Fatal(err)
	}
	return linalg.Raw(x).Data
}

func save[T matrix.Float](t *testing.T, path string, x matrix.Source[T]) {
	t.Helper()
	if err := files.Save(t.Context(), path, x, files.Names{}); err != nil {
		t.Fatal(err)
	}
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
