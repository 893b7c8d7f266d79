// Package install finds a Spark on this machine, or installs one.
package install

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"skewlab/internal/input"
)

// Spark is an install of Spark that can be started.
type Spark struct {
	Submit  string `json:"spark_submit"`
	Home    string `json:"home,omitempty"`    // "" behind a site's own spark-submit wrapper
	Version string `json:"version,omitempty"` // "" likewise
	Origin  string `json:"origin"`            // how it was found
	// Conf is the folder of the site's settings, once Spark itself has said where that is.
	Conf string `json:"-"`
	// Env is what its processes need beyond the user's environment.
	Env []string `json:"env,omitempty"`
}

func locate(ctx context.Context, home string) (*Spark, error) {
	if home != "" {
		return At(home, "--spark-home")
	}
	if home = os.Getenv("SPARK_HOME"); home != "" {
		return At(home, "SPARK_HOME")
	}
	if submit, err := exec.LookPath("spark-submit"); err == nil {
		found := &Spark{Submit: submit, Origin: "PATH"}
		if resolved, err := filepath.EvalSymlinks(submit); err == nil {
			prefix := filepath.Dir(filepath.Dir(resolved))
			for _, home := range append(pysparkIn(prefix), prefix) {
				if version := versionAt(home); version != "" {
					found.Home, found.Version = home, version
				}
			}
		}
		return found, nil
	}
	const where = "import importlib.util as u, sys; " +
		"print(u.find_spec('pyspark').submodule_search_locations[0]); print(sys.executable)"
	out, err := exec.CommandContext(ctx, userPython(), "-c", where).Output()
	home, interpreter, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if err != nil || versionAt(home) == "" {
		return nil, ctx.Err()
	}
	found, err := At(home, "pyspark")
	if err == nil {
		found.Env = append(found.Env, "PYSPARK_PYTHON="+interpreter)
	}
	return found, err
}

// At returns the Spark whose home is named by origin.
func At(home, origin string) (*Spark, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	submit := filepath.Join(home, "bin", "spark-submit")
	if _, err := exec.LookPath(submit); err != nil {
		return nil, input.Errorf("%s is %s, which has no bin/spark-submit; point it to a Spark folder, "+
			"or leave it out", origin, home)
	}
	env := []string{"SPARK_HOME=" + home}
	return &Spark{Submit: submit, Home: home, Version: versionAt(home), Origin: origin, Env: env}, nil
}

// pysparkIn lists the pyspark packages of a virtual or conda environment.
func pysparkIn(prefix string) []string {
	var homes []string
	entries, _ := os.ReadDir(filepath.Join(prefix, "lib"))
	for _, entry := range entries {
		home := filepath.Join(prefix, "lib", entry.Name(), "site-packages", "pyspark")
		if entry.IsDir() && versionAt(home) != "" {
			homes = append(homes, home)
		}
	}
	return homes
}

var coreJar = regexp.MustCompile(`^spark-core_[\d.]+-(\d+\.\d+\.\d+)`)

func versionAt(home string) string {
	jars, _ := os.ReadDir(filepath.Join(home, "jars"))
	for _, jar := range jars {
		if m := coreJar.FindStringSubmatch(jar.Name()); m != nil {
			return m[1]
		}
	}
	return ""
}

// FileURI keeps a local path whole, whatever it holds.
func FileURI(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	return strings.ReplaceAll((&url.URL{Scheme: "file", Path: path}).String(), ",", "%2C")
}
