package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

var javaVersion = regexp.MustCompile(`version "(?:1\.)?(\d+)`)

// jdkHomes are the patterns of where Linux and macOS keep their JDKs.
var jdkHomes = []string{"/usr/lib/jvm/*", "/Library/Java/JavaVirtualMachines/*/Contents/Home"}

// javaIn is the java of a home, or with none, that on PATH.
func javaIn(home string) string {
	if home == "" {
		return "java"
	}
	return filepath.Join(home, "bin", "java")
}

func (s *Spark) java() string { return javaIn(s.Getenv("JAVA_HOME")) }

// javaMajor returns 0 if no Java runs by that name.
func javaMajor(ctx context.Context, java string) int {
	out, err := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	m := javaVersion.FindSubmatch(out)
	if err != nil || m == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(m[1]))
	return major
}

// otherJava returns the home of the newest Java in a span that the machine or the cache has, or "".
func otherJava(ctx context.Context, want span) (home string) {
	var homes []string
	for _, pattern := range jdkHomes {
		found, _ := filepath.Glob(pattern) // the patterns are sound
		homes = append(homes, found...)
	}
	for _, dir := range installedBefore("openjdk-*") {
		homes = append(homes, filepath.Join(dir, "lib", "jvm"))
	}
	newest := 0
	for _, candidate := range homes {
		if major := javaMajor(ctx, javaIn(candidate)); want.has(major) && major > newest {
			home, newest = candidate, major
		}
	}
	return home
}

// chooseJava returns the home of a Java in a span: the user's, which is "" if it is that on PATH,
// another on this machine, or else a new one.
func chooseJava(ctx context.Context, want span, progress io.Writer) (string, error) {
	if home := os.Getenv("JAVA_HOME"); want.has(javaMajor(ctx, javaIn(home))) {
		return home, nil
	}
	if home := otherJava(ctx, want); home != "" {
		return home, nil
	}
	lacking := fmt.Sprintf("Spark needs Java %d to %d, and this machine has none", want.oldest, want.newest)
	dir, err := installFromConda(ctx, "openjdk", strconv.Itoa(want.newest), lacking, progress)
	return filepath.Join(dir, "lib", "jvm"), cmp.Or(ctx.Err(), err)
}

// checkJava turns a failure deep in the JVM's start into a sentence. The user's own Spark keeps
// the user's own Java, since a measurement on another would not be of their set-up.
func (s *Spark) checkJava(ctx context.Context, want span) error {
	java := s.java()
	found := javaMajor(ctx, java)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case found == 0:
		return fmt.Errorf("no Java runs as %q, and Spark %s needs one. To mend it:\n  %s", java, s.Version,
			javaMend(ctx, want))
	case found == 21 && strings.HasPrefix(s.Version, "3.5."): // unsupported, but it runs, and sites do use it
	case !want.has(found):
		return fmt.Errorf("%q is Java %d, and Spark %s needs %d to %d. To mend it:\n  %s",
			java, found, s.Version, want.oldest, want.newest, javaMend(ctx, want))
	}
	return nil
}

// javaMend names Java 17 for an install, since every Spark runs on it.
func javaMend(ctx context.Context, want span) string {
	_, noDNF := exec.LookPath("dnf")
	installed := otherJava(ctx, want)
	switch {
	case installed != "":
		return "export JAVA_HOME=" + installed
	case runtime.GOOS == "darwin":
		return `brew install openjdk@17 && export JAVA_HOME="$(brew --prefix openjdk@17)"`
	case noDNF == nil:
		return "sudo dnf install java-17-openjdk-headless && export JAVA_HOME=/usr/lib/jvm/jre-17"
	}
	return "sudo apt-get install openjdk-17-jre-headless && export JAVA_HOME=/usr/lib/jvm/java-17-openjdk-" + runtime.GOARCH
}
