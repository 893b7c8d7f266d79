package cluster

import (
	"errors"
	"maps"
	"testing"

	"skewlab/experiments/spec"
	"skewlab/internal/sparkconf"
)

func TestEachManagerAddsWhatItsJobsNeed(t *testing.T) {
	type settings = map[string]string
	const podName = "spark.kubernetes.driver.pod.name"
	for _, c := range []struct {
		master, mode string
		given, want  settings // "" for one that must not be set
	}{
		{"yarn", "client", nil, settings{"spark.yarn.tags": "site,run,skewlab-id-job", sparkconf.RegisteredRatio: "1"}},
		{"yarn", "client", settings{sparkconf.RegisteredRatio: "0.5"}, settings{sparkconf.RegisteredRatio: "0.5"}},
		{"spark://a:1", "client", nil, settings{sparkconf.CoresMax: "6"}},
		{"spark://a:1", "client", settings{sparkconf.CoresMax: "2"}, settings{sparkconf.CoresMax: "2"}},
		{"spark://a:1", "client", settings{sparkconf.DynamicAllocation: "true"}, settings{sparkconf.RegisteredRatio: "0"}},
		{"k8s://a", "cluster", nil, settings{podName: "skewlab-id-job", "spark.kubernetes.file.upload.path": "home/job"}},
		{"k8s://a", "client", nil, settings{podName: "", sparkconf.PyFiles: ""}},
	} {
		on := newRemote(Login{Spec: &spec.Cluster{Master: c.master, DeployMode: c.mode}}, "id")
		on.home, on.runTag, on.site.Defaults = "home", "run", settings{"spark.yarn.tags": "site"}
		on.layout = state{Active: true, Nodes: []node{{Cores: 2}, {Cores: 4}}}
		got := settings{}
		maps.Copy(got, c.given)
		paths := on.Configure(Job{ID: "job", Dir: "/dir"}, got)
		for key, want := range c.want {
			if got[key] != want {
				t.Errorf("%s in %s mode: %s is %q, want %q", c.master, c.mode, key, got[key], want)
			}
		}
		if staged := paths.Request == "home/job/request.json"; staged != (c.mode == "cluster") {
			t.Errorf("%s in %s mode: %+v", c.master, c.mode, paths)
		}
	}
}

func TestTheExitCodeCountsOnlyWhereItIsTheDrivers(t *testing.T) {
	exit := errors.New("exit status 1")
	for _, c := range []struct {
		master, mode, final string
		exit                error
		failed              bool
	}{
		{"yarn", "cluster", "SUCCEEDED", exit, false},
		{"yarn", "cluster", "KILLED", nil, true},
		{"yarn", "client", "SUCCEEDED", exit, true},
		{"yarn", "client", "FAILED", nil, true},
		{"spark://a:1", "client", "", exit, true},
		{"k8s://a", "client", "", exit, true},
		{"k8s://a", "cluster", "SUCCEEDED", exit, false},
		{"k8s://a", "cluster", "FAILED", nil, true},
	} {
		ended := Ending{Exit: c.exit}
		on := newRemote(Login{Spec: &spec.Cluster{Master: c.master, DeployMode: c.mode}}, "id")
		err := on.manager.conclude(Job{}, &ended, &application{Final: c.final})
		if err != nil || (ended.Exit != nil) != c.failed {
			t.Errorf("%+v: %v", c, ended.Exit)
		}
	}
}
