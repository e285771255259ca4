package backend

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSmallCallsPassLargeOnesAndWaitsEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 25
		g, running := newGuard(limit, 64), 0
		for _, work := range []int{1 << 40, 1 << 30, 1 << 25, 1} {
			before := running
			for ; ; running++ { // the calls never end
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				_, err := g.enter(ctx, work)
				if cancel(); errors.Is(err, context.DeadlineExceeded) {
					break
				}
			}
			if running == before {
				t.Errorf("a call of size %d waited for larger ones", work)
			}
		}
		if running != limit {
			t.Errorf("%d calls run at once, want %d", running, limit)
		}
	})
}
