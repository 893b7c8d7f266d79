package cluster

import (
	"context"
	"maps"
	"slices"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/spark/install"
)

// Clean is cache.Clean, with what skewlab has left in a cluster's staging folder too.
func Clean(
	ctx context.Context, where *spec.Cluster, sparkHome string, progress runner.Progress,
	agree func([]cache.Leftover) (bool, error),
) error {
	disconnect := func() {}
	defer func() { disconnect() }()
	staged := func() ([]cache.Leftover, error) {
		if managers[where.Manager()] == nil {
			return nil, nil
		}
		spark, err := install.Find(ctx, sparkHome, progress.Log)
		if err != nil {
			return nil, err
		}
		c, err := connect(ctx, Login{Progress: progress, Spark: spark, Spec: where, Settings: where.Settings()}, "")
		if err != nil {
			return nil, err
		}
		disconnect = c.site.Close
		return c.leftovers(ctx)
	}
	return where.Secrets.HideError(cache.Clean(staged, agree))
}

func (c *remote) leftovers(ctx context.Context) ([]cache.Leftover, error) {
	apps, err := c.manager.applications(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	var leftovers []cache.Leftover
	for _, kind := range []string{stagedDatasets, stagedRuns} {
		folders, err := c.site.Folders(ctx, c.root+"/"+kind)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(folders)) {
			// A run on another machine, or one that was killed, holds no lock here.
			i := slices.IndexFunc(apps, func(app application) bool { return slices.Contains(app.Tags, tagPrefix+name) })
			if i >= 0 {
				return nil, input.Errorf("%s is running, and uses %s; wait for it, or have `skewlab resume` end it",
					apps[i].ID, c.root)
			}
			if cache.IsOwnName(name) {
				path := c.root + "/" + kind + "/" + name
				remove := func() error { return c.site.Remove(ctx, path) }
				leftovers = append(leftovers, cache.Leftover{Path: path, Bytes: folders[name], Remove: remove})
			}
		}
	}
	return leftovers, nil
}
