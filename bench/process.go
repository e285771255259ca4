package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lowrank-go/lowrank/files"
)

// outcome is what one side of a row did.
type outcome struct {
	Seconds  float64
	Peak     float64 // resident bytes of the whole process, input and runtime included
	Answer   []float64
	Versions map[string]string
}

const resultFile = "result.json"

// cachePath returns a path in the folder that the scripts and the peers use too.
func cachePath(parts ...string) string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return filepath.Join(cache, "lowrank", filepath.Join(parts...))
}

// python returns a command that runs a module in one of the project's environments.
func python(ctx context.Context, environment string, args ...string) (*exec.Cmd, error) {
	find := exec.CommandContext(ctx, "scripts/environment.sh", cmp.Or(environment, "peers"))
	find.Stderr = os.Stderr
	prefix, err := find.Output()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(strings.TrimSpace(string(prefix)), "bin", "python"), append([]string{"-m"}, args...)...)
	// These two mend an old OpenBLAS, and would hold back the peers' newer one.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	cmd.Stderr = os.Stderr
	return cmd, nil
}

// makeInput makes the row's input, with its labels if it has any, unless it exists.
func makeInput(ctx context.Context, r row) error {
	if _, err := os.Stat(r.path()); err == nil || r.Input == "" {
		return nil
	}
	cmd, err := python(ctx, "", "bench.peers.inputs", r.Input)
	if err != nil {
		return err
	}
	return cmd.Run()
}

// side starts one side of a row in an empty folder, where it leaves resultFile.
type side func(scratch string) (*exec.Cmd, error)

// measure runs a side once, or by the timing rule if its whole process counts.
func measure(r row, whole bool, start side) (outcome, error) {
	var best outcome
	var total time.Duration
	for runs := 1; ; runs++ {
		result, wall, err := runOnce(r, start)
		if err != nil || !whole {
			return result, err
		}
		if result.Seconds = wall.Seconds(); runs == 1 || result.Seconds < best.Seconds {
			best = result
		}
		if total += wall; timedEnough(runs, wall, total) {
			return best, nil
		}
	}
}

func runOnce(r row, start side) (result outcome, wall time.Duration, err error) {
	scratch, err := os.MkdirTemp("", "lowrank-bench-")
	if err != nil {
		return result, 0, err
	}
	defer os.RemoveAll(scratch)
	cmd, err := start(scratch)
	if err != nil {
		return result, 0, err
	}
	cmd.Env = cmd.Environ()
	for _, name := range []string{"GOMAXPROCS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, name+"="+strconv.Itoa(r.Threads))
	}
	cmd.Stderr = os.Stderr
	forgetPeak() // a child starts with its parent's
	began := time.Now()
	output, err := cmd.Output()
	wall = time.Since(began)
	if err != nil {
		return result, 0, err
	}
	if cmd.Path == command {
		result.Answer, err = r.commandAnswer(output, scratch)
	} else {
		err = readJSON(filepath.Join(scratch, resultFile), &result)
	}
	result.Peak = peakMemory(cmd.ProcessState)
	return result, wall, err
}

// commandAnswer returns the number or the numbers under a key of the command's output,
// in a list of hits their scores, or else the top of a file that the command wrote.
func (r row) commandAnswer(output []byte, scratch string) (answer []float64, err error) {
	if filepath.Ext(r.Answer) != "" {
		table, err := files.Load[float64](context.Background(), filepath.Join(scratch, r.Answer), files.Options{})
		if err != nil {
			return nil, err
		}
		return firstRows(table.X, 2), nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(output, &fields); err != nil {
		return nil, fmt.Errorf("the command's output: %w", err)
	}
	if r.Answer == "hits" {
		var hits []struct{ Score float64 }
		err = json.Unmarshal(fields[r.Answer], &hits)
		for _, hit := range hits {
			answer = append(answer, hit.Score)
		}
	} else {
		err = json.Unmarshal([]byte("["+strings.Trim(string(fields[r.Answer]), "[]")+"]"), &answer)
	}
	if err != nil {
		return nil, fmt.Errorf("key %q of the command's output: %w", r.Answer, err)
	}
	return answer, nil
}

const command = "bin/lowrank"

func measureOurs(ctx context.Context, r row, profile string) (outcome, error) {
	return measure(r, r.Command != nil, func(scratch string) (*exec.Cmd, error) {
		if r.Command == nil {
			return exec.CommandContext(ctx, os.Args[0], "-trial", scratch, "-profile", profile, r.Name), nil
		}
		fill := strings.NewReplacer("{input}", r.path(), "{scratch}", scratch, "{data}", cachePath("data"))
		var args []string
		for _, arg := range r.Command {
			args = append(args, fill.Replace(arg))
		}
		return exec.CommandContext(ctx, command, args...), nil
	})
}

// measured holds the result files of this run, so that rows with the same peer job share it.
var measured = map[string]bool{}

// measurePeer runs a Python function, or with reuse returns what it gave last time.
func measurePeer(ctx context.Context, r row, p peer, reuse bool) (result outcome, err error) {
	if p.Run != nil {
		r.Name, r.Command = r.Name+peerMark+p.Name, nil
		return measureOurs(ctx, r, "")
	}
	isReference := p.Func == r.Reference
	if isReference {
		r.Threads = runtime.NumCPU() // it is not timed
	}
	settings := map[string]any{
		"input": r.Input, "rows": r.Rows, "k": r.K, "float32": r.Float32, "args": r.Args,
		"once": r.Command != nil || isReference, "batches": maxBatches,
		"batch_seconds": batchTime.Seconds(), "slow_seconds": slowTime.Seconds(), "enough_seconds": enoughTime.Seconds(),
	}
	saved := cachePath("results", fmt.Sprintf("%s-%.8x.json", p.Func, sha256.Sum256(fmt.Append(nil, settings, r.Threads))))
	if (reuse || measured[saved]) && readJSON(saved, &result) == nil {
		return result, nil
	}
	result, err = measure(r, r.Command != nil && !isReference, func(scratch string) (*exec.Cmd, error) {
		settings["scratch"] = scratch
		encoded, err := json.Marshal(settings)
		if err != nil {
			return nil, err
		}
		return python(ctx, p.Environment, "bench.peers", p.Func, string(encoded))
	})
	if err != nil {
		return result, fmt.Errorf("%s: %w", p.Func, err)
	}
	measured[saved] = true
	return result, writeJSON(saved, result)
}

func readJSON(path string, v any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

func writeJSON(path string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
