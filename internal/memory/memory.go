// Package memory allocates large arrays and tells how much room there is.
package memory

import (
	"fmt"
	"sync"
	"unsafe"
)

// hugeFrom is the size from which huge pages repay the system call.
const hugeFrom = 4 << 20

// Make returns a zeroed slice, on huge pages when it is large: they take fewer
// faults to fill and fewer TLB misses to read at random.
func Make[E any](n int) []E {
	s := make([]E, n)
	var element E
	if size := n * int(unsafe.Sizeof(element)); size >= hugeFrom {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// Limit returns the bytes of memory of the machine or, if less, of the container.
var Limit = sync.OnceValue(systemLimit)

// Format writes a number of bytes for people, such as "1.5 GiB".
func Format(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for len(units) > 1 && bytes >= 1024 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}
