package memory

import "golang.org/x/sys/unix"

// Both are hints: if the kernel declines, the memory works as before.
func adviseHuge(b []byte)   { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
func adviseUnused(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
