package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/native"
)

// record is one line of the results file, by column.
type record map[string]string

var recordColumns = []string{
	"row", "job", "kind", "threads", "peer", "seconds", "peer_seconds", "ratio", "must", "goal",
	"peak_mb", "peer_peak_mb", "error", "peer_error", "cpu", "build", "peer_versions",
}

// The kinds of line. Each of the first three has a mean of its own.
const (
	libraryCall  = "call"
	tinyCall     = "tiny call"
	wholeProcess = "process"
	againstSelf  = "against lowrank"
	tenfold      = "ten times the size"
)

// tinySeconds is the peer's time below which a call mostly measures the peer's overhead.
const tinySeconds = 2e-3

func (l line) kind() string {
	switch {
	case l.Growth != nil:
		return tenfold
	case l.peer.Self:
		return againstSelf
	case l.Command != nil || l.ManyProcesses:
		return wholeProcess
	case l.theirs.Seconds < tinySeconds:
		return tinyCall
	}
	return libraryCall
}

func (l line) record() record {
	build := native.Describe()
	r := record{
		"row": l.Name, "job": l.Job, "kind": l.kind(), "threads": strconv.Itoa(l.Threads), "peer": l.peer.Name,
		"cpu": processor(), "build": fmt.Sprintf("%s, %s, %s kernels", runtime.Version(), build.Backend, build.Kernels),
	}
	numbers := map[string]float64{
		"seconds": l.ours.Seconds, "peer_seconds": l.theirs.Seconds, "ratio": l.ratio(), "must": l.peer.Must, "goal": l.peer.Goal, "error": l.ourError,
	}
	if !l.ManyProcesses {
		numbers["peak_mb"], numbers["peer_peak_mb"] = l.ours.Peak/1e6, l.theirs.Peak/1e6
	}
	if l.Reference != "" {
		numbers["peer_error"] = l.theirError
	}
	if l.Growth != nil {
		r["peer"] = "a tenth of the rows"
	}
	for column, v := range numbers {
		if v != 0 || column == "error" && l.hasPeer() {
			r[column] = strconv.FormatFloat(v, 'g', 4, 64)
		}
	}
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(l.theirs.Versions)) {
		versions = append(versions, name+" "+l.theirs.Versions[name])
	}
	r["peer_versions"] = strings.Join(versions, ", ")
	return r
}

// number returns 0 for an empty cell.
func (r record) number(column string) float64 {
	v, _ := strconv.ParseFloat(r[column], 64)
	return v
}

// updateResults puts lines in place of the file's lines for the same rows, and returns all that it then holds.
func updateResults(path string, lines []line) (all []record, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	table, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, cells := range table[min(1, len(table)):] {
		r := record{}
		for c, column := range table[0] {
			r[column] = cells[c]
		}
		named := func(name string) bool { return name == r["row"] }
		if slices.ContainsFunc(allRows, func(w row) bool { return named(w.Name) }) && !slices.ContainsFunc(lines, func(l line) bool { return named(l.Name) }) {
			all = append(all, r)
		}
	}
	for _, l := range lines {
		all = append(all, l.record())
	}
	slices.SortStableFunc(all, func(a, b record) int { return cmp.Compare(a["row"], b["row"]) })
	table = [][]string{recordColumns}
	for _, r := range all {
		var cells []string
		for _, column := range recordColumns {
			cells = append(cells, r[column])
		}
		table = append(table, cells)
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(table) // a Builder takes every write
	return all, os.WriteFile(path, []byte(out.String()), 0o600)
}

func processor() string {
	description, _ := os.ReadFile("/proc/cpuinfo") // without it, the architecture will do
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(description); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
