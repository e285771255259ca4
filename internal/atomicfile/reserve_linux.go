package atomicfile

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

func reserve(file *os.File, size int64) {
	if at, err := file.Seek(0, io.SeekCurrent); err == nil {
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, at, size) // a full disk fails the write instead
	}
}
