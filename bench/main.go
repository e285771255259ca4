// Command bench times lowrank beside scikit-learn and other peers, each in a
// process of its own, and checks that their answers agree. Run it from the root
// of the repository, most easily with "make bench". README.md says how to add a row.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
)

type options struct {
	list, ours, reuse bool
	threads           int
	write, profile    string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.BoolVar(&o.list, "list", false, "list the rows and stop")
	flag.BoolVar(&o.ours, "ours", false, "time lowrank alone, without checking its answers")
	flag.BoolVar(&o.reuse, "reuse", false, "reuse each peer's last result, where there is one")
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads for both sides")
	flag.StringVar(&o.write, "write", "", "update this Markdown `file` between its markers, and the CSV and the chart beside it")
	flag.StringVar(&o.profile, "profile", "", "write a CPU profile of lowrank's side of the last row to this `file`")
	scratch := flag.String("trial", "", "(internal) run lowrank's side of one row in this `folder`")
	flag.Usage = func() {
		log.Print("usage: bench [flags] [regular expression for the rows' names]")
		flag.PrintDefaults()
	}
	flag.Parse()
	addGrowthRows()

	var err error
	switch {
	case flag.NArg() > 1:
		flag.Usage()
		os.Exit(2)
	case *scratch != "":
		err = runTrial(flag.Arg(0), *scratch, o.profile)
	default:
		err = run(o, flag.Arg(0))
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// peerMark stands between the name of a row and that of one of its peers in Go.
const peerMark = "@"

// runTrial is the whole life of the process that runs our side of a row, or a peer in Go.
func runTrial(name, scratch, profile string) error {
	if profile != "" {
		if err := pprof.StartCPUProfile(must(os.Create(profile))); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	name, peerName, isPeer := strings.Cut(name, peerMark)
	t := &trial{row: rowNamed(name), ctx: context.Background(), scratch: scratch}
	if isPeer {
		t.Run = t.Peers[slices.IndexFunc(t.Peers, func(p peer) bool { return p.Name == peerName })].Run
	}
	allRows = nil // or every garbage collection in the trial would walk them
	answer := t.Run(t)
	return writeJSON(filepath.Join(scratch, resultFile), outcome{Seconds: t.seconds, Answer: answer})
}

func choose(pattern string) ([]row, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(slices.Clone(allRows), func(r row) bool {
		return !matcher.MatchString(r.Name) || r.OnRequest && pattern == ""
	})
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row matches %q; see -list", pattern)
	}
	headline := slices.DeleteFunc(slices.Clone(rows), row.inSweep)
	return append(headline, slices.DeleteFunc(rows, func(r row) bool { return !r.inSweep() })...), nil
}

func run(o options, pattern string) error {
	if o.write != "" && (o.ours || o.reuse) {
		return errors.New("-write needs both sides from one run")
	}
	rows, err := choose(pattern)
	if err != nil {
		return err
	}
	if o.list {
		for _, r := range rows {
			fmt.Printf("%-36s %s\n", r.Name, r.Job)
		}
		return nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var failures []error
	printHeader()
	for _, r := range rows {
		r.Threads = cmp.Or(r.Threads, o.threads)
		compared, err := compare(ctx, r, o)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.Name, err))
		}
		for _, l := range compared {
			l.print()
			if !l.agrees() {
				failures = append(failures, fmt.Errorf("%s: the error is %.1e, and the tolerance %.1e", r.Name, l.ourError, r.Tolerance))
			}
		}
		if o.write != "" { // after each row, so that an interrupt loses none
			failures = append(failures, publish(o.write, compared))
		}
	}
	return errors.Join(failures...)
}

// compare runs every side of a row, and returns a line for each peer.
func compare(ctx context.Context, r row, o options) ([]line, error) {
	if err := makeInput(ctx, r); err != nil {
		return nil, err
	}
	if r.Args == nil {
		r.Args = map[string]any{}
	}
	ours, err := measureOurs(ctx, r, o.profile)
	if err != nil {
		return nil, err
	}
	if r.Growth != nil {
		usual := r.Growth.usual
		usual.Threads = r.Threads
		if err := makeInput(ctx, usual); err != nil {
			return nil, err
		}
		base, err := measureOurs(ctx, usual, "")
		return []line{{row: r, ours: ours, theirs: base}}, err
	}
	var truth outcome
	if r.Reference != "" && !o.ours {
		if truth, err = measurePeer(ctx, r, peer{Func: r.Reference}, o.reuse); err != nil {
			return nil, err
		}
	}
	if o.ours || len(r.Peers) == 0 {
		alone := line{row: r, ours: ours}
		if truth.Answer != nil {
			alone.ourError = r.distance(ours, truth)
		}
		return []line{alone}, nil
	}
	var lines []line
	for _, p := range r.Peers {
		p.Name = cmp.Or(p.Name, "scikit-learn")
		theirs, err := measurePeer(ctx, r, p, o.reuse)
		if err != nil {
			return lines, err
		}
		if r.Reference == "" {
			truth = theirs
		}
		l := line{r, p, ours, theirs, r.distance(ours, truth), r.distance(theirs, truth)}
		l.ours.Answer, l.theirs.Answer = nil, nil // kept, they would count in the peak memory of every later process
		lines = append(lines, l)
	}
	return lines, nil
}

// distance is the error of an answer. One of the wrong length is infinitely wrong.
func (r row) distance(got, want outcome) float64 {
	switch {
	case len(got.Answer) != len(want.Answer) || len(want.Answer) == 0:
		return math.Inf(1)
	case r.Error == nil:
		return scaledError(got.Answer, want.Answer)
	default:
		return r.Error(got.Answer, want.Answer)
	}
}
