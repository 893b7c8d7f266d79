package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"skewlab/runner"
	"skewlab/runner/spark/install"
)

var stepLine = regexp.MustCompile(`^skewlab-step (\d+)\s*$`)

// spawn runs spark-submit, and returns once no process of it is left.
// Its error says how spark-submit ended; only the event log says what was done.
func (j Job) spawn(ctx context.Context, env []string, onStep func(index int)) error {
	output, err := os.Create(filepath.Join(j.Dir, outputFile))
	if err != nil {
		return err
	}
	defer output.Close()
	// The processes inherit this lock, so it shows whether they live on after skewlab was killed.
	group, err := os.Create(filepath.Join(j.Dir, groupFile))
	if err != nil {
		return err
	}
	defer group.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()

	cmd := install.Command(ctx, j.Spark.Submit, j.Args...)
	cmd.Env = slices.Concat(env, j.Env)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = writer, output, []*os.File{group}
	_ = syscall.Flock(int(group.Fd()), syscall.LOCK_EX) // if this fails, `resume` cannot find them
	if err := errors.Join(cmd.Start(), writer.Close()); err != nil {
		return err
	}
	fmt.Fprint(group, cmd.Process.Pid)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		watchSteps(io.TeeReader(reader, output), onStep)
	}()
	err = cmd.Wait()
	endGroup(cmd.Process.Pid)
	_ = reader.SetReadDeadline(time.Now().Add(time.Second)) // in case a process outside the group holds the pipe
	<-copied
	return err
}

func watchSteps(output io.Reader, onStep func(index int)) {
	lines := bufio.NewReader(output)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if m := stepLine.FindSubmatch(line); m != nil {
			index, _ := strconv.Atoi(string(m[1]))
			onStep(index)
		}
	}
}

// endGroup kills what a launch left behind, such as the Python driver of a JVM that died.
func endGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // fails when nothing is left
}

// EndOrphans kills the processes of a job whose skewlab was killed, if they still hold its lock.
// Their group's id alone proves nothing, since it may be another's by now.
func EndOrphans(ctx context.Context, dir string) error {
	group, err := os.Open(filepath.Join(dir, groupFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer group.Close()
	var leader int
	_, _ = fmt.Fscan(group, &leader) // it may have been killed before it wrote that
	deadline := time.Now().Add(cleanupLimit)
	for errors.Is(syscall.Flock(int(group.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if leader > 1 {
			endGroup(leader)
		}
		runner.Sleep(ctx, 100*time.Millisecond)
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("a process of the last launch still holds %s; end it, then resume", group.Name())
		}
	}
	return nil
}
