//go:build unix

package atomicfile_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lowrank-go/lowrank/internal/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(path, text string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// holds fails unless the folder's names and contents are as described.
func holds(t *testing.T, dir, want string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		got = append(got, entry.Name()+"="+string(content))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder holds %q, want %s", got, want)
	}
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.Symlink("target", link))
	must(t, put(link, "old"))
	must(t, os.Chmod(target, 0o662))
	must(t, put(link, "new"))
	holds(t, dir, "link=new target=new")
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o662 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFullDiskInOneOutputKeepsAllTheOldOnes(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(t, put(a, "old"))
	var batch atomicfile.Batch
	first, err := batch.Create(a)
	must(t, err)
	second, err := batch.Create(b)
	must(t, err)
	_, err = io.WriteString(first, "new")
	must(t, err)

	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	_, _ = second.Write(make([]byte, 1<<20+1)) // a caller that ignores the error must still not commit
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if err := batch.Commit(); !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), b) {
		t.Errorf("got %v", err)
	}
	holds(t, dir, "a=old")
}

func TestDescriptorIsAppendedToNotReplaced(t *testing.T) {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	_, err = log.WriteString("first,")
	must(t, err)
	must(t, put(fmt.Sprint("/dev/fd/", log.Fd()), "second"))
	must(t, log.Close())
	holds(t, dir, "log=first,second")
}

func TestUnusablePathsFailAtOnce(t *testing.T) {
	dir := t.TempDir()
	var batch atomicfile.Batch
	_, err := batch.Create(filepath.Join(dir, "a"))
	must(t, err)
	for _, path := range []string{dir + "/./a", dir, dir + "/absent/a", dir + "/absent/", ""} {
		if _, err := batch.Create(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v", path, err)
		}
	}
	batch.Discard()
	holds(t, dir, "")
}
