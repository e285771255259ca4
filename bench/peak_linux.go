package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// forgetPeak lowers this process's peak memory to what it now needs.
func forgetPeak() {
	debug.FreeOSMemory()
	must(0, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func peakMemory(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
