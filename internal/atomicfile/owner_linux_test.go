package atomicfile_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// foreignFile returns a file of another user and group, in a folder that anyone may write.
func foreignFile(t *testing.T, uid, gid int, mode fs.FileMode) string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	must(t, put(path, "old"))
	if err := os.Chown(path, uid, gid); err != nil {
		t.Skip("giving a file away needs root")
	}
	must(t, errors.Join(os.Chmod(path, mode), os.Chmod(dir, 0o777), os.Chmod(filepath.Dir(dir), 0o755)))
	return path
}

// putAs saves on a thread that has the file permissions of the given user and group.
func putAs(uid, gid int, path string) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		done <- errors.Join(unix.Setfsgid(gid), unix.Setfsuid(uid), put(path, "new"))
	}()
	return <-done
}

func belongs(t *testing.T, path string, uid, gid uint32, mode fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Sys().(*syscall.Stat_t); got.Uid != uid || got.Gid != gid || info.Mode() != mode {
		t.Errorf("the file is %d:%d %v, want %d:%d %v", got.Uid, got.Gid, info.Mode(), uid, gid, mode)
	}
}

func TestOwnerAndGroupSurvive(t *testing.T) {
	path := foreignFile(t, 2001, 3001, 0o640)
	must(t, put(path, "new"))
	belongs(t, path, 2001, 3001, 0o640)
}

func TestAMemberOfTheGroupKeepsIt(t *testing.T) {
	path := foreignFile(t, 2001, 3001, 0o660)
	must(t, putAs(2002, 3001, path))
	belongs(t, path, 2002, 3001, 0o660)
}

func TestAGroupIsNeverLockedOut(t *testing.T) {
	path := foreignFile(t, 2001, 3001, 0o640)
	if err := putAs(2001, 3002, path); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want a refusal", err)
	}
	holds(t, filepath.Dir(path), "model=old")
	must(t, os.Chmod(path, 0o644))
	must(t, putAs(2001, 3002, path))
}

func TestTheAccessListSurvives(t *testing.T) {
	const name = "system.posix_acl_access"
	list := []byte{
		2, 0, 0, 0,
		0x01, 0, 6, 0, 255, 255, 255, 255, // the owner reads and writes
		0x02, 0, 4, 0, 0xd1, 7, 0, 0, // user 2001 reads
		0x04, 0, 0, 0, 255, 255, 255, 255, // the group
		0x10, 0, 4, 0, 255, 255, 255, 255, // the mask
		0x20, 0, 0, 0, 255, 255, 255, 255, // others
	}
	path, got := filepath.Join(t.TempDir(), "model"), make([]byte, len(list))
	must(t, put(path, "old"))
	if err := unix.Setxattr(path, name, list, 0); err != nil {
		t.Skip("the file system has no access lists")
	}
	must(t, put(path, "new"))
	if _, err := unix.Getxattr(path, name, got); err != nil || !bytes.Equal(got, list) {
		t.Errorf("the list is %v, %v", got, err)
	}
}
