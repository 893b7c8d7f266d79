package sparkconf

import "testing"

func TestAMissingOrMalformedValueReadsAsItsDefault(t *testing.T) {
	s := Settings{
		Values:  map[string]string{SkewFactor: "many", SkewThreshold: "1m", olderNames[AdvisorySize]: "8m"},
		Session: map[string]string{SkewThreshold: " 2m "},
	}
	if s.Number(SkewFactor) != 5 || s.Bytes(SkewThreshold) != 2*mib || s.Bytes(AdvisorySize) != 8*mib {
		t.Error(s.Number(SkewFactor), s.Bytes(SkewThreshold), s.Bytes(AdvisorySize))
	}
	for version, want := range map[string]bool{"": false, "3.1.3": false, "3.2.0": true, "4.0.0": true} {
		if got := (Settings{Version: version}).Bool(Adaptive); got != want {
			t.Errorf("AQE in Spark %q is %v", version, got)
		}
	}
}

func TestARequestAddsTheOverhead(t *testing.T) {
	for want, values := range map[Request]map[string]string{
		{1024, 1408, 0}:   nil,
		{10240, 11264, 4}: {ExecutorMemory: "10g", ExecutorCores: "4"},
		{2048, 3584, 0}: {ExecutorMemory: "2048", "spark.yarn.executor.memoryOverhead": "512", OffHeap: "true",
			OffHeapSize: "1g"},
	} {
		if got := (Settings{Values: values}).Request("executor"); got != want {
			t.Errorf("%v asks for %+v, want %+v", values, got, want)
		}
	}
}

func TestKubernetesHasItsOwnOverheadFactor(t *testing.T) {
	for master, want := range map[string]int64{"k8s://api": 14336, "yarn": 11264} {
		values := map[string]string{Master: master, ExecutorMemory: "10g", "spark.kubernetes.memoryOverheadFactor": "0.4"}
		if got := (Settings{Values: values}).Request("executor").ContainerMB; got != want {
			t.Errorf("%s: %d MiB, want %d", master, got, want)
		}
	}
}

func TestValuesAreComparedAsSparkReadsThem(t *testing.T) {
	for _, c := range []struct {
		key, a, b string
		same      bool
	}{
		{ExecutorMemory, "14G", "14336m", true},
		{ExecutorMemory, "1024", "1k", false},
		{BroadcastThreshold, "1024", "1k", true},
		{"spark.network.timeout", "60s", "1min", true},
		{Adaptive, "TRUE", "true", true},
		{"spark.x.version", "3.10", "3.1", false},
		{Jars, "spark://a:1/x.jar", "spark://b:2/x.jar", true},
	} {
		if SameSetting(c.key, c.a, c.b) != c.same {
			t.Errorf("%+v", c)
		}
	}
}
