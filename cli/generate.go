package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"
	ucli "github.com/urfave/cli/v3"

	"skewlab/generator"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
)

func (a *app) generateCommand() *ucli.Command {
	return &ucli.Command{
		Name: "generate", Usage: "write a dataset as Parquet, with exact hot keys", ArgsUsage: "DATASET.yaml --out DIR",
		Description: "Example: skewlab generate orders.yaml --out data --scale 0.1",
		Flags: []ucli.Flag{
			&ucli.StringFlag{
				Name: "out", Usage: "write DIR/TABLE/part-*.parquet and DIR/manifest.json into `DIR`", TakesFile: true,
			},
			&ucli.IntFlag{
				Name: "partitions", Value: 200, Usage: "predict a shuffle into `N` partitions",
				Validator: func(n int) error {
					if n < 1 || n > dataset.MaxPartitions {
						return input.Errorf("it must be from 1 to %d", dataset.MaxPartitions)
					}
					return nil
				},
			},
			&ucli.StringFlag{Name: "shard", Usage: "write one machine's share of the files: `I/N`, with I from 1 to N"},
			&ucli.BoolFlag{Name: "replace", Usage: "delete the tables of an earlier dataset in DIR that this one lacks"},
			scaleFlag(), formatFlag(),
		},
		Action: a.generate,
	}
}

func (a *app) generate(ctx context.Context, cmd *ucli.Command) error {
	if err := arguments(cmd, 1, 1); err != nil {
		return err
	}
	if cmd.String("out") == "" {
		return input.Errorf("generate needs --out, the folder to write to")
	}
	node, err := input.ReadYAML(cmd.Args().First())
	if err != nil {
		return err
	}
	d, err := dataset.Parse(node, cmd.Float("scale"))
	if err != nil {
		return err
	}
	opts := generator.Options{Replace: cmd.Bool("replace"), Progress: func(rows, total int64) {
		a.progress.status(fmt.Sprintf("generating: %d%%", 100*rows/max(total, 1)))
	}}
	if err := override(cmd, "shard", &opts.Shard); err != nil {
		return err
	}
	manifest, reused, err := generator.Generate(ctx, d, cmd.String("out"), opts)
	if err != nil {
		return err
	}
	if reused {
		fmt.Fprintln(a.progress, cmd.String("out"), "holds this dataset already")
	}
	result := generated{manifest, []dataset.Skew{}}
	for i := range d.Tables {
		result.Skew = append(result.Skew, d.Tables[i].Skews(topKeys, cmd.Int("partitions"))...)
	}
	return a.print(cmd, result, func(w io.Writer) error {
		_, err := io.WriteString(w, result.text(d))
		return err
	})
}

const (
	topKeys    = 5
	shownSkews = 8 // of a table, in text
)

type generated struct {
	*generator.Manifest
	Skew []dataset.Skew `json:"skew"`
}

func (g generated) text(d *dataset.Dataset) string {
	var out strings.Builder
	for _, t := range g.Tables {
		fmt.Fprintf(&out, "%s: %s rows, %s in %s\n",
			t.Name, humanize.Comma(t.Rows), humanize.IBytes(uint64(t.Bytes)), english.Plural(len(t.Files), "file", ""))
		skews := slices.DeleteFunc(slices.Clone(g.Skew), func(s dataset.Skew) bool { return s.Table != t.Name })
		for _, s := range skews[:min(len(skews), shownSkews)] {
			writeSkew(&out, s, float64(d.Table(t.Name).Rows))
		}
		if more := len(skews) - shownSkews; more > 0 {
			fmt.Fprintf(&out, "  and %d more skewed columns; --format json has them all\n", more)
		}
	}
	if g.Shard != "" {
		fmt.Fprintf(&out, "This is shard %s; keys are counted over all shards. "+
			"If the others go to other folders, copy them into one and run generate on it.\n", g.Shard)
	}
	return printable(out.String())
}

func writeSkew(out *strings.Builder, s dataset.Skew, rows float64) {
	const barWidth = 30
	var width int
	for _, k := range s.Top {
		width = max(width, runewidth.StringWidth(keyLabel(k)))
	}
	fmt.Fprintf(out, "  %s\n", strings.Join(s.Columns, ", "))
	for _, k := range s.Top {
		share, count := float64(k.Rows)/rows, humanize.Comma(k.Rows)
		if !k.Exact {
			count = "about " + count
		}
		bar := strings.Repeat("#", int(math.Ceil(share*barWidth)))
		fmt.Fprintf(out, "    %s  %-*s %6.2f%%  %s rows\n",
			runewidth.FillRight(keyLabel(k), width), barWidth, bar, 100*share, count)
	}
	if p := s.Shuffle; p.Key != nil {
		fmt.Fprintf(out, "    shuffled into %d, partition %d gets about %s rows, %.1fx the mean, led by %s\n",
			p.Partitions, p.Hottest, humanize.Comma(p.Rows), p.TimesMean, keyLabel(*p.Key))
	}
}

// keyLabel quotes a value that could pass for something else, or for nothing.
func keyLabel(k dataset.KeyCount) string {
	labels := slices.Clone(k.Values)
	for i, value := range labels {
		switch quoted := strconv.Quote(value); {
		case k.Null && k.Nulls[i]:
			labels[i] = "NULL"
		case value == "" || value == "NULL" || len(quoted) != len(value)+2 || strings.ContainsAny(value, ", "):
			labels[i] = quoted
		}
	}
	return runewidth.Truncate(strings.Join(labels, ", "), 40, "...")
}
