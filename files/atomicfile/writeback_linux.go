package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk work while the rest of the file is being written.
func startWriteback(file *os.File, offset, n int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, n, unix.SYNC_FILE_RANGE_WRITE) // a hint: Sync does what it leaves
}
