package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"skewlab/runner/spark/install"
)

const (
	// grace is how long a command may go on after a signal.
	grace = 3 * time.Second
	// sparkGrace is that for one that has started Spark. It must kill its application, save and clear its staging folder.
	sparkGrace = 90 * time.Second
	// echo is how soon a repeat counts as the same signal: `timeout` sends it to the process, and again to its group.
	echo = 100 * time.Millisecond
)

// watchSignals returns a context that the first signal ends. A second one, or the end of the grace,
// ends the process, whatever it is doing.
func watchSignals(log io.Writer) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup, which Notify would undo
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-signals:
			cancel()
		case <-done:
			return
		}
		if outlasts(done, signals) {
			quit(log)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(done)
		cancel()
	}
}

// outlasts reports whether an interrupted command is not done by the next signal or the end of its grace.
func outlasts(done <-chan struct{}, signals <-chan os.Signal) bool {
	first, limit := time.Now(), grace
	if install.Used() {
		limit = sparkGrace
	}
	for deadline := time.After(limit); ; {
		select {
		case <-done:
			return false
		case <-deadline:
			return true
		case next := <-signals:
			if next != syscall.SIGHUP && time.Since(first) > echo { // a closing terminal hangs up more than once
				return true
			}
		}
	}
}

func quit(log io.Writer) {
	install.KillStopping()
	time.AfterFunc(time.Second, func() { os.Exit(exitInterrupted) }) // in case nobody reads the log
	fmt.Fprintln(log, "skewlab: interrupted")
	if install.Used() {
		fmt.Fprintln(log, "An application on a cluster may still be running; `skewlab resume` kills it.")
	}
	os.Exit(exitInterrupted)
}
