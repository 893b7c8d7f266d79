package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"skewlab/internal/testfiles"
	"skewlab/results"
)

// TestMain lets the test binary stand in for skewlab, so that tests can signal it.
func TestMain(m *testing.M) {
	if os.Getenv("SKEWLAB_TEST_MAIN") != "" {
		os.Exit(Run(os.Args, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

var example, knownCause = testfiles.Example, testfiles.KnownCause

type outcome struct {
	code           int
	stdout, stderr string
}

// skewlab runs a command line, and fails the test unless it exits with code.
func skewlab(t *testing.T, code int, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := outcome{Run(append([]string{"skewlab"}, args...), &stdout, &stderr), stdout.String(), stderr.String()}
	if got.code != code {
		t.Fatalf("skewlab %s: exit %d, want %d\n%s%s", strings.Join(args, " "), got.code, code, got.stdout, got.stderr)
	}
	return got
}

// process prepares skewlab as a process of its own.
func process(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), "SKEWLAB_TEST_MAIN=1")
	return cmd
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func save(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// reportJSON is the documented form, written out here so that a change to it fails a test.
type reportJSON struct {
	Version         int
	Comparisons     []comparisonJSON
	Recommendations []struct{ Arm, Reason string }
}

type comparisonJSON struct {
	Cell     map[string]string
	Arm      string
	Valid    bool
	Checked  bool
	Problems []string
	Metrics  map[string]struct {
		Baseline, Candidate float64
		Ratio               *float64
		Verdict             string
	}
}

func (r reportJSON) arm(t *testing.T, name string) comparisonJSON {
	t.Helper()
	for _, c := range r.Comparisons {
		if c.Arm == name {
			return c
		}
	}
	t.Fatalf("no arm %s in %+v", name, r)
	return comparisonJSON{}
}

func command(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func count(run *results.Run, status results.Status) (n int) {
	for _, trial := range run.Trials {
		if trial.Status == status {
			n++
		}
	}
	return n
}

// background starts skewlab, and returns a function that waits for its exit code and gives all that it printed.
func background(t *testing.T, cmd *exec.Cmd) func(code int) string {
	t.Helper()
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func(code int) string {
		t.Helper()
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
			t.Fatalf("ended with %v, want %d\n%s", err, code, output.String())
		}
		return output.String()
	}
}
