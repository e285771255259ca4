package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestErrorsNameTheCauseAndChangeNothing(t *testing.T) {
	inFolder(t)
	write(t, "empty.txt", "")
	write(t, "negative.csv", "a,b\n1,2\n3,-4\n")
	write(t, "old.csv", "earlier results")
	save(t, "nan.npy", rowsOf([]float64{1, 2, 3, 4, 5, math.NaN()}, 3))
	succeed(t, "lsa corpus.txt --model lsa.lowrank")
	succeed(t, "kpca table.csv --columns a,b,c --model kpca.lowrank")
	write(t, "cut.lowrank", read(t, "lsa.lowrank")[:500])
	before := listFolder(t)

	for _, c := range []struct {
		status     int
		line, want string
	}{
		{2, "pcaa", "unknown command"},
		{2, "pca", "INPUT is missing"},
		{2, "search lsa.lowrank sailing ship", `"ship" is one argument too many`},
		{2, "pca bare.csv --nonsense", "unknown flag"},
		{2, "pca bare.csv --kernel rbf", "--kernel does not apply to pca; it is for kpca"},
		{2, "scale bare.csv -k 2", "-k does not apply to scale"},
		{2, "pca bare.csv -k 0", "1 or more"},
		{2, "pca bare.csv --solver best", "want one of auto, randomized"},
		{2, "pca bare.csv --memory lots", "512MiB"},
		{2, "pca bare.csv -k 2 --variance 0.9", "-k and --variance exclude each other"},
		{2, "svd bare.csv --solver full --tol 0.1", "--tol is for"},
		{2, "svd bare.csv --solver lanczos --iterations 0", "--iterations"},
		{2, "kpca bare.csv --gamma 2", "--gamma is for --kernel rbf"},
		{2, "project bare.csv --kind gaussian --density 0.5", "--density is for --kind sparse"},
		{2, "lsa corpus.txt --hash 8 --vocabulary-out terms.txt", "exclude each other"},
		{2, "nmf bare.csv --min-df 2", "--min-df is for text"},
		{2, "nmf corpus.txt --missing zero", "--missing is for a matrix"},
		{2, "pca nan.npy --delimiter ;", "--delimiter does not apply"},
		{2, "lda bare.csv", "--label COLUMN"},
		{2, "pca @beer", "@wine"},
		{2, "distances - -", "only once"},
		{2, "pca bare.csv -o ./bare.csv", "would replace the input"},
		{2, "transform lsa.lowrank corpus.txt -o corpus.txt", "would replace the input"},
		{2, "pca bare.csv -o old.csv --basis old.csv", "both name old.csv"},
		{2, "pca bare.csv -o - --json", "both write to standard output"},
		// The input does not exist, so these come before it is opened.
		{2, "pca none.csv -o scores.xlsx", ".npy"},
		{2, "pca none.csv --plot figure.jpg", "png"},
		{1, "pca none.csv --model no/m.lowrank", "--model: cannot write no/m.lowrank"},
		{1, "pca none.csv --memory 1MiB", "needs --memory"},

		{1, "pca none.csv -o old.csv", "none.csv"},
		{1, "pca table.csv -o old.csv", `table.csv: line 2, column 1 ("name")`},
		{1, "pca bare.csv -k 9 -o old.csv", "bare.csv: -k is 9"},
		{1, "pca nan.npy --standardize", "nan.npy: index [1, 2] is NaN"},
		{1, "distances bare.csv nan.npy", "nan.npy: index [1, 2] is NaN"},
		{1, "nmf negative.csv", `negative.csv: line 3, column 2 ("b") is -4`},
		{1, "nmf ratings.csv --id user", "--missing empty"},
		{1, "lsa empty.txt", "empty.txt: it is empty"},
		{1, "lsa corpus.txt --min-df 9", "lower --min-df"},
		{1, "project bare.csv", "raise --eps or set -k"},
		{1, "agglomerate bare.csv --grid 2x2", "--grid"},
		{1, "neighbors bare.csv -n 4", "only 3 other rows"},
		{1, "distances bare.csv negative.csv", "bare.csv has 3 columns and negative.csv has 2"},
		{1, "search lsa.lowrank xylophone", "knows no word"},
		{1, "search kpca.lowrank ship", "lowrank lsa"},
		{1, "inspect cut.lowrank", "cut.lowrank: not a whole model file"},
		{1, "inverse kpca.lowrank negative.csv", "--inverse"},
		{1, "transform kpca.lowrank negative.csv", `"c"`},
		{1, "recommend lsa.lowrank bare.csv", "lowrank nmf"},
		// The rows are written, and then the figure fails.
		{1, "pca bare.csv -o old.csv --plot figure.png --font bare.csv", "--plot figure.png"},
	} {
		r := execute(t, "", c.line)
		if r.status != c.status || !strings.Contains(r.stderr, c.want) || strings.Count(r.stderr, "\n") > 2 || r.stdout != "" {
			t.Errorf("lowrank %s: got %+v, want status %d and a short error with %q", c.line, r, c.status, c.want)
		}
	}
	equal(t, "the earlier output", read(t, "old.csv"), "earlier results")
	equal(t, "files", fmt.Sprint(listFolder(t)), fmt.Sprint(before))
}

