package distributed

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.DoFn4x1[context.Context, string, func(*[]byte) bool, func([]byte), error](&awaitFn{})
	register.DoFn3x1[context.Context, []byte, func(string, []byte), error](&taskFn{})
	register.Emitter1[[]byte]()
	register.Emitter2[string, []byte]()
	register.Iter1[[]byte]()
}

// pipelineOf returns a chain of rounds. Each waits for the driver's order, spreads its tasks
// over the workers, and gathers a token from each. A round that emits nothing ends the chain.
func pipelineOf(box mailbox, rounds int, patience time.Duration) *beam.Pipeline {
	pipeline, scope := beam.NewPipelineWithRoot()
	tasks := beam.Impulse(scope) // an empty task
	for round := 0; ; round++ {
		tokens := beam.GroupByKey(scope, beam.ParDo(scope, &taskFn{box, round - 1}, tasks))
		if round > rounds {
			// Nothing gets this far. But Prism polls a stage whose output nobody takes in a busy loop.
			return pipeline
		}
		tasks = beam.Reshuffle(scope, beam.ParDo(scope, &awaitFn{box, round, patience}, tokens))
	}
}

// awaitFn tells the driver that a round is reached, and emits its tasks once they come.
type awaitFn struct {
	Box      mailbox
	Round    int
	Patience time.Duration // after which the driver may be dead
}

func (f *awaitFn) ProcessElement(ctx context.Context, _ string, _ func(*[]byte) bool, emit func([]byte)) error {
	began := time.Now()
	return poll(ctx, func() (bool, error) {
		marks, err := f.Box.marks(ctx)
		switch {
		case err != nil || !slices.Contains(marks, openMark):
			return true, err
		case !slices.Contains(marks, reachedMark(f.Round)):
			err := writeBytes(ctx, f.Box.file(reachedMark(f.Round)), nil)
			return err != nil, err
		case slices.Contains(marks, reachedMark(f.Round+1)): // the runner has restarted the job from its beginning
			emit([]byte{})
			return true, nil
		case slices.Contains(marks, orderMark(f.Round)):
			tasks, err := readValue[[][]byte](ctx, f.Box.file(orderMark(f.Round)))
			for _, task := range tasks {
				emit(task)
			}
			return true, err
		case time.Since(began) > f.Patience:
			return true, writeBytes(ctx, f.Box.file(idleMark), nil)
		}
		return false, nil
	})
}

// taskFn does one task, unless the job is stopped before or during it.
type taskFn struct {
	Box   mailbox
	Round int
}

func (f *taskFn) ProcessElement(ctx context.Context, element []byte, emit func(string, []byte)) error {
	defer emit("done", []byte{})
	if len(element) == 0 {
		return nil
	}
	t, err := decode[task](element)
	if err != nil || f.stopped(ctx) {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		_ = poll(running, func() (bool, error) { return f.stopped(running), nil }) // it ends with the task
	}()
	if err = t.do(running); err == nil || running.Err() != nil {
		return ctx.Err()
	}
	// Some runners return only that the job failed, so the cause goes to the driver in a file.
	if writeFailure(ctx, f.Box.file(failedMark(f.Round)+rand.Text()), err) != nil {
		return err
	}
	return nil
}

func (f *taskFn) stopped(ctx context.Context) bool {
	marks, err := f.Box.marks(ctx)
	return err == nil && !slices.Contains(marks, openMark)
}
