package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"skewlab/runner/cache"
)

// readyMark is written last into what is installed, so that an interrupted install is redone.
const readyMark = "skewlab-ready"

// cached returns a folder in the cache, and first has install fill it unless it is whole.
func cached(ctx context.Context, name string, install func(dir string) error) (string, error) {
	dir, err := cache.Dir(filepath.Join("installed", name))
	if err != nil || exists(filepath.Join(dir, readyMark)) {
		return dir, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(filepath.Join(dir, readyMark)) { // by another process, meanwhile
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", err
	}
	return dir, renameio.WriteFile(filepath.Join(dir, readyMark), nil, 0o644)
}

// installedBefore lists the cache's whole installs whose names match a pattern.
func installedBefore(pattern string) []string {
	root, _ := cache.Dir("installed")
	entries, _ := os.ReadDir(root) // it may not be there yet
	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		if matched, _ := filepath.Match(pattern, entry.Name()); matched && exists(filepath.Join(dir, readyMark)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// installSpark returns the home of a version, which pip fetches once. It is tied to no Python,
// since a Spark's home holds its own copy of pyspark.
func installSpark(ctx context.Context, version, python string, progress io.Writer) (string, error) {
	dir, err := cached(ctx, "spark-"+version, func(dir string) error {
		fmt.Fprintf(progress, "Spark %s is not on this machine. Downloading it with pip (about 450 MB),\n"+
			"once, into %s\n", version, dir)
		venv := filepath.Join(dir, "pip")
		defer os.RemoveAll(venv)
		if err := runInstaller(ctx, "Spark "+version, python, "-m", "venv", venv); err != nil {
			return err
		}
		return runInstaller(ctx, "Spark "+version, filepath.Join(venv, "bin", "python"), "-m", "pip", "install",
			"--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", "--target", dir, "pyspark=="+version)
	})
	return filepath.Join(dir, "pyspark"), err
}

// installFromConda returns the folder of a package of conda-forge. Lacking says why it is needed.
func installFromConda(ctx context.Context, name, version, lacking string, progress io.Writer) (string, error) {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		return cached(ctx, name+"-"+version, func(dir string) error {
			fmt.Fprintf(progress, "%s. Downloading %s %s with %s,\nonce, into %s\n", lacking, name, version, tool, dir)
			return runInstaller(ctx, name+" "+version, tool, "create", "--yes", "--quiet", "--prefix", dir,
				"--override-channels", "--channel", "conda-forge", name+"="+version)
		})
	}
	return "", fmt.Errorf("%s; install one, or put micromamba or conda on PATH and skewlab will fetch it", lacking)
}

func runInstaller(ctx context.Context, what string, command ...string) error {
	out, err := Command(ctx, command[0], command[1:]...).CombinedOutput()
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case strings.Contains(string(out), "No matching distribution") && !strings.Contains(string(out), "from versions: none"):
		return fmt.Errorf("pip has no %s; check the version's number against `pip index versions pyspark`", what)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return fmt.Errorf("installing %s failed (%w); run again to retry, or name a Spark with --spark-home\n$ %s\n%s",
		what, err, strings.Join(command, " "), strings.Join(lines[max(0, len(lines)-12):], "\n"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
