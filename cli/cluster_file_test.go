package cli

import (
	"strings"
	"testing"
)

func TestPlanShowsWhereAndAsWhomALaunchRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	got := skewlab(t, 0, "plan", example("own-app.yaml"), "--cluster", example("cluster.yaml"),
		"--principal", "etl@REALM", "--keytab", save(t, "etl.keytab", "")).stdout
	contains(t, got, "--master yarn --deploy-mode cluster --queue bench --principal etl@REALM --keytab /",
		"spark.executor.instances=18",
		"spark.executor.memory=8g", "spark.eventLog.dir=hdfs:///tmp/skewlab/")
	save(t, "k.yaml", "master: k8s://https://api:6443\ndeploy_mode: cluster\nproxy_user: etl\n"+
		"conf: {spark.hadoop.fs.s3a.secret.key: hunter2}")
	got = skewlab(t, 0, "plan", example("salt-factor.yaml"), "--cluster", "k.yaml").stdout
	contains(t, got, "env HADOOP_PROXY_USER=etl spark-submit --master k8s://https://api:6443 --deploy-mode cluster",
		"driverEnv.HADOOP_PROXY_USER=etl")
	if strings.Contains(got, "hunter2") || strings.Contains(got, "127.0.0.1") {
		t.Error(got)
	}
}

func TestWhatAClusterCannotDoIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range [][3]string{
		{"master: yarn-cluster", "", "the mode under `deploy_mode`"},
		{"queue: bench", "", "only YARN has queues"},
		{"master: yarn\nqueu: bench", "", "c.yaml:2"},
		{"master: spark://a:7077\ndeploy_mode: cluster", "", "use `deploy_mode: client`"},
		{"master: yarn\nstaging: hdfs:///it's", "", "can hold only"},
		{"master: yarn\nprincipal: etl", "", "go together"},
		{"master: yarn\nconf: {spark.yarn.queue: other}", "", "write it as `queue`"},
		{"master: yarn", "spark.yarn.queue: [other]", "is fixed for a run"},
		{"master: yarn", "spark.cores.max: [8]", "vary spark.executor.instances"},
		{"master: yarn", "spark.driver.memoryOverhead: [1g]", "in client mode"},
		{"master: spark://a:7077", "spark.executor.instances: [8]", "vary spark.cores.max"},
	} {
		save(t, "e.yaml", shortQuery+"measure: {control: true}\nvary:\n  "+c[1])
		contains(t, skewlab(t, 2, "plan", "e.yaml", "--cluster", save(t, "c.yaml", c[0])).stderr, c[2])
	}
}

func TestBaselineTakesProductionsTuningAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "prod", `{"Event":"SparkListenerLogStart","Spark Version":"3.5.5"}
{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.executor.memory":"14g",`+
		`"spark.sql.shuffle.partitions":"900","spark.memory.fraction":"0.7",`+
		`"spark.executor.extraJavaOptions":"-XX:+IgnoreUnrecognizedVMOptions --add-opens=a=b -XX:+UseParallelGC `+
		`-javaagent:/x.jar -Dpassword=hunter2",`+
		`"spark.yarn.queue":"prod","spark.sql.warehouse.dir":"/w",`+
		`"spark.sql.catalog.c.token":"hunter2","spark.app.id":"application_1_1"}}
`)
	save(t, "e.yaml", shortQuery+"  spark.memory.fraction: 0.5\nbaseline_from: prod\n"+
		"vary: {spark.sql.shuffle.partitions: [200]}\ncluster: {master: yarn, conf: {spark.executor.memory: 1g}}")
	arms := decode[struct {
		Arms []struct{ Settings map[string]string }
	}](t, skewlab(t, 0, "plan", "e.yaml", "--format", "json").stdout).Arms
	if got := arms[0].Settings; len(got) != 4 || got["spark.executor.memory"] != "14g" || got["spark.memory.fraction"] != "0.5" ||
		got["spark.executor.extraJavaOptions"] != "-XX:+UseParallelGC" || got["spark.sql.shuffle.partitions"] != "900" {
		t.Errorf("the baseline has %v", got)
	}
	save(t, "e.yaml", strings.Replace(read(t, "e.yaml"), "[200]", "[900]", 1))
	contains(t, skewlab(t, 2, "plan", "e.yaml").stderr, "cannot take effect")
}
