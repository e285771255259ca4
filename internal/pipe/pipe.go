// Package pipe overlaps reading or writing with computing, and keeps the order.
package pipe

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Ordered passes items through three stages until take reports that none is left.
// take and commit see one item at a time, in the same order; process runs on
// several at once. Each thread reuses one S. The error is the earliest item's.
func Ordered[S any](ctx context.Context, take func(*S) (bool, error), process, commit func(*S) error) error {
	var (
		mu       sync.Mutex
		finished bool
		last     = make(chan error, 1) // the outcome of all items taken so far
	)
	last <- nil
	next := func(item *S) (before, after chan error, err error) {
		mu.Lock()
		defer mu.Unlock()
		if finished {
			return nil, nil, nil
		}
		more := false
		if err = ctx.Err(); err == nil {
			more, err = take(item)
		}
		if finished = !more || err != nil; !more && err == nil {
			return nil, nil, nil
		}
		before, last = last, make(chan error, 1)
		return before, last, err
	}
	return parallel.For(ctx, parallel.Workers(ctx), func(_, _ int) error {
		var item S
		for {
			before, after, err := next(&item)
			if after == nil {
				return nil
			}
			if err == nil {
				err = process(&item)
			}
			if earlier := <-before; earlier != nil {
				err = earlier
			} else if err == nil {
				err = commit(&item)
			}
			if after <- err; err != nil {
				return err
			}
		}
	})
}

// Ahead visits items 0 to n-1 on the caller's goroutine while another reads the
// next one. They alternate between two values of S, so that buffers are reused.
func Ahead[S any](ctx context.Context, n int, read, visit func(i int, item *S) error) error {
	var (
		items   [2]S
		reading errgroup.Group
	)
	defer func() { _ = reading.Wait() }() // after a failed visit, the next item is of no interest
	start := func(i int) {
		if i < n {
			reading.Go(func() error { return read(i, &items[i%2]) })
		}
	}
	start(0)
	for i := range n {
		if err := reading.Wait(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		start(i + 1)
		if err := visit(i, &items[i%2]); err != nil {
			return err
		}
	}
	return nil
}
