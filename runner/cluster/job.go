package cluster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/runner"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

// Files of a job's folder.
const (
	LogDir      = "eventlog"
	ScratchDir  = "scratch" // holds the driver. It is removed afterwards, since it may hold secrets
	RequestFile = ScratchDir + "/request.json"
	groupFile   = ScratchDir + "/process-group"
	outputFile  = "output.log"
)

// Job is one spark-submit.
type Job struct {
	ID       string // tells it from the run's others
	Dir      string // absolute
	IsApp    bool   // it runs the user's application in place of the driver
	Measures bool   // it has trials
	Private  bool   // its log holds rows of the user's data, so no History Server may get it

	// Only Run needs these.
	Spark     *install.Spark
	Args, Env []string
}

// Paths are those of a job's files, as Spark is given them.
type Paths struct {
	Driver, Request, Logs, Warehouse string
	Marks                            string // where a driver whose output stays on a node marks each step it begins
	GCLogs                           GCLogs
}

func (j Job) localPaths() Paths {
	return Paths{
		Driver:    install.FileURI(filepath.Join(j.Dir, ScratchDir, driver.Trials)),
		Request:   filepath.Join(j.Dir, RequestFile),
		Logs:      install.FileURI(filepath.Join(j.Dir, LogDir)),
		Warehouse: "file://" + filepath.Join(j.Dir, ScratchDir, "warehouse"),
	}
}

// Ending is how a job ended.
type Ending struct {
	Exit        error  // spark-submit's, or the application's final state as an error
	Stopped     error  // why skewlab stopped it, or nil
	Cause       string // else what its output blames, should a step be unfinished
	Unpublished error  // why the History Server did not get its log

	watch *watch // nil on this machine
}

func (j Job) ending(ctx context.Context, exit error) Ending {
	return Ending{Exit: exit, Stopped: runner.Stopped(ctx), Cause: install.Cause(filepath.Join(j.Dir, outputFile), exit)}
}

// EventLog returns the path of the log in a job's folder, or "" if Spark wrote none.
func EventLog(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(dir, LogDir))
	for _, entry := range slices.Backward(entries) {
		if !strings.HasPrefix(entry.Name(), ".") {
			return filepath.Join(dir, LogDir, entry.Name())
		}
	}
	return ""
}
