package cluster

import (
	"context"

	"skewlab/experiments/spec"
)

// Manager is all that differs between the programs that hand out executors. Each has a file of its own.
// Where a method takes settings that it only reads, they include the site's defaults.
type Manager interface {
	// readLayout proves that the manager answers, and gives what it has.
	readLayout(ctx context.Context) (state, error)
	// configure adds to a job's settings what lets skewlab find, follow and kill its application.
	configure(job Job, settings map[string]string)
	// checkFits refuses start-up settings for which a launch would wait for ever.
	checkFits(who string, settings map[string]string) error
	// wantedCores is how many cores an application's executors should have throughout, without dynamic allocation.
	wantedCores(settings map[string]string) int64
	// executorSize is what one executor takes from a node.
	executorSize(settings map[string]string) node
	// applications lists those that are not over, and where the manager keeps them, those with a tag or an id.
	applications(ctx context.Context, tag string, ids []string) ([]application, error)
	// checkOn follows each listing during a job. It notes what else there is to know, and says why the job must end.
	checkOn(ctx context.Context, w *watch) error
	// hasStarted reports whether a job has left the queue. Own is its application, or nil if none is listed.
	hasStarted(own *application) bool
	// conclude corrects what spark-submit's exit says of how a job ended. An error says that it was not let in.
	conclude(job Job, ended *Ending, own *application) error
	// kill ends the applications with a tag.
	kill(ctx context.Context, tag string) error
}

var managers = map[spec.Manager]func(*remote) Manager{
	spec.YARN:       func(c *remote) Manager { return yarn{remote: c, hiddenSince: map[string]int64{}} },
	spec.Standalone: func(c *remote) Manager { return standalone{c} },
	spec.Kubernetes: func(c *remote) Manager { return &kubernetes{remote: c} },
}

// state is a cluster at one moment, as skewlab_site.py gives it.
type state struct {
	Queues       []string      `json:"queues"`
	Nodes        []node        `json:"nodes"`
	Applications []application `json:"applications"`
	Active       bool          `json:"active"` // false for a standalone master that stands by
}

// node is what one machine offers, or what one process takes of it.
type node struct {
	MemoryMB int64 `json:"memory_mb"`
	Cores    int64 `json:"cores"`
}

// application is what a manager says of one. Times are epoch milliseconds, and 0 until they come.
// A standalone master gives only ID and Launched.
type application struct {
	ID              string   `json:"id"`
	Queue           string   `json:"queue"`
	Tags            []string `json:"tags"`
	Over            bool     `json:"over"`
	Final           string   `json:"final"` // UNDEFINED, SUCCEEDED, FAILED or KILLED
	Diagnostics     string   `json:"diagnostics"`
	Submitted       int64    `json:"submitted"`
	Launched        int64    `json:"launched"` // when it got its first container
	Finished        int64    `json:"finished"`
	VcoreSeconds    int64    `json:"vcore_seconds"`
	MemoryMBSeconds int64    `json:"memory_mb_seconds"`
	UsedMB          int64    `json:"used_mb"` // now

	Elsewhere bool `json:"-"` // it is in another namespace
	Lingers   bool `json:"-"` // something of it stays after its end, until it is killed
}
