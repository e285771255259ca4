package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/engine/lsa"
)

func init() {
	add(row{
		Name: "cluster/gcide-10", Job: "LSA of ten GCIDEs, k=100, on Flink with two workers", Input: "gcide-10.txt", K: 100,
		Run: fitOnFlink, Peers: []peer{{Name: "Spark MLlib", Func: "spark.lsa", Environment: "spark", Must: 2, Goal: 5}},
		Reference: "lsa.exact", Error: relativeError, Tolerance: 1e-3, OnRequest: true, ManyProcesses: true,
	})
}

// fitOnFlink times lowrank-beam on four shards, on a cluster that is already up.
func fitOnFlink(t *trial) []float64 {
	run := func(name string, args ...string) (any, error) {
		cmd := exec.CommandContext(t.ctx, name, args...)
		cmd.Stderr = os.Stderr
		return nil, cmd.Run()
	}
	flags := strings.Fields(os.Getenv("FLINK_FLAGS"))
	if len(flags) == 0 { // start this trial again, beside a cluster
		must(run("distributed/cluster/flink.sh", os.Args...))
		os.Exit(0)
	}
	lines, model := slices.Collect(bytes.Lines(must(os.ReadFile(t.path())))), filepath.Join(t.scratch, "model.lowrank")
	for i, shard := range slices.Collect(slices.Chunk(lines, (len(lines)+3)/4)) {
		must(0, os.WriteFile(filepath.Join(t.scratch, fmt.Sprint(i, ".txt")), bytes.Join(shard, nil), 0o600))
	}
	timed(t, func() (any, error) {
		return run("bin/lowrank-beam", append(flags, "lsa", filepath.Join(t.scratch, "*.txt"), "-k", fmt.Sprint(t.K), "--model", model, "--work-dir", t.scratch)...)
	})
	return must(lsa.Load[float64](model)).SVD().SingularValues()
}