func TestUsersTextStaysText(t *testing.T) {
	inFolder(t)
	write(t, "odd.csv", "id,\x1b[2Ja,b\u009b\n\x1b]0;x\a,1,2\ny,2,1\nz,4,4\n")
	write(t, "odd.jsonl", `{"id":"\u001b[2J\u009b\u202e","text":"ship"}`+"\n")
	succeed(t, "lsa odd.jsonl --id id --text text --model m.lowrank")
	for _, line := range []string{"pca odd.csv --id id", "pca odd.csv --id id --json", "pca odd.csv", "search m.lowrank ship", "search m.lowrank ship --json", "pca \x1b.csv"} {
		r := execute(t, "", line)
		if shown := r.stdout + r.stderr; strings.ContainsAny(shown, "\x1b\a\u009b\u202e") || !strings.Contains(shown, `\`) {
			t.Errorf("lowrank %q printed %q", line, shown)
		}
	}
}

// stalled is a standard output that takes nothing until it is released, and then fails.
type stalled struct{ reached, release chan struct{} }

func (w stalled) Write([]byte) (int, error) {
	close(w.reached)
	<-w.release
	return 0, syscall.EPIPE
}

func TestInterruptLeavesEarlierOutputs(t *testing.T) {
	inFolder(t)
	write(t, "old.csv", "earlier results")
	before := listFolder(t)
	stdout := stalled{make(chan struct{}), make(chan struct{})}
	defer close(stdout.release)
	signals := make(chan os.Signal, 1)
	go func() {
		<-stdout.reached // old.csv is staged by now
		signals <- os.Interrupt
	}()
	s := &session{stdout: stdout, stderr: io.Discard}
	equal(t, "status", s.runUntil(signals, strings.Fields("pca bare.csv -o old.csv --basis -")), 130)
	equal(t, "the earlier output", read(t, "old.csv"), "earlier results")
	equal(t, "files", fmt.Sprint(listFolder(t)), fmt.Sprint(before))
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	inFolder(t)
	before := listFolder(t)
	stdout := stalled{make(chan struct{}), make(chan struct{})}
	close(stdout.release)
	var stderr bytes.Buffer
	s := &session{stdout: stdout, stderr: &stderr}
	equal(t, "status", s.run(t.Context(), strings.Fields("pca bare.csv -o new.csv --basis -")), 141)
	equal(t, "message", stderr.String(), "")
	equal(t, "files", fmt.Sprint(listFolder(t)), fmt.Sprint(before))
}
