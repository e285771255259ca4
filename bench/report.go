package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// line is a row's result against one peer.
type line struct {
	row
	peer                 peer
	ours, theirs         outcome
	ourError, theirError float64
}

func (l line) hasPeer() bool  { return l.peer.Func != "" || l.peer.Run != nil }
func (l line) agrees() bool   { return l.ourError <= l.Tolerance }
func (l line) ratio() float64 { return l.theirs.Seconds / l.ours.Seconds }

var columns = []string{"Peer", "lowrank", "Peer's time", "Ratio", "Must / goal", "Peak MB", "Peer's MB", "Error"}

// cells returns the text under each of columns.
func (l line) cells() []string {
	ours, peak := duration(l.ours.Seconds), megabytes(l.ours)
	if !l.hasPeer() {
		return []string{"", ours, "", "", "", peak, "", ""}
	}
	if l.peer.Memory > 0 {
		share := l.ours.Peak / l.theirs.Peak
		peak += fmt.Sprintf(" (%.0f%%%s)", 100*share, remark(share > l.peer.Memory, ", missed"))
	}
	errorText := fmt.Sprintf("%.0e%s", l.ourError, remark(!l.agrees(), " WRONG"))
	if l.Reference != "" {
		errorText += fmt.Sprintf(" (peer %.0e)", l.theirError)
	}
	return []string{l.peer.Name, ours, duration(l.theirs.Seconds), times(l.ratio()), l.target(), peak, megabytes(l.theirs), errorText}
}

func (l line) target() string {
	if l.peer.Must == 0 {
		return remark(l.ratio() < 1, "slower")
	}
	text := fmt.Sprintf("%g×", l.peer.Must)
	if l.peer.Goal > 0 {
		text += fmt.Sprintf(" / %g×", l.peer.Goal)
	}
	return text + remark(l.ratio() < l.peer.Must, " missed")
}

func remark(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// figure rounds to three digits, or to a whole number.
func figure(v float64) string {
	return strconv.FormatFloat(v, 'f', min(2, max(0, 2-int(math.Floor(math.Log10(v))))), 64)
}

func megabytes(o outcome) string { return fmt.Sprintf("%.0f", o.Peak/1e6) }

func times(ratio float64) string { return figure(ratio) + "×" }

func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 1 {
			return figure(seconds) + " " + unit
		}
		seconds *= 1000
	}
	return figure(seconds) + " ns"
}

func printCells(name string, cells []string) {
	for i, width := range []int{-20, 9, 11, 8, 19, 11, 9, 0} {
		name = fmt.Sprintf("%-36s  %*s", name, width, cells[i])
	}
	fmt.Println(strings.TrimRight(name, " "))
}

func printHeader() { printCells("Row", columns) }

func (l line) print() {
	if l.Growth != nil {
		fmt.Printf("%-36s  %s\n", l.Name, strings.Join(l.growthCells(), "  "))
		return
	}
	printCells(l.Name, l.cells())
}
