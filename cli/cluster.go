package cli

import (
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/spec"
)

// clusterFlags are those of every command that can use a cluster.
func clusterFlags() []ucli.Flag {
	return []ucli.Flag{
		&ucli.StringFlag{Name: "cluster", Usage: "use the cluster that `FILE` describes", TakesFile: true},
		&ucli.StringFlag{Name: "principal", Usage: "log in to Kerberos as `NAME`"},
		&ucli.StringFlag{Name: "keytab", Usage: "the principal's keytab `FILE`", TakesFile: true},
		&ucli.StringFlag{Name: "proxy-user", Usage: "act as the user `NAME`"},
	}
}

// login gives the flags that were set, as keys of a cluster file.
func login(cmd *ucli.Command) map[string]string {
	keys := map[string]string{}
	for _, flag := range []string{"principal", "keytab", "proxy-user"} {
		if cmd.IsSet(flag) {
			keys[strings.ReplaceAll(flag, "-", "_")] = cmd.String(flag)
		}
	}
	return keys
}

// loadCluster is for a command that takes no argument.
func loadCluster(cmd *ucli.Command) (*spec.Cluster, error) {
	if err := arguments(cmd, 0, 0); err != nil {
		return nil, err
	}
	return spec.LoadCluster(cmd.String("cluster"), login(cmd))
}
