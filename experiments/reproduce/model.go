package reproduce

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"skewlab/results/diagnose"
)

const (
	// Hashing this many rows, this many times each, takes a core a second or two.
	hashedRows = 500_000
	hashRounds = 5
	// Where the hot rows make no output, sorting this many takes as long.
	sortedRows = 8_000_000

	valueRange    = 100_000 // of the column v
	maxFanOut     = 5
	maxTableBytes = 200 << 20
	// A key, an id and a number take about this much of a compressed shuffle.
	bareRowBytes = 16
)

// table is one side at this machine's size.
type table struct{ rows, hotRows, payload int64 }

// model is the logged stage, scaled.
type model struct {
	diagnose.Shape
	finding     *diagnose.Finding
	hot, other  table
	share       float64 // of the hot table's rows, on the hot key
	passing     float64 // of the pairs with the same key, through a join's further condition
	partitions  int64
	assumptions []string
}

func (m *model) assume(format string, args ...any) {
	m.assumptions = append(m.assumptions, fmt.Sprintf(format, args...))
}

func clamp[N int64 | float64](n, least, most N) N { return max(least, min(n, most)) }

func (m *model) explodes() bool { return m.finding.Kind == diagnose.JoinExplosion }

// filters reports whether the join only keeps or drops its left rows.
func (m *model) filters() bool { return m.JoinType == "semi" || m.JoinType == "anti" }

func (m *model) blocked(obstacle diagnose.AQE) bool {
	return !m.explodes() && slices.Contains(m.Obstacles, obstacle)
}

func newModel(f *diagnose.Finding, cores int) *model {
	m := &model{Shape: *f.Shape, finding: f}
	if m.explodes() {
		m.scaleExplosion()
	} else {
		m.scaleSkew(cores)
	}
	if m.Conditional {
		m.scaleCondition()
	}
	if m.partitions != m.Partitions {
		m.assume("%d partitions stand for the log's %s.", m.partitions, humanize.Comma(m.Partitions))
	}
	if m.Operator != "aggregate" { // its shuffled rows are whole groups
		m.hot.payload = m.payload(m.Hot, m.hot.rows)
	}
	if m.Operator == "join" {
		m.other.payload = m.payload(m.Other, m.other.rows)
	}
	const hashes = "%d rounds of SHA-2 on each %s stand for the stage's own work, which the log does not hold."
	if m.worksOnPairs() {
		m.assume(hashes, hashRounds, "pair")
	} else if !m.HotRight || !m.filters() {
		m.assume(hashes, hashRounds, "row")
	}
	return m
}

func (m *model) scaleExplosion() {
	const rows, repeats = 200_000, 800 // the square of the repeats is a little over hashedRows
	m.hot, m.other = table{rows: rows, hotRows: repeats}, table{rows: rows, hotRows: repeats}
	m.partitions = clamp(m.Partitions, 16, 64)
	if m.Conditional && !m.CanSplit() && m.JoinType != "full" {
		m.HotRight = !m.HotRight // both sides are hot, so the cures spread the one that the join's type allows
	}
	logged := fmt.Sprintf("only that the task made %s rows", humanize.Comma(m.MadeRows))
	if m.Pairs > 0 {
		logged = fmt.Sprintf("that the task had about %s pairs of rows", humanize.Comma(m.Pairs))
	}
	m.assume("One key repeats equally on both sides, and all others are unique. The log shows %s; here the key gives %s pairs.",
		logged, humanize.Comma(repeats*repeats))
}

// hotShare is the hot key's part of a side, less what any partition gets.
func hotShare(hot, all, partitions int64) float64 {
	usual := float64(all-hot) / float64(max(partitions-1, 1))
	return clamp((float64(hot)-usual)/float64(max(all, 1)), 0, 1)
}

