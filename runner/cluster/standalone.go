package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/runner/cluster/site"
)

// standalone is Spark's own master. The driver is always a process on this machine.
type standalone struct{ *remote }

// ask gives the state of whichever master in spark://HOST:PORT,HOST:PORT leads.
func (s standalone) ask(ctx context.Context) (state, error) {
	var failures error
	for address := range strings.SplitSeq(strings.TrimPrefix(s.spec.Master, "spark://"), ",") {
		now, err := site.Ask[state](ctx, s.site, "standalone", site.Params{"master": "spark://" + address})
		if err == nil && now.Active {
			return now, nil
		}
		if err == nil {
			err = fmt.Errorf("the master at %s stands by", address)
		}
		failures = errors.Join(failures, err)
	}
	return state{}, failures
}

func (s standalone) readLayout(ctx context.Context) (state, error) {
	layout, err := s.ask(ctx)
	return layout, s.noAnswer(err)
}

// allCores stands for spark.cores.max where neither the user nor the site has set it.
// An application takes every core by default, but waits for them only if it is told how many.
func (s standalone) allCores() string {
	var cores int64
	for _, worker := range s.layout.Nodes {
		cores += worker.Cores
	}
	return strconv.FormatInt(cores, 10)
}

func (s standalone) configure(_ Job, settings map[string]string) {
	all := s.withDefaults(settings)
	if all[sparkconf.CoresMax] == "" && s.layout.Active { // a Sketch knows no workers
		settings[sparkconf.CoresMax] = s.allCores()
	}
	if IsDynamic(all) { // it would wait for spark.cores.max, which is then only a limit
		settings[sparkconf.RegisteredRatio] = "0"
	}
}

func (s standalone) checkFits(who string, settings map[string]string) error {
	size := s.executorSize(settings)
	err := s.checkNodes("executor", who, size)
	if err != nil || len(s.layout.Nodes) == 0 || IsDynamic(settings) {
		return err
	}
	if settings[sparkconf.CoresMax] == "" {
		settings[sparkconf.CoresMax] = s.allCores()
	}
	var room int64
	for _, worker := range s.layout.Nodes {
		if size.Cores > 0 {
			room += size.Cores * min(worker.Cores/size.Cores, worker.MemoryMB/max(size.MemoryMB, 1))
		} else if worker.MemoryMB >= size.MemoryMB { // one executor takes the whole worker
			room += worker.Cores
		}
	}
	wanted := s.wantedCores(settings)
	room = min(room, wanted-wanted%max(size.Cores, 1))
	if room < wanted {
		return input.Errorf("%s would wait for %d cores, and the workers can give its executors %d; set %s to that",
			who, wanted, room, sparkconf.CoresMax)
	}
	return nil
}

func (s standalone) wantedCores(settings map[string]string) int64 {
	return sparkconf.Settings{Values: settings}.Int(sparkconf.CoresMax)
}

// executorSize has only the heap, which is all that a worker counts.
func (s standalone) executorSize(settings map[string]string) node {
	request := sparkconf.Settings{Values: settings}.Request("executor")
	return node{request.HeapMB, request.Cores}
}

func (s standalone) applications(ctx context.Context, _ string, _ []string) ([]application, error) {
	now, err := s.ask(ctx)
	return now.Applications, err
}

func (s standalone) hasStarted(*application) bool              { return true }
func (s standalone) checkOn(context.Context, *watch) error     { return nil }
func (s standalone) conclude(Job, *Ending, *application) error { return nil }

// kill only waits for the master to answer, since an application ends with its driver.
func (s standalone) kill(ctx context.Context, _ string) error {
	_, err := s.Tenants(ctx)
	return err
}
