//go:build cluster

// Package cluster tests lowrank-beam on Apache Flink, with two workers in processes of
// their own. "make test-cluster" builds the programs, and runs these tests inside flink.sh.
package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

var bin = testkit.Must(filepath.Abs("../../bin"))

// run runs a command line of one of the programs, and returns its output.
func run(t *testing.T, line string) string {
	t.Helper()
	output, err := start(t, line, func(string, *os.Process) {})
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return output
}

// start is run with a function that sees each line of progress. lowrank-beam runs on Flink.
func start(t *testing.T, line string, see func(progress string, driver *os.Process)) (string, error) {
	words := strings.Fields(line)
	if words[0] == "lowrank-beam" {
		words = append(words, strings.Fields(os.Getenv("FLINK_FLAGS")+" --work-dir work")...)
	}
	var output, log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), words[1:]...)
	progress := testkit.Must(cmd.StderrPipe())
	cmd.Stdout = &output
	if err := cmd.Start(); err != nil {
		return "", err
	}
	for lines := bufio.NewScanner(io.TeeReader(progress, &log)); lines.Scan(); {
		see(lines.Text(), cmd.Process)
	}
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("%w:\n%s", err, &log)
	}
	return output.String(), nil
}

// jobs returns the state of each job that Flink has had.
func jobs(t *testing.T) (states []string) {
	response := testkit.Must(http.Get(os.Getenv("FLINK_REST") + "/jobs"))
	defer response.Body.Close()
	var list struct{ Jobs []struct{ Status string } }
	if err := json.NewDecoder(response.Body).Decode(&list); err != nil {
		t.Fatal(err)
	}
	for _, job := range list.Jobs {
		states = append(states, job.Status)
	}
	return states
}

// write enters a new folder, with shards/N.EXTENSION and all.EXTENSION of the same lines.
func write(t *testing.T, extension, header string, shards, lines int, line func(i int) string) {
	t.Chdir(t.TempDir())
	contents := map[string]*bytes.Buffer{}
	for i := range lines {
		text := line(i) + "\n"
		for _, name := range []string{"all.", fmt.Sprintf("shards/%02d.", i*shards/lines)} {
			if contents[name] == nil {
				contents[name] = bytes.NewBufferString(header)
			}
			contents[name].WriteString(text)
		}
	}
	testkit.Must(0, os.Mkdir("shards", 0o755))
	for name, content := range contents {
		testkit.Must(0, os.WriteFile(name+extension, content.Bytes(), 0o644))
	}
}

// writeCorpus writes documents on 40 subjects, with Zipf's law for the words.
func writeCorpus(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(rng, 1.1, 2, 5000)
	write(t, "txt", "", 4, 100_000, func(i int) string {
		var words []string
		for range 5 + rng.IntN(40) {
			words = append(words, fmt.Sprint("w", 700*(i%40)*rng.IntN(2)+int(ranks.Uint64())))
		}
		return strings.Join(words, " ")
	})
}

func decode[V any](t *testing.T, text string) (v V) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func singularValues(t *testing.T, model string) []float64 {
	return decode[struct {
		Values []float64 `json:"singular_values"`
	}](t, run(t, "lowrank inspect --json "+model)).Values
}

// numbers returns those of the files that match a pattern, in order.
func numbers(t *testing.T, pattern string) (all []float64) {
	for _, name := range testkit.Must(filepath.Glob(pattern)) {
		table := testkit.Must(files.Load[float64](t.Context(), name, files.Options{}))
		values, _ := table.X.(*matrix.Dense[float64]).Data()
		all = append(all, values...)
	}
	return all
}

func TestPCAAndTransformAreThoseOfOneMachine(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	write(t, "csv", "a,b,c\n", 11, 5000, func(int) string { // so many shards take a round of merges
		x := rng.NormFloat64()
		return fmt.Sprintf("%g,%g,%g", 1e6+x, x+rng.NormFloat64(), 5*rng.Float64())
	})
	run(t, "lowrank pca all.csv -k 2 --standardize --model one.lowrank -o one.npy")
	run(t, "lowrank-beam pca shards/*.csv -k 2 --standardize --model many.lowrank")
	run(t, "lowrank-beam transform shards/*.csv --model many.lowrank -o scores/*.npy")
	testkit.Close(t, "scores", numbers(t, "scores/*.npy"), numbers(t, "one.npy"), 0, 1e-8)
}

