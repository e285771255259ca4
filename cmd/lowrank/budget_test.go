package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// tightest runs a command under the least budget that its refusals lead to, and
// returns the last of them.
func tightest(t *testing.T, line string) (refusal string) {
	t.Helper()
	size := "1MiB"
	for range 4 {
		r := execute(t, "", line+" --threads 1 --temp-dir . --memory "+size)
		if r.status == exitDone {
			return refusal
		}
		refusal = r.stderr
		_, advice, _ := strings.Cut(refusal, "needs --memory ")
		size, _, _ = strings.Cut(advice, " ")
	}
	t.Fatalf("lowrank %s: %s", line, refusal)
	return ""
}

func TestBudgetGivesTheSameResult(t *testing.T) {
	inFolder(t)
	const rows, cols = 12_000, 64 // more than the least budget holds
	x := matrix.New[float64](rows, cols)
	for i := range rows * cols {
		linalg.Raw(x).Data[i] = float64(i*i%1009) * float64(1+i%cols)
	}
	save(t, "x.npy", x)
	write(t, "y.txt", strings.Repeat("u\nv\nv\n", rows/3))
	for _, line := range []string{
		"pca x.npy -k 2 --standardize", "svd x.npy -k 1 --solver lanczos", "svd x.npy -k 1 --solver randomized", "lda x.npy --labels y.txt", "scale x.npy",
		"project x.npy -k 3 --model m.lowrank", "transform m.lowrank x.npy", "tfidf corpus.txt",
		"lsa corpus.txt -k 2 --model m.lowrank", "transform m.lowrank corpus.txt",
	} {
		succeed(t, line+" -o held.npy")
		tightest(t, line+" -o streamed.npy")
		near(t, line, load(t, "streamed.npy"), load(t, "held.npy"), 1e-7)
	}
	equal(t, "hits in the streamed model", strings.Count(succeed(t, "search m.lowrank bread"), "\n"), 6)
	equal(t, "files", strings.Join(listFolder(t), " "), "bare.csv corpus.txt held.npy m.lowrank ratings.csv streamed.npy table.csv x.npy y.txt")
}

func TestRefusedBudgetNamesTheRemedy(t *testing.T) {
	inFolder(t)
	write(t, "wide.svm", "1 1:1 100000:2\n0 2:1\n1 3:1\n")
	for line, want := range map[string]string{"svd wide.svm -k 1": "lower -k", "lsa corpus.txt -k 1 --hash 100000": "--max-features"} {
		if refusal := tightest(t, line); !strings.Contains(refusal, want) {
			t.Errorf("lowrank %s: %q does not name %s", line, refusal, want)
		}
	}
}

// The number of components, and so the memory, is known only as the fit goes on.
func TestBudgetHoldsForAGrowingNumberOfComponents(t *testing.T) {
	inFolder(t)
	const rows, cols = 400, 60_000
	var table strings.Builder
	for i := range rows {
		fmt.Fprintf(&table, "0 %d:%d %d:1\n", i+1, 1000+i, cols)
	}
	write(t, "wide.svm", table.String())
	line := "pca wide.svm --variance 0.5"
	if refusal := tightest(t, line+" -o tight.npy"); !strings.Contains(refusal, "components that this takes") {
		t.Errorf("the last refusal is %q", refusal)
	}
	succeed(t, line+" -o free.npy")
	equal(t, "scores", len(load(t, "tight.npy")), len(load(t, "free.npy")))
}

func TestSmallMachineStreamsWithoutTheFlag(t *testing.T) {
	inFolder(t)
	// The first is too much text to hold, and the second too many documents.
	write(t, "long.txt", strings.Repeat(strings.Repeat("sailing ship ", 400)+"\n"+strings.Repeat("warm bread ", 300)+"sea\n", 200))
	write(t, "many.txt", strings.Repeat(corpusText, 12_000))
	machine := memory.Limit
	defer func() { memory.Limit = machine }()
	for _, input := range []string{"long.txt", "many.txt"} {
		line := "lsa " + input + " -k 2 --solver lanczos --threads 1"
		memory.Limit = machine
		want := summary(t, line).numbers("singular_values")
		memory.Limit = func() int64 { return 72 * mib }
		near(t, input, summary(t, line).numbers("singular_values"), want, 1e-9)
		// Only a stream needs the folder.
		equal(t, "status without a temporary folder", execute(t, "", line+" --temp-dir none").status, exitFailed)
	}
}
