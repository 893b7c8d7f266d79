package spark

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/runner/spark/install"
)

func TestSparkIsAskedWithTheApplicationsCode(t *testing.T) {
	conf := t.TempDir()
	defaults := []byte("spark.jars.ivy /i\nspark.jars /site.jar\n")
	if err := os.WriteFile(filepath.Join(conf, "spark-defaults.conf"), defaults, 0o600); err != nil {
		t.Fatal(err)
	}
	app := install.FileURI("/app.jar")
	for want, jars := range map[string][]*input.Node{
		"/site.jar," + app: nil, "/site.jar," + install.FileURI("/lib.jar") + "," + app: {{Text: "/lib.jar"}},
	} {
		sub := submission{spark: &install.Spark{Conf: conf}, settings: map[string]string{}}
		sub.addCodeOf(&spec.Workload{Kind: "app", File: &input.Node{Text: "/app.jar"}, Jars: jars,
			Packages: []string{"a:b:1"}}, true)
		if sub.settings["spark.jars"] != want || sub.settings["spark.jars.packages"] != "a:b:1" {
			t.Errorf("got %v, want the jars %s", sub.settings, want)
		}
	}
}

func TestAJavaSourceHasTheClassesThatItDeclares(t *testing.T) {
	file := filepath.Join(t.TempDir(), "Job.java")
	if err := os.WriteFile(file, []byte("package shop; class Job { static class Names {} }"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := withoutDeclared([]string{"shop.Job$Names", "com.vendor.Name"}, &input.Node{Text: file})
	if err != nil || !slices.Equal(got, []string{"com.vendor.Name"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
