package install

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestJavaIsCompiledForTheOldestJavaThatCanRunIt(t *testing.T) {
	if testing.Short() {
		t.Skip("runs javac")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	compile := func(version, text string) (string, error) {
		source, home := filepath.Join(t.TempDir(), "Job.java"), sparkLayout(t, version)
		write(t, filepath.Join(home, "jars", "spark-core_2.13-"+version+".jar"), "PK\x05\x06"+strings.Repeat("\x00", 18))
		write(t, source, text)
		return (&Spark{}).Compile(t.Context(), source, strings.Fields(text)[0], home)
	}
	for _, c := range []struct {
		spark, text string
		java        int
	}{{"3.5.5", "class Job {}", 8}, {"3.5.5", "record Job() {}", 17}, {"4.3.0", "class Job {}", 17}} {
		path, err := compile(c.spark, c.text)
		if err != nil {
			t.Fatal(err)
		}
		jar, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		class, err := fs.ReadFile(jar, "Job.class")
		if jar.Close(); err != nil || int(class[7])-44 != c.java {
			t.Errorf("%+v: %v, class file % x", c, err, class[:8])
		}
	}
	if _, err := compile("4.3.0", "final class Job {"); err == nil || !strings.Contains(err.Error(), "Job.java:1") {
		t.Errorf("bad source gave %v", err)
	}
}
