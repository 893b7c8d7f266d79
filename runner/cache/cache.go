// Package cache keeps what skewlab can make again, in its part of the user's cache folder.
package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns a folder of the cache. It may not exist yet.
func Dir(name string) (string, error) {
	root, err := os.UserCacheDir()
	return filepath.Join(root, "skewlab", name), err
}

// NewID names a run or a launch, and the folders that it has here or on a cluster.
func NewID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // it cannot fail
	return fmt.Sprintf("%x", id)
}

var ownName = regexp.MustCompile(`^[0-9a-f]{16}([0-9a-f]{8}\.json|\.jsa[.\d]*|-[\d.]*\.jar)?$`)

// IsOwnName reports whether a name is one that skewlab gives: a fingerprint or an id, and for a file an ending.
// Nothing of another name is ever removed.
func IsOwnName(name string) bool { return ownName.MatchString(name) }

// Scratch returns the folder for what a run's trials write, after removing what an earlier process left in it.
// It is not in the run folder, whose path may hold characters that SQL or Spark would read as syntax.
func Scratch(id string) (string, error) {
	root, err := Dir("output")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, id)
	return dir, errors.Join(os.RemoveAll(dir), os.MkdirAll(root, 0o700))
}

// Use keeps Clean away until the result is closed. Any number of runs can use the cache at once.
func Use(ctx context.Context) (io.Closer, error) {
	lock, err := inUse()
	if err != nil {
		return nil, err
	}
	_, err = lock.TryRLockContext(ctx, time.Second)
	return lock, err
}

func inUse() (*flock.Flock, error) {
	path, err := Dir("in-use.lock")
	return flock.New(path), errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700))
}
