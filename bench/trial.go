package main

import (
	"context"
	"log"
	"math"
	"runtime/debug"
	"time"

	"github.com/lowrank-go/lowrank/matrix"
)

// Both sides time by one rule. A batch repeats the job for batchTime, and the
// best mean of a batch counts. There are maxBatches, but only two once enoughTime
// has passed, and only one of a job that takes longer than slowTime.
const (
	batchTime  = 50 * time.Millisecond
	enoughTime = 2 * time.Second
	slowTime   = 5 * time.Second
	maxBatches = 5
)

func timedEnough(batches int, last, total time.Duration) bool {
	return batches == maxBatches || last > slowTime || batches > 1 && total > enoughTime
}

// trial is our side of one row, in a process of its own.
type trial struct {
	row
	ctx     context.Context
	scratch string // an empty folder
	seconds float64
}

// timed records the best time of job and returns its result.
func timed[R any](t *trial, job func() (R, error)) R {
	t.seconds = math.Inf(1)
	began := time.Now()
	for batch := 1; ; batch++ {
		debug.FreeOSMemory() // so that each batch pays for its pages, as a first call does
		var result R
		var elapsed time.Duration
		calls, start := 0, time.Now()
		for elapsed < batchTime {
			for range 1 + calls/8 { // reading the clock costs as much as the fastest jobs
				result = must(job())
				calls++
			}
			elapsed = time.Since(start)
		}
		t.seconds = min(t.seconds, elapsed.Seconds()/float64(calls))
		if timedEnough(batch, elapsed, time.Since(began)) {
			return result
		}
	}
}

// must ends the trial's process on an error.
func must[V any](v V, err error) V {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// convert changes the element type of a slice, most often to make an answer of it.
func convert[U, V int | int32 | int64 | uint32 | matrix.Float](x []V) []U {
	converted := make([]U, len(x))
	for i, v := range x {
		converted[i] = U(v)
	}
	return converted
}

// firstRows returns the first n rows of x as an answer, like x[:n] in Python.
func firstRows[T matrix.Float](x matrix.Matrix[T], n int) []float64 {
	rows, cols := x.Dims()
	values := make([]T, min(n, rows)*cols)
	for i := range min(n, rows) {
		x.CopyRow(values[i*cols:(i+1)*cols], i)
	}
	return convert[float64](values)
}
