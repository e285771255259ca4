package distributed

import (
	"context"
	"fmt"
	"time"
)

// mailbox is the folder through which the driver and one job talk. A Beam pipeline has
// no loops and takes no input once it runs, but all runners can reach files.
type mailbox string

// The names of the files in a mailbox.
const (
	openMark = "open" // the job may go on for as long as this exists
	idleMark = "idle" // the job gave up waiting for the driver
)

// orderMark names the file that holds a round's tasks.
func orderMark(round int) string { return fmt.Sprint("order-", round) }

// reachedMark names the file that shows that all earlier rounds are done.
func reachedMark(round int) string { return fmt.Sprint("reached-", round) }

// failedMark starts the name of a file that holds the error of a task in that round. A task that the
// runner repeats late may find its inputs gone, which must not count against a later round.
func failedMark(round int) string { return fmt.Sprint("failed-", round, "-") }

func (b mailbox) file(mark string) string { return string(b) + "/" + mark }

func (b mailbox) marks(ctx context.Context) ([]string, error) { return entries(ctx, string(b)) }

// poll calls look until it is done. It pauses for a small share of the time waited so far, and at most a second.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	for began := time.Now(); ; {
		if done, err := look(); done {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Second, time.Millisecond+time.Since(began)/32)):
		}
	}
}
