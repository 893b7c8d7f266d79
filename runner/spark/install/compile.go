package install

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"skewlab/internal/input"
	"skewlab/runner/cache"
)

// Compile makes a jar of one Java file, against the Spark in home, and keeps it under its fingerprint.
func (s *Spark) Compile(ctx context.Context, source, fingerprint, home string) (string, error) {
	dir, err := cache.Dir("jars")
	jar := filepath.Join(dir, fingerprint+"-"+versionAt(home)+".jar")
	if err != nil || exists(jar) {
		return jar, err
	}
	classes, err := os.MkdirTemp("", "skewlab-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(classes)
	if err := s.javac(ctx, source, home, classes); err != nil {
		return "", err
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(classes)), w.Close(), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return jar, renameio.WriteFile(jar, archive.Bytes(), 0o600)
}

// javac compiles for the oldest Java that both the Spark and the source allow. A cluster's Java
// may be older than this machine's, and the classes then run on any that could run them at all.
func (s *Spark) javac(ctx context.Context, source, home, classes string) error {
	own, _ := needsOf(versionAt(home))
	allowed := span{own.java.oldest, javaMajor(ctx, s.java())}
	var out []byte
	for _, release := range slices.Compact(slices.Sorted(slices.Values([]int{8, 11, 17, 21, allowed.newest}))) {
		if !allowed.has(release) {
			continue
		}
		args := []string{
			"-proc:none", "-Xlint:-options", "-encoding", "UTF-8",
			"-cp", filepath.Join(home, "jars", "*"), "-d", classes, source,
		}
		if release < allowed.newest { // Java 8 has no such flag
			args = append(args, "--release", strconv.Itoa(release))
		}
		var err error
		out, err = exec.CommandContext(ctx, s.java()+"c", args...).CombinedOutput()
		if err == nil {
			return nil
		}
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			return input.Errorf("compiling %s needs javac; install a whole JDK, or give a jar", source)
		}
	}
	return input.Errorf("%s does not compile:\n%s", source, strings.TrimSpace(string(out)))
}
