package distributed

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// Beam leaves an empty file behind for each job.
	folder := testkit.Must(os.MkdirTemp("", "lowrank-test-"))
	defer os.RemoveAll(folder)
	if err := os.Setenv("TMPDIR", folder); err != nil {
		panic(err)
	}
	m.Run()
}

// tiny makes small data take every path: a deep tree, products in parts, many blocks, iteration, and several jobs.
var tiny = limits{FanIn: 2, PartBytes: 16 << 10, BlockBytes: 8 << 10, BlockSize: 8, DirectCols: 20, JobPasses: 5, Patience: time.Minute}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shardsIn returns the shards that match a pattern, and has the test fail if a call leaves files in its work folder.
func shardsIn(t *testing.T, folder, pattern string) Shards {
	in := Shards{Pattern: filepath.Join(folder, pattern), WorkDir: t.TempDir(), limits: tiny}
	t.Cleanup(func() {
		if left, _ := os.ReadDir(in.WorkDir); len(left) > 0 {
			t.Errorf("the work folder still holds %v", left)
		}
	})
	return in
}

// corpus returns documents on five subjects, with Zipf's law for the words.
func corpus(documents int) (texts []string) {
	rng := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(rng, 1.2, 2, 150)
	for i := range documents {
		var words []string
		for range rng.IntN(25) {
			words = append(words, fmt.Sprintf("w%d", 70*(i%5)+int(ranks.Uint64())))
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return texts
}

// shardText writes texts as shards that end at the given lines, and one more with the rest.
func shardText(t *testing.T, texts []string, ends ...int) Shards {
	folder, lo := t.TempDir(), 0
	for i, hi := range append(ends, len(texts)) {
		var content strings.Builder
		for _, text := range texts[lo:hi] {
			content.WriteString(text + "\n")
		}
		ok(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("part%d.txt", i)), []byte(content.String()), 0o600))
		lo = hi
	}
	return shardsIn(t, folder, "*.txt")
}

func shardMatrix(t *testing.T, x matrix.Matrix[float64], extension string, ends ...int) Shards {
	rows, _ := x.Dims()
	folder, lo := t.TempDir(), 0
	for i, hi := range append(ends, rows) {
		ok(t, files.Save(t.Context(), filepath.Join(folder, fmt.Sprint("part", i, extension)), x.RowRange(lo, hi), files.Names{}))
		lo = hi
	}
	return shardsIn(t, folder, "*"+extension)
}

// shardFiles writes files that are given as a name, its content, a name, and so on.
func shardFiles(t *testing.T, namesAndContents ...string) Shards {
	folder := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		ok(t, os.WriteFile(filepath.Join(folder, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o600))
	}
	return shardsIn(t, folder, "*")
}

func beside(in Shards, name string) string { return filepath.Join(filepath.Dir(in.Pattern), name) }
