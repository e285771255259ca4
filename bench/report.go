package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// line is a row's result against one peer.
type line struct {
	row
	peer                 peer
	ours, theirs         outcome
	ourError, theirError float64
	single               *line // the same on one thread, if that was run
}

func (l line) hasPeer() bool  { return l.peer.Func != "" || l.peer.Run != nil }
func (l line) agrees() bool   { return l.worstError() <= l.Tolerance }
func (l line) ratio() float64 { return l.theirs.Seconds / l.ours.Seconds }

func (l line) worstRatio() float64 { return min(l.ratio(), cmp.Or(l.single, &l).ratio()) }
func (l line) worstError() float64 { return max(l.ourError, cmp.Or(l.single, &l).ourError) }

func byRatio(a, b line) int { return cmp.Compare(a.worstRatio(), b.worstRatio()) }

var columns = []string{"Peer", "lowrank", "Peer's time", "Ratio", "On one thread", "Must / goal", "Peak MB", "Peer's MB", "Error"}

// cells returns the text under each of columns.
func (l line) cells() []string {
	ours, peak := duration(l.ours.Seconds), megabytes(l.ours)
	if !l.hasPeer() {
		return []string{"", ours, "", "", "", "", peak, "", ""}
	}
	if l.peer.Memory > 0 {
		share := l.ours.Peak / l.theirs.Peak
		peak += fmt.Sprintf(" (%.0f%%%s)", 100*share, remark(share > l.peer.Memory, ", missed"))
	}
	errorText := fmt.Sprintf("%.0e%s", l.worstError(), remark(!l.agrees(), " WRONG"))
	if l.Reference != "" {
		errorText += fmt.Sprintf(" (peer %.0e)", l.theirError)
	}
	single := ""
	if l.single != nil {
		single = times(l.single.ratio())
	}
	return []string{l.peer.Name, ours, duration(l.theirs.Seconds), times(l.ratio()), single, l.target(), peak, megabytes(l.theirs), errorText}
}

func (l line) target() string {
	if l.peer.Must == 0 {
		return remark(l.worstRatio() < 1, "slower")
	}
	text := fmt.Sprintf("%g×", l.peer.Must)
	if l.peer.Goal > 0 {
		text += fmt.Sprintf(" / %g×", l.peer.Goal)
	}
	return text + remark(l.worstRatio() < l.peer.Must, " missed")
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
	for i, width := range []int{-20, 9, 11, 8, 13, 19, 11, 9, 0} {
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

// having returns the lines whose rows pass a test.
func having(lines []line, test func(row) bool) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !test(l.row) })
}

func worstFirst(lines []line) []line {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !l.hasPeer() })
	slices.SortStableFunc(lines, byRatio)
	return lines
}

// againstFastest returns each row's line against the fastest of its peers, worst first.
func againstFastest(lines []line) (fastest []line) {
	for _, l := range worstFirst(lines) {
		if !slices.ContainsFunc(fastest, func(f line) bool { return f.Name == l.Name }) {
			fastest = append(fastest, l)
		}
	}
	return fastest
}

// summary describes the ratios of the sweep's lines.
func summary(sweep []line) string {
	var ratios, single []float64
	for _, l := range againstFastest(sweep) {
		if ratios = append(ratios, l.ratio()); l.single != nil {
			single = append(single, l.single.ratio())
		}
	}
	text := fmt.Sprintf("Against each row's fastest peer, the geometric mean of its %d ratios is **%s**, and the worst is %s.",
		len(ratios), times(stat.GeometricMean(ratios, nil)), times(slices.Min(ratios)))
	if single != nil {
		text += fmt.Sprintf(" On one thread they are **%s** and %s.", times(stat.GeometricMean(single, nil)), times(slices.Min(single)))
	}
	return text
}

func printSweep(lines []line) {
	if sweep := worstFirst(having(lines, row.inSweep)); len(sweep) > 1 {
		fmt.Println("\nThe sweep, worst first.", summary(sweep))
		for _, l := range sweep {
			fmt.Printf("%8s  %s\n", times(l.worstRatio()), l.Name)
		}
	}
}
