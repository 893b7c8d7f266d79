package diagnose

import "testing"

func TestWhoEndedAContainer(t *testing.T) {
	for reason, cluster := range map[string]bool{
		"Executor decommission: spark scale down":                       false,
		"Executor killed by driver.":                                    false,
		"Executor decommission: worker decommissioned":                  true,
		"Container Killed on Shutdown":                                  true,
		"Container Killed by ResourceManager":                           true,
		"The executor with id 3 was deleted by a user or the framework": true,
	} {
		if TakenAway(reason) != cluster || Released(reason) == cluster {
			t.Errorf("%q: taken away %t, released %t", reason, TakenAway(reason), Released(reason))
		}
	}
}
