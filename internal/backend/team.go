package backend

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// team shares the steps of a reduction, each one pass over the trailing matrix, among the workers.
//
// A step lasts tens of microseconds, as long as waking a thread does, and a part is fast only on the core
// whose cache holds its rows. So the workers stay for all steps, poll for the next, and take their own part
// first. None waits for one that has not arrived: whoever is free takes the parts that are left.
type team struct {
	size    int
	current atomic.Pointer[teamStep]
	helpers atomic.Int64
	ended   atomic.Bool
}

type teamStep struct {
	run   func(part int)
	taken []atomic.Bool
	left  atomic.Int64
}

// rowsEach is how many rows repay a part of a step.
const rowsEach = 128

// withTeam runs lead with a team for a matrix of so many rows.
func withTeam(ctx context.Context, rows int, lead func(*team) error) error {
	t := &team{size: max(1, min(parallel.Workers(ctx), rows/rowsEach))}
	var started atomic.Bool
	return parallel.For(ctx, t.size, func(_, _ int) error {
		if started.Swap(true) {
			t.assist()
			return nil
		}
		defer t.ended.Store(true)
		return lead(t)
	})
}

// parts returns into how many parts to cut a step over so many rows.
func (t *team) parts(rows int) int { return max(1, min(t.size, rows/rowsEach)) }

// step calls run for each part, and returns once all are done.
func (t *team) step(parts int, run func(part int)) {
	if parts == 1 {
		run(0)
		return
	}
	s := &teamStep{run: run, taken: make([]atomic.Bool, parts)}
	s.left.Store(int64(parts))
	t.current.Store(s)
	s.work(0)
	poll(func() bool { return s.left.Load() == 0 })
}

func (t *team) assist() {
	own := int(t.helpers.Add(1))
	var done *teamStep
	for {
		poll(func() bool { return t.current.Load() != done || t.ended.Load() })
		if t.ended.Load() {
			return
		}
		done = t.current.Load()
		done.work(own)
	}
}

func (s *teamStep) work(own int) {
	for i := range s.taken {
		if part := (own + i) % len(s.taken); !s.taken[part].Swap(true) {
			s.run(part)
			s.left.Add(-1)
		}
	}
}

// poll waits for a condition that should hold within microseconds. If it
// does not, poll gives way to other goroutines, and then to other processes.
func poll(holds func() bool) {
	const spins, yields = 20_000, 200
	for tries := 0; !holds(); tries++ {
		if tries > spins+yields {
			time.Sleep(50 * time.Microsecond)
		} else if tries > spins {
			runtime.Gosched()
		}
	}
}
