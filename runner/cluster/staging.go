package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/runner/cluster/site"
	"skewlab/runner/spark/driver"
)

const (
	// Under the user's root. Each holds folders that are named by a fingerprint or an id.
	stagedDatasets = "datasets"
	stagedRuns     = "runs"
	// Under a run's home.
	stagedDriver = "/driver"
	stagedOutput = "/output"
	// Under a job's folder.
	stagedRequest = "/request.json"
	stagedLog     = "/" + LogDir
	stagedMarks   = "/steps"
)

func (c *remote) findRoot(ctx context.Context) (string, error) {
	staging, err := c.site.Qualify(ctx, cmp.Or(c.spec.Staging, ".skewlab"))
	if err != nil {
		return "", c.badStaging(ctx, err)
	}
	if strings.HasPrefix(staging, "file:") && !strings.HasPrefix(c.spec.Staging, "file:") {
		return "", c.spec.Node.At("staging").Errorf("data and logs need a folder that every node can reach, " +
			"and Spark's default file system is this machine's; " +
			"set `staging` to an hdfs:// or s3a:// path, or to a file:// path that all nodes mount")
	}
	return strings.TrimSuffix(staging, "/") + "/skewlab-" + format.FileName(c.site.User), nil
}

func (c *remote) badStaging(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, site.ErrNoTicket) {
		return err
	}
	return c.spec.Node.At("staging").Errorf(
		"cannot write under the staging path %s; name a folder that %s may write. Hadoop says: %s",
		cmp.Or(c.spec.Staging, c.root), c.site.User, format.FirstLine(err.Error()))
}

// makeHome makes the run's folder anew, with the driver in it for a node to fetch.
func (c *remote) makeHome(ctx context.Context) error {
	if err := errors.Join(c.site.Remove(ctx, c.home), c.site.Make(ctx, c.home)); err != nil {
		return c.badStaging(ctx, err)
	}
	dir, err := os.MkdirTemp("", "skewlab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, driver.Source); err != nil {
		return err
	}
	if _, err := c.site.Mirror(ctx, dir, c.home+stagedDriver, func(_, _ int64) {}); err != nil {
		return c.badStaging(ctx, err)
	}
	return nil
}

// StageDataset sends only what the staged copy lacks.
func (c *remote) StageDataset(ctx context.Context, dir string) (string, error) {
	staged := c.root + "/" + stagedDatasets + "/" + filepath.Base(dir)
	sent, err := c.site.Mirror(ctx, dir, staged, func(sent, total int64) {
		c.Status(fmt.Sprintf("staging data: %d%%", 100*sent/max(total, 1)))
	})
	if err != nil {
		return "", fmt.Errorf("staging the data in %s: %w", staged, err)
	}
	if sent > 0 {
		fmt.Fprintf(c.Log, "Staged %s in %s\n", humanize.IBytes(uint64(sent)), staged)
	}
	return staged, nil
}

func (c *remote) Outputs() (string, error)                        { return c.home + stagedOutput, nil }
func (c *remote) RemoveOutput(ctx context.Context, output string) { _ = c.site.Remove(ctx, output) }

func (c *remote) jobFolder(job Job) string { return c.home + "/" + job.ID }

func (c *remote) stageJob(ctx context.Context, job Job) error {
	return c.retry(ctx, func() error {
		err := c.site.Make(ctx, c.jobFolder(job)+stagedLog)
		if err == nil && c.spec.DriverIsRemote() && !job.IsApp {
			err = c.site.Copy(ctx, "file://"+filepath.Join(job.Dir, RequestFile), c.jobFolder(job)+stagedRequest)
		}
		return err
	})
}

// fetchLog brings a job's event log here, where a local job would have written it.
func (c *remote) fetchLog(ctx context.Context, job Job) error {
	logs := c.jobFolder(job) + stagedLog
	err := c.retry(ctx, func() error {
		files, err := c.site.Files(ctx, logs)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !strings.HasPrefix(filepath.Base(name), ".") {
				err = errors.Join(err, c.site.Copy(ctx, logs+"/"+name, "file://"+filepath.Join(job.Dir, LogDir, name)))
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("fetching the event log from %s: %w", c.jobFolder(job), err)
	}
	return nil
}

// historyDir is where the site's History Server reads, or "".
func (c *remote) historyDir() string {
	if !strings.EqualFold(c.site.Defaults[sparkconf.EventLog], "true") {
		return ""
	}
	return strings.TrimSuffix(c.site.Defaults[sparkconf.EventLogDir], "/")
}

// publishLog gives the History Server the log that it would have had without skewlab.
func (c *remote) publishLog(ctx context.Context, log string) error {
	if c.historyDir() == "" || log == "" {
		return nil
	}
	if err := c.site.Publish(ctx, "file://"+log, c.historyDir()+"/"+filepath.Base(log)); err != nil {
		return fmt.Errorf("the History Server's folder %s did not get the event log: %s",
			c.historyDir(), format.FirstLine(err.Error()))
	}
	return nil
}
