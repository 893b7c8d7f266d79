package spark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// PinnedVersion is the Spark that is installed where there is none.
const PinnedVersion = "4.1.2"

// Pinned returns that version of Spark from the cache folder, installing it first if need be.
func Pinned(ctx context.Context, version string, progress io.Writer) (*Install, error) {
	dir, err := CacheDir("spark-" + version)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	// An environment cannot be renamed into place, so a mark, written last, says that it is whole.
	mark := filepath.Join(dir, "skewlab-ready")
	python := filepath.Join(dir, "bin", "python")
	if !exists(mark) || !exists(python) || len(pysparkIn(dir)) == 0 {
		if err := install(ctx, version, dir, progress); err != nil {
			return nil, err
		}
		if err := renameio.WriteFile(mark, nil, 0o644); err != nil {
			return nil, err
		}
	}
	found, err := At(pysparkIn(dir)[0], "the cache")
	if err != nil {
		return nil, err
	}
	found.Env = append(found.Env, "PYSPARK_PYTHON="+python, "PYSPARK_DRIVER_PYTHON="+python)
	if jdk := filepath.Join(dir, "lib", "jvm"); exists(jdk) {
		found.Env = append(found.Env, "JAVA_HOME="+jdk)
	}
	return found, nil
}

func install(ctx context.Context, version, dir string, progress io.Writer) error {
	what, commands, err := recipe(ctx, version, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Spark %s is not on this machine. Downloading %s,\nonce, into %s\n", version, what, dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for _, args := range commands {
		cmd := Command(ctx, args[0], args[1:]...)
		out, err := cmd.CombinedOutput()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			lines := strings.Split(strings.TrimSpace(string(out)), "\n")
			return fmt.Errorf("installing Spark failed (%w); run again to retry, or name a Spark with --spark-home\n$ %s\n%s",
				err, strings.Join(args, " "), strings.Join(lines[max(0, len(lines)-12):], "\n"))
		}
	}
	if len(pysparkIn(dir)) == 0 {
		return fmt.Errorf("the install left no Spark in %s; name one with --spark-home", dir)
	}
	return nil
}

func recipe(ctx context.Context, version, dir string) (what string, commands [][]string, err error) {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err == nil {
			return "it with Java 17 and Python from conda-forge (about 800 MB)", [][]string{{
				tool, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge",
				"pyspark=" + version, "openjdk=17", "python=3.11",
			}}, nil
		}
	}
	if exec.CommandContext(ctx, python(), "-c", "import sys; sys.exit(sys.version_info < (3, 10))").Run() != nil {
		return "", nil, errors.New("found no Spark, and installing one needs micromamba, conda or Python 3.10 or later; " +
			"install one of those, or name a Spark with --spark-home")
	}
	// pip brings no Java, so say that before the download.
	if err := (&Install{Version: version}).checkJava(ctx); err != nil {
		return "", nil, err
	}
	return "pyspark with pip (about 450 MB)", [][]string{
		{python(), "-m", "venv", dir},
		{filepath.Join(dir, "bin", "python"), "-m", "pip", "install", "--quiet", "pyspark==" + version},
	}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