func (m *model) scaleSkew(cores int) {
	logged := max(hotShare(m.Hot.HotRows, m.Hot.Rows, m.Partitions), hotShare(m.Hot.HotBytes, m.Hot.Bytes, m.Partitions))
	logged = math.Round(logged*1000) / 1000
	// A key costs wall time only if it holds more than one core's share of the work.
	least := math.Round(clamp(1.3/float64(cores), 0.1, 0.6)*100) / 100
	m.hot.hotRows = hashedRows
	if m.HotRight && m.filters() {
		m.hot.hotRows, least = sortedRows, 0.6
	}
	m.share = clamp(logged, least, 0.95)
	m.assume("One key holds the hot partition's excess, %.3g%% of its side, and the other keys are even. "+
		"The log names no key: it may be null, or several.", 100*logged)
	if m.share != logged {
		m.assume("Here that key has %.3g%%, so that it shows on %d cores as it would on a cluster. "+
			"Expect the same ranking of cures, not the same gains.", 100*m.share, cores)
	}
	m.other.hotRows = 1
	fanOut := max(m.MadeRows, m.Pairs) / max(m.Hot.HotRows, 1)
	if fanOut >= 2 && !m.filters() && !m.blocked(diagnose.JoinInput) {
		m.other.hotRows = min(fanOut, maxFanOut)
		m.hot.hotRows /= m.other.hotRows
		m.assume("The hot key has %d rows on the other side, for about %s in the log.", m.other.hotRows,
			humanize.Comma(fanOut))
	}
	m.hot.rows = int64(float64(m.hot.hotRows)/m.share/1000) * 1000
	// The hot partition must be well over AQE's factor of 5, and hundreds of tasks are too many for a few cores.
	fewest := max(16, int64(10/m.share))
	m.partitions = clamp(m.Partitions, fewest, max(fewest, 64))

	m.other.rows = m.hot.rows / 10
	scale := fmt.Sprintf("%s rows stand for the log's %s", humanize.Comma(m.hot.rows), humanize.Comma(m.Hot.Rows))
	switch {
	case m.Operator == "aggregate":
		m.other.rows = 2000
		m.assume("The aggregate collects each group's rows, since one that combines them before the shuffle shows no skew.")
	case m.Operator == "window":
		m.assume("%s, and the window is a running sum.", scale)
	case m.Operator == "repartition":
		m.scaleRepartition(scale)
	case m.Other.Rows == 0:
		m.assume("%s. The log lacks the other side's size, which is taken as a tenth of that.", scale)
	default:
		inProportion := float64(m.hot.rows) * float64(m.Other.Rows) / float64(max(m.Hot.Rows, 1))
		m.other.rows = int64(clamp(inProportion, 10_000, float64(min(m.hot.rows, 1e6))))
		m.assume("%s, and on the other side %s for %s, with unique keys.", scale, humanize.Comma(m.other.rows),
			humanize.Comma(m.Other.Rows))
	}
}

// payload is the length of the string that brings a row to its logged width.
func (m *model) payload(side diagnose.Side, rows int64) int64 {
	width, most := side.Bytes/max(side.Rows, 1), maxTableBytes/rows
	if width > most {
		m.assume("Rows of %d shuffled bytes are cut to %d, to keep the data small.", width, max(most, bareRowBytes))
	}
	payload := min(width, most) - bareRowBytes
	if payload >= 4 {
		return payload
	}
	return 0
}

// hotBytes estimates the hot partition's shuffled size, to within a factor of two.
func (m *model) hotBytes() int64 { return m.hot.hotRows * (bareRowBytes + m.hot.payload) }

func (m *model) dataset() string {
	const id = "      id: {type: int64, sequence: 0}\n"
	value := fmt.Sprintf("      v: {type: int64, min: 1, max: %d}\n", valueRange)
	write := func(name string, t table, key string) string {
		text := fmt.Sprintf("  %s:\n    rows: %d\n    columns:\n      k: {type: int64, %s}\n", name, t.rows, key) +
			id + value
		if t.payload > 0 {
			text += fmt.Sprintf("      payload: {type: string, bytes: %d}\n", t.payload)
		}
		return text
	}
	repeated := func(t table) string {
		if t.hotRows < 2 {
			return "sequence: 0"
		}
		return fmt.Sprintf("sequence: 0, hot: [{key: 0, rows: %d}]", t.hotRows)
	}
	key := fmt.Sprintf("keys: %d, hot: [{key: %d, share: %.3g%%}]", m.other.rows, m.hotKey(), 100*m.share)
	if m.explodes() {
		key = repeated(m.hot)
	}
	text := "# Made-up data in the shape of a logged stage. experiment.yaml says what was assumed.\nseed: 1\n" +
		"tables:\n" + write("hot", m.hot, key)
	if m.Operator == "join" {
		text += write("other", m.other, repeated(m.other))
	}
	return text
}

// hotKey has no match in an anti join, which would otherwise drop its rows.
func (m *model) hotKey() int {
	if m.JoinType == "anti" && !m.HotRight {
		return -1
	}
	return 0
}
