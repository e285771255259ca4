package backend

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// callSizes are the multiply-adds that divide the calls into a library into classes: about
// 0.2 ms, 7 ms and 0.2 s.
var callSizes = [...]int{1 << 22, 1 << 27, 1 << 32}

// guard bounds the number of calls that run at once. Each class of calls leaves some
// places to the smaller classes, so a call never has to wait for a larger one to end.
// Entry i counts the calls of class i and above.
type guard [len(callSizes) + 1]*semaphore.Weighted

// newGuard gives the largest calls a place for each core, if the limit allows.
func newGuard(limit, cores int) (g guard) {
	const reserved = 3
	places := min(limit, cores+len(g)*reserved)
	for class := range g {
		g[class] = semaphore.NewWeighted(int64(max(1, places-class*reserved)))
	}
	return g
}

// enter waits for a place until the context ends. It returns the class to leave with.
func (g *guard) enter(ctx context.Context, work int) (class int, err error) {
	for class < len(callSizes) && work > callSizes[class] {
		class++
	}
	for i := class; i >= 0; i-- {
		if err := g[i].Acquire(ctx, 1); err != nil {
			g.release(i+1, class)
			return 0, err
		}
	}
	return class, nil
}

func (g *guard) leave(class int) { g.release(0, class) }

func (g *guard) release(first, last int) {
	for _, places := range g[first : last+1] {
		places.Release(1)
	}
}
