package report

import (
	"slices"

	"skewlab/results"
	"skewlab/results/report/terminal"
	"skewlab/results/verdict"
)

// shown lists the metrics that a terminal report has room for, in its order.
var shown = []struct{ metric, title string }{
	{results.RuntimeMS, "Runtime"},
	{results.CPUMS, "CPU time"},
	{results.LongestTaskMS, "Longest task"},
	{results.GCMS, "GC time in tasks"},
	{results.JVMPauseMS, "JVM pause time"},
	{results.MinorGCs, "Minor GCs"},
	{results.MajorGCs, "Major GCs"},
	{results.PeakHeapBytes, "Peak heap"},
	{results.ShuffleWriteBytes, "Shuffle written"},
	{results.DiskSpillBytes, "Spill to disk"},
	{results.VcoreSeconds, "Vcore-seconds"},
	{results.MemoryMBSeconds, "MiB-seconds"},
}

func title(metric string) string {
	for _, s := range shown {
		if s.metric == metric {
			return s.title
		}
	}
	return terminal.Plain(metric)
}

// writeOthers gives the metrics beside the objective a row each, and the arms a column each.
// Intervals are shown where all fit in one table; arms that do not fit go on in another.
func (s *section) writeOthers(p *page, objective string) {
	const most = terminal.Width / 8 // arms in one table, since no column is narrower
	arms := slices.DeleteFunc(slices.Clone(s.arms), func(c verdict.Comparison) bool { return !c.Valid })
	for detailed := len(arms) <= most && s.others(objective, arms, true).fits(); len(arms) > 0; {
		n := max(1, s.others(objective, arms[:min(len(arms), most)], false).fitting()-2)
		if detailed {
			n = len(arms)
		}
		if t := s.others(objective, arms[:n], detailed); len(t.rows) > 1 {
			p.line()
			t.write(p, t.widths(terminal.Width))
			p.abridged = p.abridged || !detailed
		}
		arms = arms[n:]
	}
}

func (s *section) others(objective string, arms []verdict.Comparison, detailed bool) *table {
	t := &table{right: []bool{false, true}, rows: [][]cell{{{"Other metrics", terminal.Bold}, {results.Baseline, terminal.Faint}}}}
	for _, row := range shown {
		if v, measured := s.baseline.Metrics[row.metric]; measured && row.metric != objective {
			t.rows = append(t.rows, []cell{{text: "  " + row.title}, {text: terminal.Amount(row.metric, v)}})
			for _, c := range arms {
				t.rows[len(t.rows)-1] = append(t.rows[len(t.rows)-1], otherCells(row.metric, c.Metrics[row.metric], detailed)...)
			}
		}
	}
	for _, c := range arms {
		t.right, t.rows[0] = append(t.right, true), append(t.rows[0], cell{shortName(c.Arm), terminal.Faint})
		if detailed {
			t.right, t.rows[0] = append(t.right, true, false), append(t.rows[0], cell{"interval", terminal.Faint}, cell{"verdict", terminal.Faint})
		}
	}
	return t
}

func otherCells(metric string, m verdict.Metric, detailed bool) []cell {
	shift, interval := figures(metric, m)
	word, st := string(m.Verdict), styleOf(m.Verdict)
	if detailed {
		return []cell{{shift, st}, {text: interval}, {word, st}}
	}
	if m.Verdict == verdict.Inconclusive {
		word = "?"
	}
	return []cell{{shift + " " + terminal.Columns.FillRight(word, len(verdict.Better)), st}}
}

// shortName keeps the end of an arm's name, where its value is.
func shortName(arm string) string {
	const longest = 24
	name := terminal.Plain(arm)
	if over := terminal.Columns.StringWidth(name) - longest; over > 0 {
		return terminal.Columns.TruncateLeft(name, over+1, "…")
	}
	return name
}

// fitting is how many columns the terminal has room for.
func (t *table) fitting() int {
	total := -2
	for i, w := range t.widths(terminal.Width) {
		if total += w + 2; total > terminal.Width {
			return i
		}
	}
	return len(t.right)
}

func (t *table) fits() bool { return t.fitting() == len(t.right) }
