package cluster

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/experiments/spec"
)

// GCLog is in a job's folder, where the driver's JVM ran the tasks. The executors' logs have a number before the dot.
const GCLog = "gc.log"

const (
	executorGCLog = "skewlab-gc.log"
	stagedGCLogs  = "/gc"
)

// GCLogs names the file in each executor's working folder, and the folder in which the driver gathers those.
type GCLogs struct {
	File string `json:"file"`
	To   string `json:"to"`
}

// logGC has the executors log their collections. The user's own options follow, and so win.
func (c *remote) logGC(job Job, settings map[string]string) GCLogs {
	// An application has no driver of ours. A pod's working folder may be read-only, and Java would then not start.
	if !job.Measures || job.IsApp || c.spec.Manager() == spec.Kubernetes {
		return GCLogs{}
	}
	const key = "spark.executor.defaultJavaOptions"
	settings[key] = strings.TrimSpace("-XX:+IgnoreUnrecognizedVMOptions -Xlog:gc*:file=" + executorGCLog +
		":time,uptime,level,tags:filecount=0 " + c.withDefaults(settings)[key])
	if IsDynamic(c.withDefaults(settings)) { // executors that were given back take their logs along
		return GCLogs{}
	}
	return GCLogs{executorGCLog, c.jobFolder(job) + stagedGCLogs}
}

// fetchGCLogs brings here those that the driver gathered. A launch can do without any.
func (c *remote) fetchGCLogs(ctx context.Context, job Job) {
	folder := c.jobFolder(job) + stagedGCLogs
	files, _ := c.site.Files(ctx, folder)
	maps.DeleteFunc(files, func(name string, size int64) bool { return size == 0 || !strings.HasPrefix(name, "part-") })
	for i, name := range slices.Sorted(maps.Keys(files)) {
		_ = c.site.Copy(ctx, folder+"/"+name, "file://"+filepath.Join(job.Dir, fmt.Sprintf("gc-%d.log", i+1)))
	}
}
