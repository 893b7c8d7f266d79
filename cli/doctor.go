package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	ucli "github.com/urfave/cli/v3"

	"skewlab/runner/spark"
)

func (a *app) doctorCommand() *ucli.Command {
	return &ucli.Command{
		Name: "doctor", Usage: "show the Spark, Java and Python in use, and run a tiny job",
		Description: "Installs Spark into your cache folder if there is none. " +
			"With --cluster, proves the queue, the staging path and the way back for logs.\n\n" +
			"Example: skewlab doctor --cluster cluster.yaml",
		Flags: append(clusterFlags(), sparkHomeFlag(), formatFlag()),
		Action: func(ctx context.Context, cmd *ucli.Command) error {
			cluster, err := loadCluster(cmd)
			if err != nil {
				return err
			}
			checkup, err := spark.Doctor(ctx, cluster, a.sparkOptions(cmd))
			if err != nil {
				return err
			}
			return a.print(cmd, checkup, func(w io.Writer) error { return writeCheckup(w, checkup) })
		},
	}
}

func writeCheckup(w io.Writer, c *spark.Checkup) error {
	var text string
	line := func(topic, format string, args ...any) {
		text += fmt.Sprintf("%-8s %s\n", topic, fmt.Sprintf(format, args...))
	}
	line("Spark", "%s in %s (found through %s)", c.Spark.Version, cmp.Or(c.Spark.Home, c.Spark.Submit), c.Spark.Origin)
	line("Java", "%s", c.Java)
	line("Python", "%s", c.Python)
	line("Job", "ok: %d tasks on %s in %.1f s, read back from the event log", c.Tasks, c.Master, float64(c.WallMS)/1000)
	if on := c.Cluster; on != nil {
		if app := on.Application; app.Queue != "" {
			line("Queue", "ok: %s ran in %s, after %.1f s of waiting", app.ID, app.Queue, float64(app.QueuedMS)/1000)
		}
		if on.Cores > 0 {
			line("Cores", "ok: all %d came", on.Cores)
		}
		line("Staging", "ok: wrote under %s, and fetched the event log from there", on.Staging)
		if on.History != "" {
			line("History", "ok: %s has the log too", on.History)
		}
		line("Tenants", "%d beside it", on.Tenants)
	}
	_, err := io.WriteString(w, text)
	return err
}
