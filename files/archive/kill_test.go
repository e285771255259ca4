package archive_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

// The test runs itself as a child that saves two models in turn until it is killed.
func TestKilledSaveLeavesAWholeModel(t *testing.T) {
	const variable = "LOWRANK_TEST_SAVE_TO"
	models := []*toy[float64]{newToy[float64](20_000), newToy[float64](30_000)}
	if path := os.Getenv(variable); path != "" {
		for i := 0; ; i++ { // if the parent dies, the next write to it ends this process
			testkit.Must(os.Stdout.WriteString("."))
			testkit.Must(0, archive.Save(path, models[i%2]))
		}
	}
	path := saved(t, models[1])
	whole := [][]byte{testkit.Must(os.ReadFile(path)), testkit.Must(os.ReadFile(saved(t, models[0])))}
	for round, interrupted := 0, 0; round < 12 || interrupted < 3; round++ {
		if round == 200 {
			t.Fatalf("only %d kills landed inside a save", interrupted)
		}
		child := exec.CommandContext(t.Context(), testkit.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+path)
		started := testkit.Must(child.StdoutPipe())
		testkit.Must(0, child.Start())
		testkit.Must(started.Read(make([]byte, 1)))
		time.Sleep(time.Duration(round%12*(round%12)) * 200 * time.Microsecond)
		testkit.Must(0, child.Process.Kill())
		_ = child.Wait() // it reports the kill

		left := testkit.Must(os.ReadFile(path))
		if !slices.ContainsFunc(whole, func(file []byte) bool { return bytes.Equal(file, left) }) {
			t.Fatalf("kill %d left %d bytes that are neither model", round, len(left))
		}
		interrupted = len(testkit.Must(filepath.Glob(filepath.Join(filepath.Dir(path), ".lowrank-*.tmp"))))
	}
}
