//go:build !linux

package memory

func adviseHuge([]byte)   {}
func adviseUnused([]byte) {}

// systemLimit stands in where the size of memory is not read: 256 GiB refuses
// only what is clearly a mistake.
func systemLimit() int64 { return 256 << 30 }
