package install

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"skewlab/internal/input"
)

// Wanted says which Sparks a run needs.
type Wanted struct {
	// Names are versions and folders, and "" for the Spark that Find finds.
	Names []string
	Home  string // --spark-home
	// A run that is resumed goes on with the Spark and the major version of Java that it began on.
	Version string
	Java    int
}

// Find returns the first of: home, SPARK_HOME, spark-submit on PATH, an installed pyspark, and the
// latest Spark in the cache folder, which it installs if need be, saying so on progress.
func Find(ctx context.Context, home string, progress io.Writer) (*Spark, error) {
	found, err := FindAll(ctx, Wanted{Names: []string{""}, Home: home}, progress)
	return found[""], err
}

// FindAll returns Sparks by name. They share one Java, and one Python where they can,
// so that a comparison of them is of Spark alone.
func FindAll(ctx context.Context, wanted Wanted, progress io.Writer) (map[string]*Spark, error) {
	all := map[string]*Spark{}
	shared := needs{span{0, 1000}, span{0, 1000}}
	for _, name := range wanted.Names {
		found, err := wanted.locate(ctx, name)
		if err != nil {
			return nil, err
		}
		all[name] = found
		if found.Version == "" { // a wrapper picks its own Java
			continue
		}
		own, runs := needsOf(found.Version)
		if !runs {
			return nil, input.Errorf("the Spark from %s is %s, and runs need 3.3 or later; name another",
				found.Origin, found.Version)
		}
		shared = needs{shared.java.narrow(own.java), shared.python.narrow(own.python)}
	}
	if own := all[""]; len(all) == 1 && own != nil && own.Origin != fromCache {
		if own.Version == "" || own.siteChoosesJava() {
			return all, nil
		}
		return all, own.checkJava(ctx, shared.java)
	}
	javaHome, err := chooseJava(ctx, shared.java.narrow(span{wanted.Java, wanted.Java}), progress)
	if err != nil {
		return nil, err
	}
	for _, name := range wanted.Names {
		if err := all[name].equip(ctx, javaHome, shared.python, progress); err != nil {
			return nil, err
		}
	}
	return all, nil
}

const fromCache = "the cache"

// locate gives a Spark of the cache by its version alone, since it may have to be installed.
func (w Wanted) locate(ctx context.Context, name string) (*Spark, error) {
	if filepath.IsAbs(name) {
		return At(name, "spark_version")
	}
	if name == "" {
		if found, err := locate(ctx, w.Home); found != nil || err != nil {
			return found, err
		}
	}
	return &Spark{Version: cmp.Or(name, w.Version, LatestVersion), Origin: fromCache}, nil
}

// equip gives a Spark its Java and its Python, and installs it if it is the cache's.
func (s *Spark) equip(ctx context.Context, javaHome string, sharedPython span, progress io.Writer) error {
	own, known := needsOf(s.Version)
	if !known {
		return nil
	}
	isNew := s.Origin == fromCache && len(installedBefore("spark-"+s.Version)) == 0
	python, err := choosePython(ctx, own.python.narrow(sharedPython), isNew, progress)
	if err != nil {
		return err
	}
	if s.Origin == fromCache {
		home, err := installSpark(ctx, s.Version, python, progress)
		if err != nil {
			return err
		}
		installed, err := At(home, fromCache)
		if err != nil {
			return err
		}
		*s = *installed
	}
	s.Env = append(s.Env, "PYSPARK_PYTHON="+python, "PYSPARK_DRIVER_PYTHON="+python)
	if javaHome != "" {
		s.Env = append(s.Env, "JAVA_HOME="+javaHome)
	}
	return nil
}
