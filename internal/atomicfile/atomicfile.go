// Package atomicfile writes files that appear whole or not at all.
//
// Data goes to a hidden file beside the target, which is synced and renamed over
// it. A failure, a full disk or a kill at any moment leaves the old file as it
// was. The new file keeps the old one's owner, group and permissions, and a symbolic
// link keeps pointing at it. Devices, pipes and paths such as /dev/stdout cannot be
// replaced, so they are written directly.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// syncBytes is how much a file grows before the disk starts on it.
const syncBytes = 8 << 20

// Write replaces the file at path with what write produces, unless that fails.
func Write(path string, write func(w io.Writer) error) error {
	var batch Batch
	defer batch.Discard()
	file, err := batch.Create(path)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return err
	}
	return batch.Commit()
}

// Batch stages several files and publishes them only once all are on disk.
// The zero value is an empty batch. Defer Discard as soon as it is declared.
type Batch struct{ files []*File }

// File is one staged output. It is not buffered, and its errors name the target.
type File struct {
	path   string // as the caller gave it
	target string // what to replace; empty when file is the target itself
	file   *os.File
	err    error // the first failed write, which bars the commit

	unsynced int        // bytes written since the last sync began
	syncing  chan error // the outcome of a sync that runs beside the writes, or nil
}

// Create stages a file that will replace path. Calling it before long work
// reports an unusable path early.
func (b *Batch) Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(b.files); err != nil {
		return nil, f.named(err)
	}
	b.files = append(b.files, f)
	return f, nil
}

func (f *File) open(others []*File) error {
	old, err := os.Stat(f.path)
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || f.path == "") {
		return err
	}
	target, isDescriptor, err := follow(f.path)
	if err != nil {
		return err
	}
	if isDescriptor || old != nil && !old.Mode().IsRegular() {
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	for _, other := range others {
		if other.target == target {
			return errors.New("it is named as more than one output")
		}
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		// A rename would replace even a file that is protected from writing.
		probe, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_ = probe.Close() // nothing was written
		mode = 0o600      // until it has the old file's owner
	}
	f.target = target
	f.file, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".lowrank-"+rand.Text()[:12]+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil || old == nil {
		return err
	}
	if err := keepOwner(f.file, old); err != nil {
		_, _ = f.file.Close(), os.Remove(f.file.Name()) // it is empty
		return err
	}
	keepAccessRules(f.file, target)
	_ = f.file.Chmod(old.Mode().Perm()) // not every file system has modes
	return nil
}

// follow returns the absolute path that path's symbolic links lead to, which
// need not exist, and whether they pass through the table of open descriptors.
// The caller's os.Stat has ruled out a loop of links.
func follow(path string) (target string, isDescriptor bool, err error) {
	for {
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		if dir, err = filepath.Abs(dir); err != nil {
			return "", false, err
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return "", true, nil
		}
		target = filepath.Join(dir, name)
		if info, _ := os.Lstat(target); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return target, false, nil
		}
		if path, err = os.Readlink(target); err != nil {
			return "", false, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
}

// Reserve tells the file system, if w is a file, that size bytes or more will follow.
// It then places them in one step and not page by page.
func Reserve(w io.Writer, size int64) {
	if staged, ok := w.(*File); ok {
		w = staged.file
	}
	if file, ok := w.(*os.File); ok && size >= syncBytes {
		reserve(file, size)
	}
}

// Name returns the path that was given to [Batch.Create].
func (f *File) Name() string { return f.path }

// Write implements [io.Writer].
func (f *File) Write(p []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	n, err := f.file.Write(p)
	if f.unsynced += n; err == nil && f.unsynced >= syncBytes && f.target != "" {
		err = f.syncAhead()
	}
	f.err = f.named(err)
	return n, f.err
}

// syncAhead starts a sync unless one is running, so that the disk works while
// the rest of the file is written and Commit has little to wait for.
func (f *File) syncAhead() error {
	if f.syncing != nil && len(f.syncing) == 0 {
		return nil
	}
	if err := f.awaitSync(); err != nil {
		return err
	}
	done := make(chan error, 1)
	f.syncing, f.unsynced = done, 0
	go func() { done <- f.file.Sync() }()
	return nil
}

// awaitSync returns the outcome of syncAhead. The system reports a failure only once.
func (f *File) awaitSync() (err error) {
	if f.syncing != nil {
		err, f.syncing = <-f.syncing, nil
	}
	return err
}

// named puts the target's name in err, in place of the temporary file's.
func (f *File) named(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "write", Path: f.path, Err: err}
}

// Commit syncs every file and then renames each into place. It empties the batch.
func (b *Batch) Commit() error {
	defer b.Discard()
	for _, f := range b.files {
		if f.err == nil && f.target != "" {
			f.err = f.named(cmp.Or(f.awaitSync(), f.file.Sync()))
		}
		if f.err == nil {
			f.err = f.named(f.file.Close())
		}
		if f.err != nil {
			return f.err
		}
	}
	for _, f := range b.files {
		if f.target == "" {
			continue
		}
		if err := os.Rename(f.file.Name(), f.target); err != nil {
			return f.named(err)
		}
		if dir, err := os.Open(filepath.Dir(f.target)); err == nil {
			_, _ = dir.Sync(), dir.Close() // makes the rename durable, on systems that can sync a folder
		}
	}
	b.files = nil
	return nil
}

// Discard removes the staged files. After Commit it does nothing.
func (b *Batch) Discard() {
	for _, f := range b.files {
		_ = f.file.Close() // the data is being thrown away
		if f.target != "" {
			_ = os.Remove(f.file.Name())
		}
	}
	b.files = nil
}
