package cli

import (
	"os"
	"path/filepath"
	"testing"

	"skewlab/runner/cache"
)

func TestCleanListsFirstAndRemovesOnlyItsOwn(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root, _ := cache.Dir("")
	ours, kept := "datasets/0123456789abcdef", []string{"datasets/my-own", "spark-4.1.2"}
	for _, dir := range append(kept, ours) {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
		save(t, filepath.Join(root, dir, "file"), "12345")
	}
	listed := skewlab(t, 0, "clean")
	contains(t, listed.stdout+listed.stderr, "5 B  "+filepath.Join(root, ours), "Nothing was removed")
	contains(t, read(t, filepath.Join(root, ours, "file")), "12345")
	skewlab(t, 0, "clean", "--yes")
	if _, err := os.Stat(filepath.Join(root, ours)); err == nil {
		t.Error("the dataset is still there")
	}
	for _, dir := range kept {
		contains(t, read(t, filepath.Join(root, dir, "file")), "12345")
	}
}
