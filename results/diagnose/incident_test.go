package diagnose

import (
	"testing"

	"skewlab/results/eventlog"
)

func TestWhoEndedAContainer(t *testing.T) {
	const full = "The API gave the following brief reason: Evicted. Usage of EmptyDir volume exceeds the limit"
	for _, c := range []struct {
		reason          string
		excused, blamed bool
		want            Loss
	}{
		{reason: "Executor decommission: spark scale down", excused: true, want: ReleasedByDriver},
		{reason: "Executor killed by driver.", want: ReleasedByDriver},
		{reason: "Executor decommission: worker decommissioned", want: TakenByCluster},
		{reason: "Container Killed on Shutdown", want: TakenByCluster},
		{reason: "Container Killed by ResourceManager", want: TakenByCluster},
		{reason: "Container marked as failed: c_1 on host: a. Exit status: -100.", want: TakenByCluster},
		{reason: "The executor with id 3 was deleted by a user or the framework", want: TakenByCluster},
		{reason: "The executor with id 3 exited with exit code 143", excused: true, want: TakenByCluster},
		{reason: "The executor with id 3 exited with exit code 143", excused: true, blamed: true, want: Terminated},
		{reason: "Container from a bad node. Exit status: 137", want: Killed},
		{reason: full, excused: true, want: UnknownLoss},
		{reason: "Evicted. The node was low on resource: memory.", want: UnknownLoss},
	} {
		if got := LossOf(&eventlog.Executor{RemovedReason: c.reason, Excused: c.excused, Blamed: c.blamed}); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
