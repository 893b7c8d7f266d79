package install

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func javaScript(version string) string {
	return "#!/bin/sh\necho 'openjdk version \"" + version + "\"' >&2\n"
}

// bareMachine has only the given Java on its PATH, which it returns.
func bareMachine(t *testing.T, java string) string {
	t.Helper()
	bin := t.TempDir()
	if java != "" {
		write(t, filepath.Join(bin, "java"), javaScript(java))
	}
	for _, name := range []string{"SPARK_HOME", "JAVA_HOME", "PYSPARK_PYTHON", "SPARK_CONF_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", bin)
	kept := jdkHomes
	jdkHomes = []string{filepath.Join(bin, "jvm", "*")}
	t.Cleanup(func() { jdkHomes = kept })
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return bin
}

func sparkLayout(t *testing.T, version string) string {
	t.Helper()
	home := t.TempDir()
	write(t, filepath.Join(home, "bin", "spark-submit"), "#!/bin/sh\n")
	write(t, filepath.Join(home, "jars", "spark-core_2.13-"+version+".jar"), "")
	return home
}

func TestOrderOfSearch(t *testing.T) {
	bin := bareMachine(t, "17.0.2")
	want := func(flag, version string) {
		t.Helper()
		found, err := Find(t.Context(), flag, io.Discard)
		if err != nil || found.Version != version {
			t.Fatalf("found %+v, %v; want %s", found, err, version)
		}
	}
	write(t, filepath.Join(bin, "python3"), "#!/bin/sh\necho "+sparkLayout(t, "3.3.4")+"\necho /bin/python3\n")
	want("", "3.3.4")
	submit := filepath.Join(sparkLayout(t, "3.4.1"), "bin", "spark-submit")
	if err := os.Symlink(submit, filepath.Join(bin, "spark-submit")); err != nil {
		t.Fatal(err)
	}
	want("", "3.4.1")
	t.Setenv("SPARK_HOME", sparkLayout(t, "3.5.5"))
	want("", "3.5.5")
	want(sparkLayout(t, "4.1.2"), "4.1.2")
}

func TestUnfitJavaGetsItsMend(t *testing.T) {
	for java, want := range map[string]string{
		"": "no Java runs", "1.8.0_392": "is Java 8", "11.0.2": "is Java 11", "25": "is Java 25",
	} {
		bareMachine(t, java)
		_, err := Find(t.Context(), sparkLayout(t, "4.1.2"), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "export JAVA_HOME=") {
			t.Errorf("Java %q: got %v, want %q and a command", java, err, want)
		}
	}
}
