package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	ucli "github.com/urfave/cli/v3"
	"golang.org/x/term"

	"skewlab/runner/cache"
	"skewlab/runner/cluster"
)

func (a *app) cleanCommand() *ucli.Command {
	return &ucli.Command{
		Name: "clean", Usage: "list the datasets and scratch files that skewlab made, then remove them",
		Description: "Run folders and installs of Spark stay. It asks first, and without a terminal only lists.\n\n" +
			"Example: skewlab clean --cluster cluster.yaml --yes",
		Flags: append(clusterFlags(),
			&ucli.BoolFlag{Name: "yes", Usage: "remove without asking"}, sparkHomeFlag(), formatFlag()),
		Action: func(ctx context.Context, cmd *ucli.Command) error {
			spec, err := loadCluster(cmd)
			if err != nil {
				return err
			}
			agree := func(leftovers []cache.Leftover) (bool, error) {
				listed := map[string]any{"version": 1, "leftovers": leftovers}
				err := a.print(cmd, listed, func(w io.Writer) error { return listLeftovers(w, leftovers) })
				if err != nil || len(leftovers) == 0 {
					return false, err
				}
				return cmd.Bool("yes") || a.agrees(ctx), nil
			}
			return cluster.Clean(ctx, spec, cmd.String("spark-home"), a.runnerProgress(), agree)
		},
	}
}

func listLeftovers(w io.Writer, leftovers []cache.Leftover) error {
	var list strings.Builder
	var total int64
	for _, leftover := range leftovers {
		fmt.Fprintf(&list, "%9s  %s\n", humanize.IBytes(uint64(leftover.Bytes)), leftover.Path)
		total += leftover.Bytes
	}
	_, err := fmt.Fprintf(w, "%s%9s  in all\n", list.String(), humanize.IBytes(uint64(total)))
	return err
}

func (a *app) agrees(ctx context.Context) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(a.progress, "Nothing was removed; --yes removes these.")
		return false
	}
	fmt.Fprint(a.progress, "Remove these? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}
