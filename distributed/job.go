package distributed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/lowrank-go/lowrank/work"
)

// errJob marks a failure of the runner, as against one of the data or the settings.
var errJob = errors.New("the job")

const (
	// attempts is how many jobs may fail in one round, as they do when a worker is lost.
	attempts = 3
	// windDown is how long a job that was told to stop may take to end.
	windDown = 30 * time.Second
)

// job is the driver's side of a running Beam job.
type job struct {
	box     mailbox
	rounds  int // that it can take
	next    int // the round that it waits for
	started bool
	abandon context.CancelFunc
	ended   chan struct{}
	err     error // the runner's, once ended is closed
}

func startJob(ctx context.Context, runner string, box mailbox, rounds int, patience time.Duration) (*job, error) {
	if err := writeBytes(ctx, box.file(openMark), nil); err != nil {
		return nil, err
	}
	j := &job{box: box, rounds: rounds, ended: make(chan struct{})}
	// Ending Beam's context only stops the waiting, and leaves the job running. Workers inside
	// this process inherit it, and should not report as if they were the driver.
	ctx, j.abandon = context.WithCancel(work.WithProgress(context.WithoutCancel(ctx), nil))
	go func() {
		defer close(j.ended)
		_, j.err = beam.Run(ctx, runner, pipelineOf(box, rounds, patience))
	}()
	return j, nil
}

// errIdle says that a job gave up waiting for its next round, which is no fault.
var errIdle = errors.New("the job was idle for too long")

// run has the workers do tasks, as the job's next round.
func (j *job) run(ctx context.Context, tasks [][]byte) error {
	order, err := encode(tasks)
	if err == nil {
		err = writeBytes(ctx, j.box.file(orderMark(j.next)), order)
	}
	if j.next++; err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		ended := j.hasEnded() // before the marks are read, so that they are its last
		marks, err := j.box.marks(ctx)
		j.started = j.started || slices.Contains(marks, reachedMark(0))
		failed := slices.IndexFunc(marks, func(mark string) bool { return strings.HasPrefix(mark, failedMark(j.next-1)) })
		switch {
		case err != nil:
			return true, err
		case failed >= 0:
			return true, readFailure(ctx, j.box.file(marks[failed]))
		case slices.Contains(marks, reachedMark(j.next)):
			return true, nil
		case !slices.Contains(marks, openMark):
			return true, errTakenOver
		case !ended:
			return false, nil
		case j.err != nil:
			return true, fmt.Errorf("%w failed: %w", errJob, j.err)
		case slices.Contains(marks, idleMark):
			return true, errIdle
		}
		return true, fmt.Errorf("%w was cancelled on the runner", errJob) // which Beam reports as success
	})
}

var errTakenOver = fmt.Errorf("%w was stopped by another driver of the same fit in the same work folder", errJob)

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// stop ends the job and whatever its workers are doing. One that has yet to start ends when it does.
func (j *job) stop(ctx context.Context) {
	defer j.abandon()
	remove(ctx, j.box.file(openMark))
	if j.started {
		select {
		case <-j.ended:
		case <-time.After(windDown):
		}
	}
}

// round has the workers do the tasks whose results are not yet in folder, on the running job or a new one.
func (s *session) round(ctx context.Context, folder string, tasks []task) error {
	for failures := 0; ; {
		written, err := entries(ctx, folder)
		var left [][]byte
		for i := 0; i < len(tasks) && err == nil; i++ {
			if _, done := slices.BinarySearch(written, strings.TrimPrefix(tasks[i].lastFile(), folder+"/")); !done {
				left = append(left, nil)
				left[len(left)-1], err = encode(tasks[i])
			}
		}
		if err != nil || len(left) == 0 {
			return err
		}
		if s.job == nil {
			rounds := s.limits.JobPasses * s.limits.roundsInPass(len(s.shards))
			if s.job, err = startJob(ctx, s.Runner, s.newMailbox(), rounds, s.limits.Patience); err != nil {
				return err
			}
		}
		j := s.job
		if err = j.run(ctx, left); err != nil || j.next == j.rounds {
			s.stopJob(ctx)
		}
		if errors.Is(err, errJob) && j.started && j.hasEnded() && j.err != nil && failures+1 < attempts {
			failures++
		} else if !errors.Is(err, errIdle) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

func (s *session) stopJob(ctx context.Context) {
	if s.job != nil {
		s.job.stop(ctx)
		s.job = nil
	}
}
