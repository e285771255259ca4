// Command cores models the main fits on more cores than the machine has. It cuts the work for
// so many workers, runs every task in turn on one thread, and schedules the measured times.
// The model leaves out memory bandwidth, so its speed-ups are upper bounds.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// jobs load an input that "make bench" has made, and return the call to time.
var jobs = map[string]func() func(context.Context){
	"lsa": func() func(context.Context) {
		texts := lines("gcide.txt")
		return func(ctx context.Context) { must(lsa.Fit(ctx, texts, lsa.Config{})) }
	},
	"index": func() func(context.Context) {
		var documents []search.Document
		for i, text := range lines("gcide.txt") {
			documents = append(documents, search.Document{ID: strconv.Itoa(i), Text: text})
		}
		return func(ctx context.Context) { must(search.Build(ctx, documents, search.Config{})) }
	},
	"pca": func() func(context.Context) {
		x := load("fashion.npy")
		return func(ctx context.Context) { must(must(pca.Fit(ctx, x, pca.Config{Components: 50})).Transform(ctx, x)) }
	},
	"nmf": func() func(context.Context) {
		x := load("gcide.npz")
		return func(ctx context.Context) { must(nmf.Fit(ctx, x, nmf.Config{Components: 20})) }
	},
}

func main() {
	log.SetFlags(0)
	profile := flag.String("profile", "", "with a job and a number of cores, write a CPU profile to this `file`; serial work has the tag loop=none")
	flag.Parse()
	if flag.NArg() == 2 {
		measure(flag.Arg(0), must(strconv.Atoi(flag.Arg(1))), *profile)
		return
	}
	fmt.Println("job    cores  CPU seconds  outside loops  modelled seconds  peak MB")
	for _, job := range []string{"lsa", "index", "pca", "nmf"} {
		for _, cores := range []string{"1", "2", "16", "32", "64"} {
			var runs []string // each starts with its CPU seconds, so the least sorts first
			for range 3 {
				runs = append(runs, string(must(exec.Command(os.Args[0], job, cores).Output())))
			}
			fmt.Printf("%-6s %5s  %s", job, cores, slices.Min(runs))
		}
	}
}

func measure(job string, cores int, profile string) {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(25) // as in the command
	call := jobs[job]()
	debug.FreeOSMemory()
	if profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(profile))))
		defer pprof.StopCPUProfile()
	}
	m := &model{cores: cores}
	ctx, began := parallel.WithScheduler(context.Background(), cores, m.loop), time.Now()
	label("none")
	call(ctx)
	total := time.Since(began)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(must(os.ReadFile("/proc/self/status"))))
	fmt.Printf("%11.3f  %13.3f  %16.3f  %7d\n", total.Seconds(), (total - m.inLoops).Seconds(), (total - m.saved).Seconds(), must(strconv.Atoi(peak[1]))*1024/1e6)
}

// model adds up what the cores would save.
type model struct {
	cores          int // that the running loop may use
	depth          int
	inLoops, saved time.Duration
}

// wakeUp is what starting and joining a loop's goroutines costs.
const wakeUp = 20 * time.Microsecond

// loop gives each task to the core that is free first. A loop within a task shares the cores that are left over.
func (m *model) loop(workers, tasks int, run func(worker, task int) error) error {
	cores, saved, began := m.cores, m.saved, time.Now()
	busy := make([]time.Duration, min(cores, workers))
	m.cores, m.depth = cores/len(busy), m.depth+1
	label("some")
	defer func() {
		m.cores, m.depth, m.saved = cores, m.depth-1, saved+time.Since(began)-slices.Max(busy)-wakeUp
		if m.depth == 0 {
			m.inLoops += time.Since(began)
			label("none")
		}
	}()
	for task := range tasks {
		worker, start, before := slices.Index(busy, slices.Min(busy)), time.Now(), m.saved
		if err := run(worker, task); err != nil {
			return err
		}
		busy[worker] += time.Since(start) - (m.saved - before)
	}
	return nil
}

func label(loop string) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("loop", loop)))
}

func input(name string) string {
	return filepath.Join(must(os.UserCacheDir()), "lowrank", "data", name)
}

func lines(name string) []string {
	return strings.Split(strings.TrimSuffix(string(must(os.ReadFile(input(name)))), "\n"), "\n")
}

func load(name string) matrix.Matrix[float64] {
	return must(files.Load[float64](context.Background(), input(name), files.Options{})).X
}

func must[V any](v V, err error) V {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
