package tune

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARefusedFolderKeepsItsPermissions(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	if err := new(folder).create(dir); err == nil {
		t.Fatal("a folder with a user's file in it was taken")
	}
	info, err := os.Stat(dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := info.Mode().Perm(); got != 0o750 {
		t.Errorf("permissions are %o, want 750", got)
	}
}
