package install

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

// pythonScript answers as Python 3.minor does, and installs a Spark as pip would after running `first`.
func pythonScript(minor, first string) string {
	return `#!/bin/sh
PATH=/usr/bin:/bin
case "$2" in
  *find_spec*) exit 1 ;;
  *version_info*) echo ` + minor + ` "$0" ;;
  venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
  pip) while [ "$1" != --target ]; do shift; done
    ` + first + `
    mkdir -p "$2/pyspark/jars" "$2/pyspark/bin" && cp "$0" "$2/pyspark/bin/spark-submit"
    touch "$2/pyspark/jars/spark-core_2.13-${3#pyspark==}.jar" ;;
esac
`
}

func findAll(t *testing.T, wanted Wanted) map[string]*Spark {
	t.Helper()
	found, err := FindAll(t.Context(), wanted, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestInterruptedInstallIsRedone(t *testing.T) {
	python := filepath.Join(bareMachine(t, "25.0.1"), "python3")
	write(t, python, pythonScript("15", `touch "$2/half"; echo No space left on device; exit 1`))
	if _, err := Find(t.Context(), "", io.Discard); err == nil || !strings.Contains(err.Error(), "No space left") {
		t.Fatalf("a failed install gave %v", err)
	}
	write(t, python, pythonScript("15", `[ -e "$2/half" ] && exit 9`))
	for _, downloads := range []bool{true, false} {
		var said strings.Builder
		found, err := Find(t.Context(), "", &said)
		if err != nil || found.Version != LatestVersion || strings.Contains(said.String(), "Downloading") != downloads {
			t.Fatalf("found %+v, %v, saying %q", found, err, said.String())
		}
	}
}

func TestComparedSparksShareWhatTheyCan(t *testing.T) {
	bin := bareMachine(t, "25.0.1")
	for _, java := range []string{"11", "17", "21"} {
		write(t, filepath.Join(bin, "jvm", java, "bin", "java"), javaScript(java))
	}
	for name, minor := range map[string]string{"python3": "15", "python3.11": "11", "python3.10": "10"} {
		write(t, filepath.Join(bin, name), pythonScript(minor, ""))
	}
	for _, c := range []struct {
		wanted        Wanted
		java, pythons string
	}{
		{Wanted{Names: []string{""}}, ".", "python3"},
		{Wanted{Names: []string{"4.1.2"}}, "21", "python3.11"},
		{Wanted{Names: []string{"", "3.5.5"}}, "17", "python3.11 python3.11"},
		{Wanted{Names: []string{"3.3.4", "4.3.0"}}, "17", "python3.10 python3"},
		{Wanted{Names: []string{""}, Version: "4.1.2", Java: 17}, "17", "python3.11"},
	} {
		found := findAll(t, c.wanted)
		for i, name := range c.wanted.Names {
			java := filepath.Base(found[name].Getenv("JAVA_HOME"))
			python := filepath.Base(found[name].Getenv("PYSPARK_PYTHON"))
			if java != c.java || python != strings.Fields(c.pythons)[i] {
				t.Errorf("%+v: %q has Java %s and %s", c.wanted, name, java, python)
			}
		}
	}
}

func TestWhatCannotBeInstalledSaysWhy(t *testing.T) {
	const unknown = "echo '(from versions: 4.3.0) No matching distribution found'; exit 1"
	for _, c := range []struct{ java, python, version, want string }{
		{"11", "15", "4.3.0", "needs Java 17 to 25, and this machine has none; install one, or put micromamba"},
		{"17", "15", "3.5.5", "needs Python 3.8 to 3.11"},
		{"17", "10", "3.2.4", "runs need 3.3 or later"},
		{"17", "15", "4.3.77", "pip has no Spark 4.3.77"},
	} {
		write(t, filepath.Join(bareMachine(t, c.java), "python3"), pythonScript(c.python, unknown))
		_, err := FindAll(t.Context(), Wanted{Names: []string{c.version}}, io.Discard)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
