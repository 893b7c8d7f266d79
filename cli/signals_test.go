package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"skewlab/runner/spark/install"
)

func TestSignalsEndWorkThatIgnoresThem(t *testing.T) {
	for name, c := range map[string]struct {
		command []string
		signals []os.Signal
		within  time.Duration
	}{
		"Ctrl-C twice": {[]string{"plan"}, []os.Signal{os.Interrupt, os.Interrupt}, grace},
		"SIGTERM":      {[]string{"generate", "--out", t.TempDir()}, []os.Signal{syscall.SIGTERM}, sparkGrace / 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "pipe.yaml")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := process(t, append(slices.Clone(c.command), path)...)
			wait := background(t, cmd)
			pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // returns once skewlab reads it
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			start := time.Now()
			for _, signal := range c.signals {
				_ = cmd.Process.Signal(signal)
				time.Sleep(5 * echo)
			}
			contains(t, wait(exitInterrupted), "skewlab: interrupted")
			if took := time.Since(start); took > c.within {
				t.Errorf("it took %s", took)
			}
		})
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "pipe.yaml")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := process(t, "plan", path)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `exec nohup "$@"`, "sh"}, cmd.Args...)
	wait := background(t, cmd)
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // returns once skewlab reads it
	if err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Signal(syscall.SIGHUP)
	time.Sleep(5 * echo)
	fmt.Fprintln(pipe, "name: lives on")
	pipe.Close()
	contains(t, wait(exitRefused), "workload")
}

// A shell that ignores SIGTERM, and its child, stand in for Spark. Both hold the pipe for as long as they live.
func TestALaunchGetsTimeUntilTheSecondSignal(t *testing.T) {
	if os.Getenv("SKEWLAB_TEST_LAUNCH") != "" {
		ctx, _ := watchSignals(os.Stderr)
		launch := install.Command(ctx, "sh", "-c", `trap "" TERM; sleep 60 & echo started; wait`)
		launch.Stdout, launch.WaitDelay = os.Stdout, time.Minute
		go func() {
			<-ctx.Done()
			time.Sleep(grace + time.Second)
			fmt.Println("saved")
		}()
		t.Fatal(launch.Run())
	}
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cmd := process(t, "-test.run", t.Name())
	cmd.Env, cmd.Stdout = append(os.Environ(), "SKEWLAB_TEST_LAUNCH=1"), writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(45 * time.Second))
	output := bufio.NewReader(reader)
	for _, want := range []string{"started\n", "saved\n"} {
		if got, err := output.ReadString('\n'); got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		_ = cmd.Process.Signal(syscall.SIGTERM)
	}
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the launch lives on: %v", err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("ended with %v", err)
	}
}
