package cluster

import (
	"context"
	"maps"
	"slices"

	"skewlab/results"
	"skewlab/runner"
)

func (c *remote) Tenants(ctx context.Context) (tenants []runner.Tenant, err error) {
	var apps []application
	err = c.retry(ctx, func() (err error) {
		apps, err = c.manager.applications(ctx, "", nil)
		return err
	})
	for _, app := range apps {
		if app.Launched > 0 {
			tenants = append(tenants, c.tenant(app))
		}
	}
	return tenants, err
}

func (c *remote) tenant(app application) runner.Tenant {
	name, ownQueue := app.ID, c.queue
	if app.Queue != "" {
		name += " in the queue " + app.Queue
		if ownQueue == "" {
			ownQueue = "default"
		}
	}
	return runner.Tenant{Name: name, SameQueue: sameQueue(app.Queue, ownQueue) && !app.Elsewhere}
}

// othersThan lists by id the applications that were seen beside the job's own. A standalone master lists that too.
func (w *watch) othersThan(ownID string) (apps []application) {
	for _, id := range slices.Sorted(maps.Keys(w.others)) {
		if id != ownID {
			apps = append(apps, w.others[id])
		}
	}
	return apps
}

// competitor finds a tenant that is not tolerated and held containers during a period, or gives nil.
func (w *watch) competitor(ownID string, during Period, tolerates results.Tolerance) *runner.Tenant {
	for _, app := range w.othersThan(ownID) {
		tenant := w.tenant(app)
		overlaps := app.Launched > 0 && app.Launched <= during.To && (!app.Over || app.Finished >= during.From)
		if overlaps && tenant.Disturbs(tolerates) {
			return &tenant
		}
	}
	return nil
}
