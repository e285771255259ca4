package main

import (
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
	headline := slices.DeleteFunc(slices.Clone(lines), line.inSweep)

	text := before + beginMarker + "\n\n" + conditions(lines, threads, pattern) + "\n\n"
	if len(headline) > 0 {
		if err := draw(filepath.Join(filepath.Dir(page), figurePath), headline); err != nil {
			return err
		}
		text += "![Each peer's time over lowrank's](" + figurePath + ")\n\n" + table(headline)
	}
	if sorted, mean := sweep(lines); len(sorted) > 0 {
		text += fmt.Sprintf("\nThe sweep times other inputs, sizes and precisions. The geometric mean of its %d ratios is **%s**, and the worst is %s.\n\n",
			len(sorted), times(mean), times(sorted[0].ratio()))
		text += "<details><summary>The sweep, worst first</summary>\n\n" + table(sorted) + "\n</details>\n"
	}
	return os.WriteFile(page, []byte(text+"\n"+endMarker+after), 0o600)
}

// draw plots each row's ratio to the fastest of its peers.
func draw(path string, lines []line) error {
	bars := chart.Bars{Axes: chart.Axes{XLabel: "the fastest peer's time over lowrank's"}, Log: true, Unit: "×"}
	lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !l.hasPeer() })
	slices.SortStableFunc(lines, byRatio)
	for _, l := range lines {
		if !slices.Contains(bars.Names, l.Name) {
			bars.Names, bars.Values = append(bars.Names, l.Name), append(bars.Values, l.ratio())
		}
	}
	slices.Reverse(bars.Names)
	slices.Reverse(bars.Values)
	return chart.Save(path, bars, chart.Config{})
}

func table(lines []line) string {
	text := "| Job | " + strings.Join(columns, " | ") + " |\n|---|---|" + strings.Repeat("--:|", len(columns)-1) + "\n"
	for _, l := range lines {
		text += "| " + l.Job + " | " + strings.Join(l.cells(), " | ") + " |\n"
	}
	return text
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
