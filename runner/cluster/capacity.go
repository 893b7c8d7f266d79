package cluster

import (
	"cmp"
	"slices"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
)

// IsDynamic reports whether settings let the number of executors vary.
func IsDynamic(settings map[string]string) bool {
	return sparkconf.Settings{Values: settings}.Bool(sparkconf.DynamicAllocation)
}

// containers is the part of a Manager that gives a number of executors, each in a container with its overhead.
type containers struct{}

func (containers) wantedCores(settings map[string]string) int64 {
	conf := sparkconf.Settings{Values: settings}
	return conf.Int(sparkconf.ExecutorInstances) * max(conf.Int(sparkconf.ExecutorCores), 1)
}

func (containers) executorSize(settings map[string]string) node {
	request := sparkconf.Settings{Values: settings}.Request("executor")
	return node{request.ContainerMB, max(request.Cores, 1)}
}

// fixedCores is how many cores an application's executors should have throughout, or 0 if that may vary.
func (c *remote) fixedCores(settings map[string]string) int64 {
	if IsDynamic(settings) {
		return 0
	}
	return c.manager.wantedCores(settings)
}

func (c *remote) CheckFits(who string, settings map[string]string) error {
	return c.manager.checkFits(who, c.withDefaults(settings))
}

// checkNodes refuses a driver or an executor that no node holds. A cluster that has none yet may get some.
func (c *remote) checkNodes(role, who string, size node) error {
	nodes := c.layout.Nodes
	holds := func(n node) bool { return n.MemoryMB >= size.MemoryMB && n.Cores >= size.Cores }
	if len(nodes) == 0 || slices.ContainsFunc(nodes, holds) {
		return nil
	}
	largest := slices.MaxFunc(nodes, func(a, b node) int { return cmp.Compare(a.MemoryMB, b.MemoryMB) })
	return input.Errorf("the %s of %s needs %d MiB and %d cores, which is more than any node has: "+
		"the largest offers %d MiB and %d cores. Lower spark.%[1]s.memory, its overhead, or spark.%[1]s.cores",
		role, who, size.MemoryMB, max(size.Cores, 1), largest.MemoryMB, largest.Cores)
}
