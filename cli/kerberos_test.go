package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnderKerberos(t *testing.T) {
	if c := within(t, "kerberos"); c != "" {
		runChecks(t, c.running, append(c.logins(), clusterCheck{"NoTicket", c.noTicket}))
	}
}

func TestUnderKerberosOnJava17(t *testing.T) {
	slow(t)
	if c := within(t, "kerberos", "JAVA_HOME="+filepath.Join(tool(t, "conda_tool openjdk=17 java"), "../../lib/jvm")); c != "" {
		runChecks(t, c.running, c.logins())
	}
}

func (c testCluster) kinit(t *testing.T, lifetime string) {
	t.Helper()
	command(t, "kinit", "-l", lifetime, "-k", "-t", c.file("alice.keytab"), "alice")
}

func (c testCluster) logins() []clusterCheck {
	return []clusterCheck{
		{"Ticket", func(t *testing.T) { c.runsAs(t, "alice", "--cluster", c.with(t, "deploy_mode: cluster", "")) }},
		{"ProxyUser", func(t *testing.T) { c.runsAs(t, "bob", "--cluster", c.with(t), "--proxy-user", "bob") }},
		{"Keytab", func(t *testing.T) {
			command(t, "kdestroy")
			c.runsAs(t, "alice", "--cluster", c.with(t), "--principal", "alice@SKEWLAB.TEST", "--keytab", c.file("alice.keytab"))
		}},
	}
}

func (c testCluster) runsAs(t *testing.T, user string, flags ...string) {
	run := judgesRewrites(t, t.Name() == "TestUnderKerberos/Ticket", flags...)
	id := run.Launches[0].Application.ID
	contains(t, read(t, c.file("logs/resourcemanager.log")), "appId="+id+",name=skewlab own-sql,user="+user+",")
	command(t, "kinit", "-k", "-t", c.file("hadoop.keytab"), "hadoop/node1")
	files := c.hdfs(t, "-ls", "-R", "/history/"+id+"*", "/tmp/skewlab/skewlab-"+user)
	c.kinit(t, "8h")
	contains(t, files, "/history/"+id, "/orders/part-")
	for line := range strings.Lines(files) {
		if strings.HasPrefix(line, "-rw") && strings.Fields(line)[2] != user {
			t.Errorf("not %s's: %s", user, line)
		}
	}
}

func (c testCluster) noTicket(t *testing.T) {
	const says = "you have no Kerberos ticket, or it has ended"
	args := []string{"run", save(t, "e.yaml", sleeper(1)+", mode: cold, threshold: 0}"), "--cluster", c.with(t), "--out", "run"}
	command(t, "kdestroy")
	contains(t, skewlab(t, 2, args...).stderr, says)
	if _, err := os.Stat("run"); err == nil {
		t.Fatal("a refused run left a folder")
	}
	c.kinit(t, "75s")
	contains(t, skewlab(t, 2, args...).stderr, says)
	before := openRun(t)
	c.kinit(t, "8h")
	skewlab(t, 0, "resume", "run", "--launches", "1")
	if run := openRun(t); len(run.Launches) != len(before.Launches)+1 || count(run, "ok") != len(run.Trials) {
		t.Errorf("%d launches became %+v", len(before.Launches), run.Trials)
	}
}
