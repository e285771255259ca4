// Command lowrank reduces the dimensions of tables, sparse matrices and text, and
// uses the models that it fits. Run "lowrank help" for the list of commands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

// grace is how long interrupted work has to stop. A call into LAPACK cannot.
const grace = 500 * time.Millisecond

func main() {
	// A closed pipe then fails the write, which lets staged files be removed.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// The heap is mostly a few arrays with no pointers in them, so frequent collections
	// cost little and keep garbage to a fifth of it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	s := &session{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(s.runUntil(signals, os.Args[1:]))
}

// runUntil returns the exit status of a command line. After a signal that is 128
// plus its number, as in a shell.
func (s *session) runUntil(signals <-chan os.Signal, args []string) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan int, 1)
	go func() { done <- s.run(ctx, args) }()
	select {
	case status := <-done:
		return status
	case received := <-signals:
		cancel()
		select {
		case status := <-done:
			if status == exitDone {
				return status
			}
		case <-time.After(grace):
			s.outputs.discard()
			fmt.Fprintln(s.stderr, interrupted)
		}
		number, _ := received.(syscall.Signal)
		return exitSignal + int(number)
	}
}
