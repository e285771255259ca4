//go:build unix

package archive

import (
	"os"

	"golang.org/x/sys/unix"
)

const canMap = true

func mapFile(file *os.File, offset int64, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), offset, size, unix.PROT_READ, unix.MAP_SHARED)
}

func unmap(pages []byte) { _ = unix.Munmap(pages) } // fails only for what Mmap did not return
