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

// keepAccessRules copies the access control list and the SELinux label of the file at old, if it has them.
func keepAccessRules(file *os.File, old string) {
	const largestAttribute = 64 << 10
	value := make([]byte, largestAttribute)
	for _, name := range []string{"system.posix_acl_access", "security.selinux"} {
		if n, err := unix.Getxattr(old, name, value); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, value[:n], 0) // a policy may forbid relabelling
		}
	}
}
