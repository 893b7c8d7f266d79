package generator

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"skewlab/internal/input"
)

const (
	oldSpec = "tables: {t: {rows: 20k, columns: {a: {type: int64, keys: 9}}}, gone: {rows: 5, " +
		"columns: {a: {type: int64, keys: 9}}}}"
	newSpec = "tables: {t: {rows: 100, columns: {a: {type: int64, keys: 9}}}}"
)

func put(dir, name, text string) {
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
}

// contents returns every file's bytes by its path.
func contents(dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	}))
	return files
}

func TestReusedOnlyWhenWhole(t *testing.T) {
	const part = "t/part-00001.parquet"
	w := generate(t, oldSpec)
	whole := contents(w.dir)
	for name, damage := range map[string]func(){
		"no file":     func() { os.Remove(filepath.Join(w.dir, part)) },
		"no manifest": func() { os.Remove(filepath.Join(w.dir, manifestName)) },
		"cut short":   func() { put(w.dir, part, whole[part][:100]) },
		"a byte":      func() { put(w.dir, part, whole[part][:200]+"\xff"+whole[part][201:]) },
		"a copy":      func() { put(w.dir, "t/part-00009.parquet", whole[part]) },
	} {
		if m := w.again(oldSpec, true); !reflect.DeepEqual(m, w.Manifest) {
			t.Fatalf("reuse gave %+v, want %+v", m, w.Manifest)
		}
		damage()
		w.again(oldSpec, false)
		if !reflect.DeepEqual(contents(w.dir), whole) {
			t.Fatalf("%s: not mended", name)
		}
	}
}

func TestReplacingKeepsOtherFiles(t *testing.T) {
	w, want := generate(t, oldSpec), contents(generate(t, newSpec).dir)
	for _, name := range []string{"notes.txt", "t/.DS_Store", "gone/mine.csv", "other/part-00000.parquet"} {
		put(w.dir, name, "mine")
		want[name] = "mine"
	}
	w.again(newSpec, false)
	if !reflect.DeepEqual(contents(w.dir), want) {
		t.Error("the folder should hold the new dataset and the other files, and no more")
	}
}

func TestTablesAreNotLostUnasked(t *testing.T) {
	w := generate(t, oldSpec)
	before := contents(w.dir)
	_, _, err := Generate(t.Context(), parse(t, newSpec, 1), w.dir, Options{})
	refusal, ok := errors.AsType[*input.Error](err)
	if !ok || !strings.Contains(refusal.Message, "lacks: gone; choose another folder, or add --replace") {
		t.Errorf("got %v", err)
	}
	if !reflect.DeepEqual(contents(w.dir), before) {
		t.Error("the folder changed")
	}
	if _, reused, err := Generate(t.Context(), parse(t, oldSpec, 2), w.dir, Options{}); err != nil || reused {
		t.Errorf("the same tables at another scale: reused %v, %v", reused, err)
	}
}

func TestOtherFilesInTheWay(t *testing.T) {
	for _, name := range []string{manifestName, "t", "t/part-00000.parquet", "t/dt=1/x.parquet"} {
		dir := t.TempDir()
		put(dir, name, "{}")
		_, _, err := Generate(t.Context(), parse(t, newSpec, 1), dir, Options{})
		if _, ok := errors.AsType[*input.Error](err); !ok || !reflect.DeepEqual(contents(dir), map[string]string{name: "{}"}) {
			t.Errorf("%s: error %v, leaving %v", name, err, contents(dir))
		}
	}
}

func TestInterruptKeepsTheOldDataset(t *testing.T) {
	w := generate(t, oldSpec)
	before := contents(w.dir)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, _, err := Generate(ctx, parse(t, everySource, 1), w.dir, Options{Replace: true, Progress: func(int64, int64) { cancel() }})
	if !errors.Is(err, context.Canceled) || !reflect.DeepEqual(contents(w.dir), before) {
		t.Errorf("error %v, or the folder changed", err)
	}
}

// Each step leaves the folder as a kill at that moment would.
func TestRecoveryFromEveryCrash(t *testing.T) {
	fresh := contents(generate(t, newSpec).dir)
	for crash := range 7 {
		w := generate(t, oldSpec)
		f := folder(w.dir)
		put(w.dir, "t/_mine", "mine")
		want := contents(w.dir)
		must(0, os.MkdirAll(f.retired(), 0o777))
		steps := []func(){
			func() { put(f.staged(), "t/part-00000.parquet", fresh["t/part-00000.parquet"]) },
			func() { put(f.staged(), manifestName, fresh[manifestName]) },
			func() { must(0, move(w.dir, f.retired(), manifestName)) },
			func() { must(0, move(w.dir, f.retired(), "gone")) },
			func() { must(0, move(w.dir, f.retired(), "t")) },
			func() { must(0, move(f.staged(), w.dir, "t")) },
			func() { must(0, move(f.staged(), w.dir, manifestName)) },
		}
		for _, step := range steps[:crash+1] {
			step()
		}
		spec := oldSpec
		if crash > 0 {
			spec, want = newSpec, map[string]string{"t/_mine": "mine"}
			maps.Copy(want, fresh)
		}
		w.again(spec, true)
		if !reflect.DeepEqual(contents(w.dir), want) {
			t.Errorf("a crash after step %d was not cleared up", crash)
		}
	}
}

func TestCallsTakeTurns(t *testing.T) {
	d, dir := parse(t, oldSpec, 1), filepath.Join(t.TempDir(), "new", "folder")
	var wg sync.WaitGroup
	var writers atomic.Int32
	for range 4 {
		wg.Go(func() {
			if _, reused, err := Generate(t.Context(), d, dir, Options{}); err != nil {
				t.Error(err)
			} else if !reused {
				writers.Add(1)
			}
		})
	}
	wg.Wait()
	if writers.Load() != 1 {
		t.Errorf("written %d times", writers.Load())
	}
}

func TestTooLargeForTheDisk(t *testing.T) {
	dir := t.TempDir()
	d := parse(t, "tables: {t: {rows: 1000B, columns: {c: {type: string, bytes: 1m}}}}", 1)
	_, _, err := Generate(t.Context(), d, dir, Options{})
	if err == nil || !strings.Contains(err.Error(), "needs about 1 EB") || len(contents(dir)) != 0 {
		t.Errorf("got %v", err)
	}
}

func TestUncachedWritesKeepEveryByte(t *testing.T) {
	var u uncachedFile
	for _, size := range []int{5<<20 + 3, 0, 2 << 20} {
		dir, want := t.TempDir(), strings.Repeat("1234567", size/7+1)[:size]
		file := must(os.Create(filepath.Join(dir, "f")))
		u.reset(file)
		must(u.Write([]byte(want[:size/3])))
		must(u.Write([]byte(want[size/3:])))
		if err := errors.Join(u.flush(), file.Close()); err != nil || contents(dir)["f"] != want {
			t.Errorf("%d bytes differ: %v", size, err)
		}
	}
}
