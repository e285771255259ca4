package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsStayWithinTheLimit(t *testing.T) {
	for _, limit := range []int{1, 2} {
		ctx := WithLimit(t.Context(), limit)
		var running, ran atomic.Int64
		err := For(ctx, 20, func(int, int) error {
			return For(ctx, 20, func(int, int) error {
				defer running.Add(-1)
				if now := running.Add(1); now > int64(limit) {
					return fmt.Errorf("%d tasks at once under a limit of %d", now, limit)
				}
				runtime.Gosched()
				ran.Add(1)
				return nil
			})
		})
		if err != nil || ran.Load() != 400 {
			t.Errorf("ran %d of 400 tasks: %v", ran.Load(), err)
		}
	}
}

func TestWorkersFollowGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := Workers(WithLimit(t.Context(), 8)); got != 1 {
		t.Errorf("%d workers with GOMAXPROCS at 1", got)
	}
}

func TestTheLowestFailureWins(t *testing.T) {
	for range 100 {
		err := For(t.Context(), 50, func(_, task int) error {
			if runtime.Gosched(); task >= 7 {
				return fmt.Errorf("task %d", task)
			}
			return nil
		})
		if fmt.Sprint(err) != "task 7" {
			t.Fatalf("got %v", err)
		}
	}
}

func TestCancellingStopsBetweenTasks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var ran atomic.Int64
	err := For(ctx, 1000, func(int, int) error {
		cancel()
		ran.Add(1)
		return nil
	})
	if !errors.Is(err, context.Canceled) || ran.Load() > int64(Workers(ctx)) {
		t.Errorf("%d tasks ran, and the error is %v", ran.Load(), err)
	}
}
