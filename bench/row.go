package main

import (
	"math"
	"slices"
	"strings"
)

// row is one line of the comparison: a job, and the peers that do it too.
type row struct {
	Name string // for choosing rows, such as "svd/randomized"; under "sweep/" it joins the sweep
	Job  string // for people

	// Both sides get these.
	Input   string         // a file that peers/inputs.py makes
	Rows    int            // use only the first rows; 0 means all
	K       int            // components, neighbours or the like
	Float32 bool           // the precision that the input is loaded in
	Args    map[string]any // further settings
	Threads int            // 0 means the -threads flag

	// Our side is Run, which times a library call and returns the answer,
	Run func(*trial) []float64
	// or the arguments of bin/lowrank, timed as a whole process, as its peers then are.
	// {input} stands for the input's path, {data} for its folder and {scratch} for an empty one.
	Command []string
	// Answer is the key of the answer in the command's JSON output, or the name of
	// a matrix file that it writes to {scratch}, whose first two rows are the answer.
	Answer string

	Peers []peer
	// Reference names a Python function that gives the true answer, for a job
	// that the peers do inexactly. Without it, each peer's answer is the truth.
	Reference string
	Error     func(got, want []float64) float64 // nil means scaledError
	Tolerance float64                           // the largest error that counts as agreement

	Growth    *growth // for a row that is compared with its usual size, and not with a peer
	OnRequest bool    // too long for the full table: runs only when a pattern matches it

	ManyProcesses bool // so no one process's peak memory means anything
}

// peer is another program's way to do a row's job.
type peer struct {
	Name        string                 // for people; empty means scikit-learn
	Func        string                 // "module.function" under peers/
	Run         func(*trial) []float64 // in place of Func, for a peer in Go
	Environment string                 // one of scripts/environment.sh; empty means "peers"
	Must, Goal  float64                // targets for the peer's time over ours; 0 means none
	Memory      float64                // target for our peak memory over the peer's; 0 means none
	Self        bool                   // it is lowrank used in another way, and counts in no mean
}

var allRows []row

// add registers rows. Each topic's file calls it from init.
func add(rows ...row) { allRows = append(allRows, rows...) }

func rowNamed(name string) row {
	if large, isUsual := strings.CutSuffix(name, usualSuffix); isUsual {
		return rowNamed(large).Growth.usual
	}
	return allRows[slices.IndexFunc(allRows, func(r row) bool { return r.Name == name })]
}

func (r row) inSweep() bool { return strings.HasPrefix(r.Name, "sweep/") }

// scaledError is the largest difference, relative to the largest true entry.
func scaledError(got, want []float64) float64 {
	scale := max(slices.Max(want), -slices.Min(want), math.SmallestNonzeroFloat64)
	return worst(got, want, func(g, w float64) float64 { return math.Abs(g-w) / scale })
}

// relativeError is the largest difference, each relative to its own true entry.
func relativeError(got, want []float64) float64 {
	return worst(got, want, func(g, w float64) float64 { return math.Abs((g - w) / w) })
}

// excessError compares losses: only a larger one than the peer's counts.
func excessError(got, want []float64) float64 {
	return worst(got, want, func(g, w float64) float64 { return (g - w) / math.Abs(w) })
}

func worst(got, want []float64, distance func(got, want float64) float64) (largest float64) {
	for i := range want {
		if got[i] != want[i] {
			largest = max(largest, distance(got[i], want[i]))
		}
	}
	return largest
}
