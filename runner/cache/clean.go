package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"skewlab/internal/input"
)

// Leftover is something that skewlab made, and can make again.
type Leftover struct {
	Path   string       `json:"path"`
	Bytes  int64        `json:"bytes"`
	Remove func() error `json:"-"`
}

// Clean shows to agree what is in the cache and what elsewhere lists, and removes all of it if agree says yes.
// Run folders and installs of Spark stay.
func Clean(elsewhere func() ([]Leftover, error), agree func([]Leftover) (bool, error)) error {
	lock, err := inUse()
	if err != nil {
		return err
	}
	free, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !free {
		return input.Errorf("a run is using what `clean` would remove; wait for it, or stop it")
	}
	defer lock.Close()
	leftovers, err := cached()
	if err != nil {
		return err
	}
	others, err := elsewhere()
	if err != nil {
		return err
	}
	leftovers = append(leftovers, others...)
	yes, err := agree(leftovers)
	if !yes || err != nil {
		return err
	}
	for _, leftover := range leftovers {
		err = errors.Join(err, leftover.Remove())
	}
	return err
}

func cached() ([]Leftover, error) {
	leftovers := []Leftover{}
	for _, kind := range []string{"datasets", "output", "jars", "facts", "classes"} {
		dir, err := Dir(kind)
		if err != nil {
			return nil, err
		}
		entries, _ := os.ReadDir(dir) // it may not be there yet
		for _, entry := range entries {
			if IsOwnName(entry.Name()) {
				path := filepath.Join(dir, entry.Name())
				leftovers = append(leftovers, Leftover{path, sizeOf(path), func() error { return os.RemoveAll(path) }})
			}
		}
	}
	return leftovers, nil
}

// sizeOf counts what it cannot read as nothing.
func sizeOf(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
