// Package memory allocates large arrays and tells how much room there is.
package memory

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	system "github.com/pbnjay/memory"
)

const hugeFrom = 4 << 20 // the size from which huge pages repay the system call

type number interface {
	~float32 | ~float64 | ~uint32 | ~int32 | ~int64 | ~byte
}

// Make returns a zeroed slice, on huge pages when it is large: they take fewer
// faults to fill and fewer TLB misses to read at random.
func Make[E any](n int) []E {
	s := make([]E, n)
	if pages := largePages(s); pages != nil {
		adviseHuge(pages)
	}
	return s
}

// Release hands the pages of a large slice of numbers back to the system without
// waiting for the garbage collector. Its contents are undefined afterwards.
func Release[E number](s []E) {
	if pages := largePages(s); pages != nil {
		adviseUnused(pages)
	}
}

// largePages returns the whole pages inside s, or nil if it is small.
func largePages[E any](s []E) []byte {
	var element E
	size := len(s) * int(unsafe.Sizeof(element))
	if size < hugeFrom {
		return nil
	}
	start, page := unsafe.Pointer(&s[0]), os.Getpagesize()
	skip := int(-uintptr(start)) & (page - 1)
	return unsafe.Slice((*byte)(start), size)[skip : skip+(size-skip)&^(page-1)]
}

// Limit returns the bytes of memory of the machine or, if less, of the container.
var Limit = sync.OnceValue(func() int64 {
	container, _ := memlimit.FromCgroup() // 0 where there is no limit, or no control group
	return tightest(system.TotalMemory(), container)
})

// tightest returns the least of some limits, among which 0 is unknown.
func tightest(limits ...uint64) int64 {
	least := uint64(math.MaxInt64)
	for _, limit := range limits {
		least = min(least, cmp.Or(limit, least))
	}
	return int64(least)
}

// Format writes a number of bytes for people, such as "1.5 GiB".
func Format(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for len(units) > 1 && bytes >= 1024 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}
