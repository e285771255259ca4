package main

import (
	"runtime"
	"runtime/debug"

	"github.com/lowrank-go/lowrank/internal/memory"
)

const (
	// gcPercent keeps garbage to a fifth of the heap. The heap is mostly a few arrays
	// with no pointers in them, so frequent collections cost a large job almost nothing.
	gcPercent = 25
	// firstPercent puts off the first collection until the heap is 32 MiB.
	firstPercent = 800
	hugeHeap     = 24 << 20
)

// tuneHeap spares a small job the collections and page faults that would take half of
// its time. That costs some megabytes, so a job with a budget goes without.
func tuneHeap(budgeted bool) {
	if budgeted {
		debug.SetGCPercent(gcPercent)
		return
	}
	debug.SetGCPercent(firstPercent)
	memory.Make[byte](hugeHeap) // once it is freed, small arrays reuse its huge pages
	runtime.GC()
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, gcPercent)
}
