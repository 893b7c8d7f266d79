package cluster

import (
	"strings"
	"testing"

	"skewlab/experiments/spec"
)

func TestARequestThatNoNodeHoldsIsRefused(t *testing.T) {
	for _, c := range []struct{ master, settings, want string }{
		{"yarn", "spark.executor.memory=14g", ""},
		{"yarn", "spark.executor.memory=15g", "needs 16896 MiB"},
		{"yarn", "spark.executor.memory=8g spark.executor.pyspark.memory=8192", "needs 17203 MiB"},
		{"yarn", "spark.executor.cores=9", "9 cores"},
		{"spark://a:1", "spark.executor.memory=16g", ""},
		{"spark://a:1", "spark.executor.cores=3", "would wait for 16 cores, and the workers can give its executors 12"},
		{"spark://a:1", "spark.executor.cores=2 spark.cores.max=5", "give its executors 4"},
		{"k8s://a", "spark.executor.cores=9", ""},
	} {
		on := newRemote(Login{Spec: &spec.Cluster{Master: c.master}}, "id")
		on.layout.Nodes = []node{{MemoryMB: 16384, Cores: 8}, {MemoryMB: 16384, Cores: 8}}
		settings := map[string]string{}
		for pair := range strings.FieldsSeq(c.settings) {
			key, value, _ := strings.Cut(pair, "=")
			settings[key] = value
		}
		err := on.CheckFits("it", settings)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
