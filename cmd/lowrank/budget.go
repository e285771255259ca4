package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

const (
	mib = 1 << 20
	// Memory outside the Go heap: the program's code, and OpenBLAS's buffer for each thread.
	programBytes, threadBytes = 22 * mib, 3 * mib
	// leastRoom holds the blocks of rows that are being read, transformed and written.
	leastRoom = 20 * mib
)

// budget is the memory that the process may take: --memory, or else the machine's.
type budget struct {
	given    int64
	tempDir  string
	outside  int64 // of the Go heap
	setAside int64 // of the heap, for a loaded model
}

func (b *budget) declare(f option.Set, how string) {
	f.Size(&b.given, "memory", "stay under this much memory, such as 512MiB, "+how).For("Memory")
	f.String(&b.tempDir, "temp-dir", "`FOLDER` for what does not fit in memory (default the system's)").For("TempDir")
}

func (b *budget) start(ctx context.Context) error {
	b.outside = programBytes + threadBytes*int64(work.Threads(ctx))
	if b.given == 0 {
		return nil
	}
	return b.check(leastRoom, "any run", "")
}

func (b *budget) total() int64 {
	if b.given == 0 {
		return memory.Limit()
	}
	return min(b.given, memory.Limit())
}

// heapLimit returns the size at which the garbage collector works without pause.
func (b *budget) heapLimit() int64 {
	return min(debug.SetMemoryLimit(-1), max(b.total()-b.outside, leastRoom))
}

// room returns the bytes for live data, which leaves a tenth of the heap for garbage.
func (b *budget) room() int64 { return max((b.total()-b.outside)/10*9-b.setAside, 1) }

// setAsideHeap takes what is in memory now out of the room.
func (b *budget) setAsideHeap() {
	if b.given != 0 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.setAside = int64(stats.HeapAlloc)
}

// forInput returns the bytes of a matrix that are held in memory and not streamed.
func (b *budget) forInput() int64 { return b.room() / 4 }

func (b *budget) forText() tfidf.Budget { return tfidf.Budget{Memory: b.room(), TempDir: b.tempDir} }

// check refuses a job whose live data takes need bytes, unless they fit.
func (b *budget) check(need int64, what, remedy string) error {
	if need <= b.room() {
		return nil
	}
	return errors.New(strings.TrimSuffix(b.shortfall(need, what)+"; "+remedy, "; "))
}

// shortfall words a need as the --memory that would meet it.
func (b *budget) shortfall(need int64, what string) string {
	enough := fmt.Sprintf("%dMiB", ((need+b.setAside)/9*10+b.outside)/mib+2)
	if b.given == b.total() {
		return fmt.Sprintf("%s needs --memory %s or more, not %s", what, enough, memory.Format(float64(b.given)))
	}
	return fmt.Sprintf("%s needs %s of memory, and there is %s", what, enough, memory.Format(float64(b.total())))
}

// textShortfall is shortfall for a streamed corpus, whose buffers grow with its budget.
func (b *budget) textShortfall(e *tfidf.BudgetError) string {
	fixed, need := e.Need-b.forText().Buffers(), e.Need
	for need < fixed+(tfidf.Budget{Memory: need}).Buffers() {
		need += mib
	}
	return b.shortfall(need, e.What)
}

// denseBytes returns the size of a dense matrix, or for an absurd shape one that no budget holds.
func denseBytes[T matrix.Float](rows, cols int) int64 {
	return int64(min(float64(rows)*float64(cols)*float64(unsafe.Sizeof(T(0))), 1<<56))
}

// heldBytes returns the memory that x takes, which for a stream is none.
func heldBytes[T matrix.Float](x matrix.Source[T]) int64 {
	switch x := x.(type) {
	case *matrix.Dense[T]:
		return denseBytes[T](x.Dims())
	case *sparse.CSR[T]:
		return denseBytes[T](x.NNZ(), 1) + 4*int64(x.NNZ()) + 8*int64(x.Rows())
	}
	return 0
}

// namesBytes returns the memory that the rows' ids and labels take, with a code for each label.
func namesBytes(names files.Names) int64 {
	size := 16*len(names.IDs) + 32*len(names.Labels)
	for _, id := range names.IDs {
		size += len(id)
	}
	return int64(size)
}
