// Package work attaches a thread limit and a progress callback to a context.
//
// Every long call in this module takes a context, stops soon after it is
// cancelled, and obeys both settings, so no Config repeats them.
package work

import (
	"context"
	"sync"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// WithThreads limits each call made with the returned context to n threads.
// Without it, or with n < 1, the limit is GOMAXPROCS, which follows a
// container's CPU quota.
func WithThreads(ctx context.Context, n int) context.Context {
	return parallel.WithLimit(ctx, n)
}

// Threads returns the number of threads that a call made with ctx may use.
func Threads(ctx context.Context) int { return parallel.Threads(ctx) }

// Progress tells how far one stage of a call has come.
type Progress struct {
	Stage string // a few words for people, such as "counting terms"
	Done  int64
	Total int64 // 0 when it is not known in advance
}

type reporterKey struct{}

// WithProgress has calls made with the returned context report to fn.
// Reports never overlap, but may come from any goroutine. A nil fn silences them.
func WithProgress(ctx context.Context, fn func(Progress)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, reporterKey{}, func(p Progress) {
		if fn != nil {
			mu.Lock()
			defer mu.Unlock()
			fn(p)
		}
	})
}

// Report passes progress to the context's callback, if it has one.
func Report(ctx context.Context, stage string, done, total int) {
	if report, ok := ctx.Value(reporterKey{}).(func(Progress)); ok {
		report(Progress{Stage: stage, Done: int64(done), Total: int64(total)})
	}
}
