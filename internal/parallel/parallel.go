// Package parallel is the one owner of the threads.
//
// A loop runs on its caller's goroutine and borrows helpers from a process-wide
// budget, so nested loops and concurrent fits never multiply their threads.
// How many helpers a loop gets varies from run to run. To keep results
// bit-for-bit repeatable, split work by [Workers] and sum partial results by
// task; use the worker index for scratch space only.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// taskCost is the number of simple operations that repays waking a goroutine.
const taskCost = 1 << 17

var processHelpers = semaphore.NewWeighted(int64(runtime.NumCPU() - 1))

type limitKey struct{}

type limit struct {
	threads int
	helpers *semaphore.Weighted
}

// WithLimit caps the loops under the returned context at n threads together.
func WithLimit(ctx context.Context, n int) context.Context {
	if n < 1 {
		return ctx
	}
	return context.WithValue(ctx, limitKey{}, &limit{n, semaphore.NewWeighted(int64(n - 1))})
}

type splitKey struct{}

// WithSplit cuts the work under the returned context for n workers whatever the thread
// limit, which still holds. Its results then have the same bits under any limit.
func WithSplit(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, splitKey{}, n)
}

// Scheduler runs a loop's tasks in place of so many goroutines.
type Scheduler func(workers, tasks int, run func(worker, task int) error) error

type schedulerKey struct{}

// WithScheduler is [WithSplit] with every loop of several tasks run by s. It lets a
// benchmark model more cores than it has.
func WithScheduler(ctx context.Context, n int, s Scheduler) context.Context {
	return context.WithValue(WithSplit(ctx, n), schedulerKey{}, s)
}

// Workers returns the most goroutines that a loop under ctx runs on.
func Workers(ctx context.Context) int {
	if n, ok := ctx.Value(splitKey{}).(int); ok {
		return n
	}
	return Threads(ctx)
}

// Threads returns the thread limit.
func Threads(ctx context.Context) int {
	n := runtime.GOMAXPROCS(0)
	if l, ok := ctx.Value(limitKey{}).(*limit); ok {
		return min(n, l.threads)
	}
	return n
}

// borrow takes one helper from the context's budget and the process's.
func borrow(ctx context.Context) (release func(), ok bool) {
	if !processHelpers.TryAcquire(1) {
		return nil, false
	}
	l, limited := ctx.Value(limitKey{}).(*limit)
	if limited && !l.helpers.TryAcquire(1) {
		processHelpers.Release(1)
		return nil, false
	}
	return func() {
		processHelpers.Release(1)
		if limited {
			l.helpers.Release(1)
		}
	}, true
}

// For calls run for tasks 0 to tasks-1, started in order, with worker below
// Workers(ctx). It checks ctx before each task, and returns once all have
// stopped, with the error of the lowest task that failed.
func For(ctx context.Context, tasks int, run func(worker, task int) error) error {
	if tasks > 1 {
		if workers := min(tasks, Workers(ctx)); workers > 1 {
			return spread(ctx, workers, tasks, run)
		}
	}
	for task := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := run(0, task); err != nil {
			return err
		}
	}
	return nil
}

func spread(ctx context.Context, workers, tasks int, run func(worker, task int) error) error {
	if s, ok := ctx.Value(schedulerKey{}).(Scheduler); ok {
		return s(workers, tasks, run)
	}
	type failure struct {
		task int
		err  error
	}
	failures := make([]failure, workers)
	var next atomic.Int64
	drain := func(worker int) {
		for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
			err := ctx.Err()
			if err == nil {
				err = run(worker, task)
			}
			if err != nil {
				failures[worker] = failure{task, err}
				next.Store(int64(tasks))
				return
			}
		}
	}
	var helpers errgroup.Group
	for worker := 1; worker < workers; worker++ {
		release, ok := borrow(ctx)
		if !ok {
			break
		}
		helpers.Go(func() error {
			defer release()
			drain(worker)
			return nil
		})
	}
	// The scheduler holds the newest goroutine back for this thread, and others sleep
	// before they take it. An empty one takes that place, so the last helper starts at once.
	go func() {}()
	drain(0)
	first := failure{task: tasks, err: helpers.Wait()}
	for _, f := range failures {
		if f.err != nil && f.task < first.task {
			first = f
		}
	}
	return first.err
}

// Do runs steps that do not depend on each other, as [For] runs tasks.
func Do(ctx context.Context, steps ...func() error) error {
	return For(ctx, len(steps), func(_, step int) error { return steps[step]() })
}

// Ranges cuts [0, n) into pieces of grain items and runs them as [For] does.
func Ranges(ctx context.Context, n, grain int, run func(worker, lo, hi int) error) error {
	grain = max(grain, 1)
	return For(ctx, (n+grain-1)/grain, func(worker, task int) error {
		return run(worker, task*grain, min(n, (task+1)*grain))
	})
}

// Each is [Ranges] for work that cannot fail and needs no scratch space.
// itemCost is the rough number of operations for one item.
func Each(ctx context.Context, n, itemCost int, run func(lo, hi int)) error {
	return Ranges(ctx, n, Grain(itemCost), func(_, lo, hi int) error {
		run(lo, hi)
		return nil
	})
}

// Grain returns how many items of itemCost operations make a worthwhile task.
func Grain(itemCost int) int { return max(1, taskCost/max(1, itemCost)) }

// Parts returns into how many parts, at most one a worker, to cut n items when
// each part keeps a partial result of its own.
func Parts(ctx context.Context, n, itemCost int) int {
	return max(1, min(Workers(ctx), n/Grain(itemCost)))
}

// Part returns the bounds of one of parts near-equal pieces of [0, n).
func Part(n, parts, part int) (lo, hi int) { return n * part / parts, n * (part + 1) / parts }
