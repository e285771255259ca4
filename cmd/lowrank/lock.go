package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lock waits until no other command is changing the model at path, and keeps them out
// until this one ends. The lock is on a file beside the model, since a save replaces that.
func (s *session) lock(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no model whose change could be lost
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	lock := flock.New(target+".lock", flock.SetPermissions(0o666))
	for told := false; ; {
		locked, err := lock.TryLock()
		if err == nil && !locked {
			if !told {
				s.notice("waiting for another command that is changing %s", path)
			}
			told = true
			_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
		}
		if err != nil {
			return fmt.Errorf("cannot lock %s: %w", path, err)
		}
		// The last holder removed its file, so a lock on that one keeps nobody out.
		held, err := lock.Stat()
		if current, _ := os.Stat(lock.Path()); err == nil && current != nil && os.SameFile(held, current) {
			s.cleanups = append(s.cleanups, func() error { return os.Remove(lock.Path()) }, lock.Unlock)
			return nil
		}
		if err := lock.Unlock(); err != nil {
			return err
		}
	}
}
