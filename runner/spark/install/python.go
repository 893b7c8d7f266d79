package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// userPython is the Python that the user's own spark-submit would take.
func userPython() string { return cmp.Or(os.Getenv("PYSPARK_PYTHON"), "python3") }

// DriverPython is the Python of a driver on this machine.
func (s *Spark) DriverPython() string {
	return cmp.Or(firstSet(s.Environ(), "PYSPARK_DRIVER_PYTHON", "PYSPARK_PYTHON"), "python3")
}

// choosePython returns a Python in a span: the user's, another on this machine, or else a new one.
// With needsPip, it is one that can make a virtual environment; Debian ships that part separately.
func choosePython(ctx context.Context, want span, needsPip bool, progress io.Writer) (string, error) {
	candidates := []string{userPython()}
	for minor := want.newest; minor >= want.oldest; minor-- {
		candidates = append(candidates, fmt.Sprintf("python3.%d", minor))
	}
	for _, dir := range installedBefore("python-*") {
		candidates = append(candidates, filepath.Join(dir, "bin", "python"))
	}
	question := "import sys; print(sys.version_info[1], sys.executable)"
	lacking := fmt.Sprintf("Spark needs Python 3.%d to 3.%d, and this machine has none", want.oldest, want.newest)
	if needsPip {
		question, lacking = "import ensurepip; "+question, lacking+" with the venv module"
	}
	for _, candidate := range candidates {
		out, _ := exec.CommandContext(ctx, candidate, "-c", question).Output() // one that fails has no version
		version, path, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
		if minor, _ := strconv.Atoi(version); want.has(minor) {
			return path, nil
		}
	}
	dir, err := installFromConda(ctx, "python", fmt.Sprintf("3.%d", want.newest), lacking, progress)
	return filepath.Join(dir, "bin", "python"), cmp.Or(ctx.Err(), err)
}
