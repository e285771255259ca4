package backend

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// blocked is a factorisation that goes through the rows or the columns of a matrix in panels.
type blocked struct {
	n, factored, width int // rows or columns: in all, those that are in panels, and in one panel
	work               int // multiply-adds in all
	// factor factors the panel lo to hi-1, once all earlier panels have updated it.
	factor func(lo, hi int) error
	// update applies that panel to the strip from to to-1, once all earlier panels have.
	update func(lo, hi, from, to int) error
}

// run does all steps in one parallel loop, in which a task waits only for those whose results it reads.
// Each panel is factored as early as it can be, while the other workers still apply the one before it.
// So workers seldom sleep, and waking one takes as long as a small product.
func (b blocked) run(ctx context.Context) error {
	type task struct {
		lo, from, to int
		needs        []*task
		done         chan struct{}
		err          error
	}
	if b.work < 8*smallProduct {
		ctx = parallel.WithSplit(ctx, 1)
	}
	tasks := []*task{{lo: -1, to: min(b.width, b.n), done: make(chan struct{})}}
	latest := make([]*task, (b.n+b.width-1)/b.width) // for each block of width, the last task that writes it
	latest[0] = tasks[0]
	for lo := 0; lo < b.factored; lo += b.width {
		strip := max(1, min(stripWidth/b.width, (b.n-lo)/b.width/(2*parallel.Workers(ctx)))) * b.width
		for from, size := lo+b.width, b.width; from < b.n; from, size = from+size, strip {
			t := &task{lo: lo, from: from, to: min(b.n, from+size), needs: []*task{latest[lo/b.width]}, done: make(chan struct{})}
			for block := from / b.width; block*b.width < t.to; block++ {
				if latest[block] != nil {
					t.needs = append(t.needs, latest[block])
				}
				latest[block] = t
			}
			tasks = append(tasks, t)
		}
	}
	perform := func(t *task) error {
		for _, needed := range t.needs {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-needed.done:
				if needed.err != nil {
					return needed.err
				}
			}
		}
		if t.lo >= 0 {
			err := b.update(t.lo, min(b.factored, t.lo+b.width), t.from, t.to)
			if err != nil || t.from > t.lo+b.width || t.from >= b.factored {
				return err
			}
		}
		hi := min(b.factored, t.to)
		if err := b.factor(t.from, hi); err != nil || hi == t.to {
			return err
		}
		return b.update(t.from, hi, hi, t.to) // the last panel is narrower than its block
	}
	return parallel.For(ctx, len(tasks), func(_, i int) error {
		defer close(tasks[i].done)
		tasks[i].err = perform(tasks[i])
		return tasks[i].err
	})
}
