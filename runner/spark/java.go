package spark

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

var javaVersion = regexp.MustCompile(`version "(?:1\.)?(\d+)`)

// checkJava turns a failure deep in the JVM's start into a sentence.
func (s *Install) checkJava(ctx context.Context) error {
	var major, minor int
	if _, err := fmt.Sscanf(s.Version, "%d.%d", &major, &minor); err != nil {
		return nil // a wrapper picks its own Java
	}
	if major < 3 || (major == 3 && minor < 3) {
		return fmt.Errorf("the Spark in %s is %s, and runs need 3.3 or later; name another with --spark-home", s.Home, s.Version)
	}
	if s.siteChoosesJava() {
		return nil
	}
	oldest, newest := 17, 25
	switch {
	case major == 3 && minor < 5:
		oldest, newest = 8, 17
	case major == 3:
		oldest, newest = 8, 21
	case major == 4 && minor < 2:
		newest = 21
	}
	java := s.java()
	out, err := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	m := javaVersion.FindSubmatch(out)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || m == nil {
		return fmt.Errorf("no Java runs as %q, and Spark %s needs one. To mend it:\n  %s", java, s.Version, javaMend())
	}
	if found, _ := strconv.Atoi(string(m[1])); found < oldest || found > newest {
		return fmt.Errorf("%q is Java %d, and Spark %s needs %d to %d. To mend it:\n  %s", java, found, s.Version, oldest, newest, javaMend())
	}
	return nil
}

func (s *Install) java() string {
	if home := s.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}

func javaMend() string {
	has := func(program string) bool { _, err := exec.LookPath(program); return err == nil }
	installed, _ := filepath.Glob("/usr/lib/jvm/*-17-*/bin/java")
	switch {
	case len(installed) > 0:
		return "export JAVA_HOME=" + strings.TrimSuffix(installed[0], "/bin/java")
	case runtime.GOOS == "darwin":
		return `brew install openjdk@17 && export JAVA_HOME="$(brew --prefix openjdk@17)"`
	case has("dnf"):
		return "sudo dnf install java-17-openjdk-headless && export JAVA_HOME=/usr/lib/jvm/jre-17"
	}
	return "sudo apt-get install openjdk-17-jre-headless && export JAVA_HOME=/usr/lib/jvm/java-17-openjdk-" + runtime.GOARCH
}