func TestLSA(t *testing.T) {
	const fit = "lowrank-beam lsa shards/*.txt -k 20 --model "
	writeCorpus(t)
	before := len(jobs(t))
	run(t, fit+"many.lowrank")
	if n := len(jobs(t)) - before; n < 1 || n > 8 {
		t.Errorf("the fit took %d jobs", n)
	}
	run(t, "lowrank lsa all.txt -k 20 --solver lanczos --model one.lowrank")
	testkit.Close(t, "singular values", singularValues(t, "many.lowrank"), singularValues(t, "one.lowrank"), 1e-3, 0)

	t.Run("its vectors are searched", func(t *testing.T) {
		run(t, "lowrank-beam transform shards/*.txt --model many.lowrank -o vectors/*.npy")
		var score float64
		var shard, row int
		testkit.Must(fmt.Sscanf(run(t, "lowrank-beam search vectors/*.npy --model many.lowrank --query w703,w700 -n 1"), "%f vectors/%d.npy:%d", &score, &shard, &row))
		want := decode[struct{ Hits []struct{ Score float64 } }](t, run(t, "lowrank search one.lowrank w703,w700 -n 1 --json")).Hits[0]
		if subject := (25_000*shard + row - 1) % 40; subject != 1 || math.Abs(score-want.Score) > 1e-3 {
			t.Errorf("the best hit is on subject %d with a score of %g, want 1 and %g", subject, score, want.Score)
		}
	})

	// during calls do once the workers have written a share of pass 6, and so are in the middle of it.
	during := func(do func(driver *os.Process)) func(string, *os.Process) {
		return func(progress string, driver *os.Process) {
			if progress == "pass 6: multiplying" {
				for deadline := time.Now().Add(time.Minute); testkit.Must(filepath.Glob("work/*/pass-5-*-shares/0-*")) == nil && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				do(driver)
			}
		}
	}
	same := func(t *testing.T, model string) {
		if !bytes.Equal(testkit.Must(os.ReadFile(model)), testkit.Must(os.ReadFile("many.lowrank"))) {
			t.Error("the model differs from that of an undisturbed fit")
		}
		if left := testkit.Must(os.ReadDir("work")); len(left) > 0 {
			t.Errorf("the work folder still holds %v", left)
		}
	}
	t.Run("a worker is killed", func(t *testing.T) {
		_, err := start(t, fit+"worker.lowrank", during(func(*os.Process) {
			pid := strings.TrimSpace(string(testkit.Must(os.ReadFile(os.Getenv("FLINK_RUN") + "/worker-1.pid"))))
			testkit.Must(0, syscall.Kill(testkit.Must(strconv.Atoi(pid)), syscall.SIGKILL))
		}))
		if err != nil || !slices.Contains(jobs(t), "FAILED") {
			t.Fatalf("the jobs are %v: %v", jobs(t), err)
		}
		same(t, "worker.lowrank")
	})
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run("the driver gets "+signal.String(), func(t *testing.T) {
			model := signal.String() + ".lowrank"
			if _, err := start(t, fit+model, during(func(driver *os.Process) { _ = driver.Signal(signal) })); err == nil {
				t.Fatal("the fit ended all the same")
			}
			if signal == syscall.SIGINT && slices.Contains(jobs(t), "RUNNING") {
				t.Error("a job is still running")
			}
			reused := 0
			_, err := start(t, fit+model, func(progress string, _ *os.Process) { reused += strings.Count(progress, "done before") })
			if err != nil || reused < 5 {
				t.Fatalf("%d passes were reused: %v", reused, err)
			}
			same(t, model)
		})
	}
}
