package install

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Command makes a command that leads a process group, so that the end of ctx reaches all that it
// started and a terminal's Ctrl-C reaches only skewlab. It has some seconds to stop in good order.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error {
		stopping.Store(cmd.Process, nil)
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	cmd.WaitDelay = 8 * time.Second
	used.Store(true)
	return cmd
}

var (
	used     atomic.Bool
	stopping sync.Map // its keys are the processes that were asked to stop
)

// Used reports whether this process has made a Command.
func Used() bool { return used.Load() }

// KillStopping kills the commands that were asked to stop and still run, with all that they started.
func KillStopping() {
	for key := range stopping.Range {
		// The id of one that has ended may be another's by now.
		if leader := key.(*os.Process); leader.Signal(syscall.Signal(0)) == nil {
			_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
		}
	}
}

// Environ is the environment for this Spark's processes.
func (s *Spark) Environ() []string {
	env := append(os.Environ(), s.Env...)
	locale := strings.ToUpper(firstSet(env, "LC_ALL", "LC_CTYPE", "LANG"))
	if runtime.GOOS == "linux" && !strings.Contains(locale, "UTF") {
		// The JVM takes the encoding of file names from the locale.
		env = append(env, "LC_ALL=C.UTF-8")
	}
	return env
}

// Getenv reads a variable as this Spark's processes will see it.
func (s *Spark) Getenv(name string) string {
	return firstSet(s.Environ(), name)
}

func firstSet(env []string, names ...string) string {
	for _, name := range names {
		value := ""
		for _, entry := range env {
			if rest, ok := strings.CutPrefix(entry, name+"="); ok {
				value = rest
			}
		}
		if value != "" {
			return value
		}
	}
	return ""
}
