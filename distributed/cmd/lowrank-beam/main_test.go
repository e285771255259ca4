package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

const asCommand = "LOWRANK_BEAM_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

// run runs the command in a folder, and fails the test unless it ends with the given status.
func run(t *testing.T, folder string, status int, line string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Must(os.Executable()), strings.Fields(line)...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), asCommand+"=1", "TMPDIR="+t.TempDir())
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s: status %d, want %d:\n%s", line, got, status, output)
	}
	return string(output)
}

func folderOf(t *testing.T, contents map[string]string) string {
	folder := t.TempDir()
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestPCAAndThenTransform(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.csv": "key,x,y\np,4,1\nq,-2,1\n", "b.csv": "key,x,y\nr,1,1\n", "c.csv": "key,x,y\n"})
	if output := run(t, folder, 0, "pca *.csv -k 1 --id-column key --model m"); !strings.Contains(output, "c.csv: skipped") {
		t.Errorf("no word of the empty shard in:\n%s", output)
	}
	if got := testkit.Must(engine.LoadPipeline[float64](filepath.Join(folder, "m"))).Columns(); !slices.Equal(got, []string{"x", "y"}) {
		t.Errorf("the model's columns are %v", got)
	}
	run(t, folder, 0, "--id-column key transform --model m *.csv -o out/*.npy")
	scores := testkit.Must(files.Load[float64](t.Context(), filepath.Join(folder, "out", "a.npy"), files.Options{}))
	testkit.Close(t, "scores", scores.X.(*matrix.Dense[float64]).Col(0), []float64{3, -3}, 1e-14, 0)
}

func TestTextFlagsReachTheModel(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.txt": "the red ship\nold oven\n", "b.txt": "the red ship sails\nhot oven\n"})
	run(t, folder, 0, "lsa *.txt -k 2 --min-df 2 --ngrams 1,2 --stop-words english --model m")
	got := testkit.Must(engine.LoadPipeline[float64](filepath.Join(folder, "m"))).Vectorizer().Terms()
	if want := []string{"oven", "red", "red ship", "ship"}; !slices.Equal(got, want) {
		t.Errorf("the terms are %q, want %q", got, want)
	}
}

func TestFailuresAreBriefAndHaveTheirStatus(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.csv": "x,y\n1,2\n3,oops\n"})
	for _, c := range []struct {
		line, mention string
		status        int
	}{
		{"nmf *.csv --model m", "first argument", 2},
		{"svd a.csv b.csv --model m", "in quotes", 2},
		{"svd *.csv", "--model", 2},
		{"svd *.csv --model m --whiten", "does not take --whiten", 2},
		{"svd *.csv --model m", "a.csv", 1},
	} {
		if output := run(t, folder, c.status, c.line); !strings.Contains(output, c.mention) || strings.Count(output, "\n") > 2 {
			t.Errorf("%s:\n%s", c.line, output)
		}
	}
}
