package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	walkThroughs, _ = filepath.Abs("../docs/walk-throughs")
	codeBlock       = regexp.MustCompile("(?s)```(sh|yaml|sql)\n(.*?)```")
)

// walk saves a walk-through's files and runs its commands in a shell, each run for one launch unless it says
// otherwise. It returns what each block printed.
func walk(t *testing.T, page string) (printed []string) {
	t.Helper()
	shim := fmt.Sprintf(`skewlab() { case $* in *--launches*) ;; run\ * | resume\ *) set -- "$@" --launches 1 ;; esac; `+
		`SKEWLAB_TEST_MAIN=1 %q "$@"; }`, process(t).Path)
	for _, block := range codeBlock.FindAllStringSubmatch(read(t, filepath.Join(walkThroughs, page)), -1) {
		if name, _, _ := strings.Cut(block[2], "\n"); block[1] != "sh" {
			save(t, strings.TrimLeft(name, "#- "), block[2])
		} else {
			printed = append(printed, command(t, "bash", "-ec", shim+"\n"+block[2]))
		}
	}
	return printed
}

func TestAReproductionHasTheSameCause(t *testing.T) {
	slow(t)
	onSpark(t)
	t.Setenv("SPARK_SUBMIT_OPTS", "")
	if err := os.Symlink(knownCause("eventlog_v2_case-03"), "slow-job"); err != nil {
		t.Fatal(err)
	}
	printed := walk(t, "reproduce.md")
	logs, _ := filepath.Glob("bench/run/eventlogs/*")
	type diagnosis struct{ Findings []struct{ Kind, AQE string } }
	want := decode[diagnosis](t, skewlab(t, 0, "inspect", "slow-job", "--format", "json").stdout).Findings[0]
	got := decode[diagnosis](t, skewlab(t, 0, "inspect", logs[0], "--format", "json").stdout).Findings
	if len(got) == 0 || got[0] != want {
		t.Errorf("found %+v, want %+v first\n%s", got, want, printed[len(printed)-1])
	}
}

func TestTheSaltWalkThrough(t *testing.T) {
	slow(t)
	onSpark(t)
	printed := strings.Join(walk(t, "salt.md"), "\n")
	contains(t, printed+read(t, "for-the-pull-request.md"), "salt=16", "72 cores", "xxhash64", "| salt=4")
}

func (c testCluster) walkThrough(t *testing.T) {
	before := c.hdfs(t, "-ls", "-R", "/warehouse")
	contains(t, strings.Join(walk(t, "queue.md"), "\n"), "ran in root.bench", "Resuming partitions after 2 launches", "in all")
	if after := c.hdfs(t, "-ls", "-R", "/warehouse"); after != before {
		t.Errorf("the table was\n%sand is\n%s", before, after)
	}
}
