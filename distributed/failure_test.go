package distributed

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// before returns a context that calls do before each pass of the given stage.
func before(ctx context.Context, stage string, do func()) context.Context {
	return work.WithProgress(ctx, func(p work.Progress) {
		if p.Stage == stage {
			do()
		}
	})
}

func TestAShardThatChangesIsNamed(t *testing.T) {
	in := shardFiles(t, "a.txt", "one two\nthree\n", "b.txt", "two four\n")
	ctx := before(t.Context(), "reading shards", func() { ok(t, os.WriteFile(beside(in, "b.txt"), []byte("two five\n"), 0o600)) })
	_, err := FitLSA(ctx, in, lsa.Config{})
	testkit.Fails(t, err, matrix.ErrData, beside(in, "b.txt"), "changed")
}

func TestDamageToStoredRowsIsNamed(t *testing.T) {
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:len(b)-3] },
		func([]byte) []byte { return nil },
		func(b []byte) []byte { b[len(b)-3] ^= 1; return b },
		func(b []byte) []byte { b[6] ^= 1; return b },
	} {
		in := shardMatrix(t, testkit.G(20, 3), ".npy", 7)
		ctx := before(t.Context(), "factoring", func() {
			path := testkit.Must(filepath.Glob(filepath.Join(in.WorkDir, "*", "blocks-1")))[0]
			ok(t, os.WriteFile(path, damage(testkit.Must(os.ReadFile(path))), 0o600))
		})
		_, err := FitSVD(ctx, in, tsvd.Config{})
		testkit.Fails(t, err, matrix.ErrData, "blocks-1")
	}
}

func TestAnUnreadableShardIsNamed(t *testing.T) {
	in := shardFiles(t, "a.txt", "one two\n")
	ok(t, os.Symlink("nowhere", beside(in, "b.txt")))
	_, err := FitTFIDF(t.Context(), in, tfidf.Config{})
	testkit.Fails(t, err, fs.ErrNotExist, beside(in, "b.txt"))
}

func TestBadShardsAreNamed(t *testing.T) {
	const good = "x,y\n1,2\n3,5\n"
	for _, c := range []struct {
		name, content, mention string
		cause                  error
	}{
		{"b.csv", "x,y\n1,2\n3,oops\n", "line 3", matrix.ErrData},
		{"b.csv", "x,y,z\n1,2,3\n", "3 columns", matrix.ErrShape},
		{"b.csv", "y,x\n1,2\n", "differently", matrix.ErrData},
		{"b.svm", "1 1:2 2:3\n", "--width", matrix.ErrConfig},
	} {
		in := shardFiles(t, "a.csv", good, c.name, c.content)
		_, err := FitSVD(t.Context(), in, tsvd.Config{})
		testkit.Fails(t, err, c.cause, beside(in, c.name), c.mention)
		if text := err.Error(); strings.Contains(text, "\n") || strings.Contains(text, "blocks-") {
			t.Errorf("the message is not about the shard alone: %s", text)
		}
	}
}

// fullDisk is a file system with no room for the rows.
type fullDisk struct{ filesystem.Interface }

func (d fullDisk) OpenWrite(ctx context.Context, name string) (io.WriteCloser, error) {
	if strings.Contains(name, "blocks-") {
		return d, nil
	}
	return d.Interface.OpenWrite(ctx, name)
}

func (d fullDisk) Remove(ctx context.Context, name string) error {
	return d.Interface.(filesystem.Remover).Remove(ctx, "memfs://"+strings.TrimPrefix(name, "memfs://"))
}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func init() {
	filesystem.Register("full", func(ctx context.Context) filesystem.Interface { return fullDisk{memfs.New(ctx)} })
}

func TestAFullDiskNamesTheFile(t *testing.T) {
	for _, rows := range []int{10, 20_000} { // below and above the write buffer
		in := shardMatrix(t, testkit.G(rows, 10), ".npy")
		in.WorkDir = "full://work"
		_, err := FitSVD(t.Context(), in, tsvd.Config{})
		if err == nil || !strings.HasPrefix(err.Error(), "distributed: full://work/") || !strings.HasSuffix(err.Error(), "blocks-0: "+syscall.ENOSPC.Error()) {
			t.Errorf("got %v", err)
		}
	}
}

func TestBadSettingsCostNoPass(t *testing.T) {
	ctx := work.WithProgress(t.Context(), func(p work.Progress) { t.Errorf("a pass began: %s", p.Stage) })
	in := shardFiles(t, "a.txt", "one two\n")
	for mention, config := range map[string]lsa.Config{
		"Solver":     {SVD: tsvd.Config{Solver: solver.Randomized}},
		"Components": {Components: -1},
		"IDs":        {IDs: []string{"a"}},
		"NoIDF":      {TFIDF: tfidf.Config{Hash: 8}},
	} {
		_, err := FitLSA(ctx, in, config)
		testkit.Fails(t, err, matrix.ErrConfig, mention)
	}
	_, err := FitTFIDF(ctx, Shards{Pattern: in.Pattern, Runner: "flink"}, tfidf.Config{})
	testkit.Fails(t, err, matrix.ErrConfig, "WorkDir")
	_, err = FitTFIDF(ctx, Shards{Pattern: beside(in, "*.csv")}, tfidf.Config{})
	testkit.Fails(t, err, matrix.ErrEmpty, "*.csv")
}
