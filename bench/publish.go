package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/native"
)

const (
	beginMarker = "<!-- bench:begin -->"
	endMarker   = "<!-- bench:end -->"
	figurePath  = "performance.svg"
)

// publish replaces what stands between the markers of a Markdown page.
func publish(page string, lines []line, threads int, pattern string) error {
	old, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s", page, beginMarker, endMarker)
	}
	headline := having(lines, row.isHeadline)

	text := before + beginMarker + "\n\n" + conditions(lines, threads, pattern) + "\n\n"
	if len(headline) > 0 {
		if err := draw(filepath.Join(filepath.Dir(page), figurePath), headline); err != nil {
			return err
		}
		text += "![Each peer's time over lowrank's](" + figurePath + ")\n\n" + table(headline, columns, line.cells)
	}
	if sweep := worstFirst(having(lines, row.inSweep)); len(sweep) > 0 {
		text += "\nThe sweep times other inputs, sizes and precisions. " + summary(sweep) + "\n\n"
		text += "<details><summary>The sweep, worst first</summary>\n\n" + table(sweep, columns, line.cells) + "\n</details>\n"
	}
	if grown := having(lines, func(r row) bool { return r.Growth != nil }); len(grown) > 0 {
		text += "\n## At ten times the size\n\n" + table(grown, growthColumns, line.growthCells)
	}
	return os.WriteFile(page, []byte(text+"\n"+endMarker+after), 0o600)
}

// draw plots each row's ratio to the fastest of its peers.
func draw(path string, lines []line) error {
	bars := chart.Bars{Axes: chart.Axes{XLabel: "the fastest peer's time over lowrank's"}, Log: true, Unit: "×"}
	for _, l := range slices.Backward(againstFastest(lines)) {
		bars.Names, bars.Values = append(bars.Names, l.Name), append(bars.Values, l.ratio())
	}
	return chart.Save(path, bars, chart.Config{})
}

// table leaves out the columns that no line fills.
func table(lines []line, heads []string, cells func(line) []string) string {
	rows := []string{"| Job |", "|---|"}
	for _, l := range lines {
		rows = append(rows, "| "+l.Job+" |")
	}
	for c, head := range heads {
		if !slices.ContainsFunc(lines, func(l line) bool { return cells(l)[c] != "" }) {
			continue
		}
		rows[0], rows[1] = rows[0]+" "+head+" |", rows[1]+"--"+cmp.Or(remark(head == "Peer", "-"), ":")+"|"
		for i, l := range lines {
			rows[2+i] += " " + cells(l)[c] + " |"
		}
	}
	return strings.Join(rows, "\n") + "\n"
}

// conditions describes the command, the machine, the build and the peers.
func conditions(lines []line, threads int, pattern string) string {
	versions := map[string]bool{}
	for _, l := range lines {
		for name, version := range l.theirs.Versions {
			versions[strings.Replace(name, "sklearn", "scikit-learn", 1)+" "+version] = true
		}
	}
	build := native.Describe()
	return fmt.Sprintf("Measured by `make bench%s` with %d threads on %s (%d cores, %s).\nlowrank: %s, %s, %s kernels. Peers: %s.",
		remark(pattern != "", " ROWS='"+pattern+"'"), threads, processor(), runtime.NumCPU(), memory.Format(float64(memory.Limit())),
		runtime.Version(), build.Backend+remark(build.Core != "", " ("+build.Core+")"), build.Kernels,
		strings.Join(slices.Sorted(maps.Keys(versions)), ", "))
}

func processor() string {
	description, _ := os.ReadFile("/proc/cpuinfo") // without it, the architecture will do
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(description); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
