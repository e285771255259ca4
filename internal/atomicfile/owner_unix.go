//go:build unix

package atomicfile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives file the owner and the group of old. Only root may give a file away,
// so others keep the group alone. It fails if they cannot, and the group has rights of its own.
func keepOwner(file *os.File, old fs.FileInfo) error {
	want, ok := old.Sys().(*syscall.Stat_t)
	if !ok || file.Chown(int(want.Uid), int(want.Gid)) == nil || file.Chown(-1, int(want.Gid)) == nil {
		return nil
	}
	now, err := file.Stat()
	if err != nil {
		return err
	}
	if got, ok := now.Sys().(*syscall.Stat_t); ok && got.Gid != want.Gid && old.Mode()>>3&7 != old.Mode()&7 {
		return groupError(want.Gid)
	}
	return nil
}

type groupError uint32

func (e groupError) Error() string {
	return fmt.Sprintf("replacing it would lock out its group %d, which you are not in; join the group or remove the file", uint32(e))
}

func (groupError) Is(target error) bool { return target == fs.ErrPermission }
