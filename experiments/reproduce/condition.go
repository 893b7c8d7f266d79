package reproduce

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// scaleCondition sets the share of the hot key's pairs that pass a join's further condition.
func (m *model) scaleCondition() {
	const fewest, most = 0.0001, 0.99
	switch {
	case m.filters() && m.explodes(): // the first pair that passes ends a row's tests, so hardly any did
		m.passing = fewest
	case m.filters():
		m.passing = 0.5
	case m.Pairs == 0 && m.finding.Multiplier != nil && m.finding.Multiplier.Rejects:
		m.passing = fewest
	default:
		m.passing = clamp(float64(m.MadeRows)/float64(max(m.Pairs, m.Hot.HotRows, 1)), fewest, most)
	}
	m.assume("A made-up condition that passes %s%% of the pairs stands for the one beside the join's keys.",
		humanize.FtoaWithDigits(100*m.passing, 2))
}

// worksOnPairs reports whether the stage's work belongs in the condition, since too few rows pass it to take the time.
func (m *model) worksOnPairs() bool { return m.Conditional && m.passing < 0.5 }

// on gives the join's condition. Spark can neither make a key of its further part, nor push that to one side.
func (m *model) on() string {
	const keys = "ON hot.k = other.k"
	if !m.Conditional {
		return keys
	}
	pair := "hot.v + other.v"
	if m.worksOnPairs() {
		pair = "crc32(" + work("hot.v, other.v") + ")"
	}
	return fmt.Sprintf("%s AND pmod(%s, %d) < %.0f", keys, pair, valueRange, m.passing*valueRange)
}

// pairsFirst salts a join whose other side cannot be copied. An inner join finds the pairs that pass, and outer joins
// on the rows' ids then add the unmatched rows.
func (m *model) pairsFirst(spread, copied, other string) string {
	left, right := m.sides("hot", other)
	leftName, rightName := m.sides("hot", "other")
	pairs := fmt.Sprintf("SELECT hot.id AS hot_id, other.id AS other_id\nFROM %s\nJOIN %s\n  %s%s", spread, copied, m.on(), sameSalt)
	return fmt.Sprintf("FROM %s\nLEFT JOIN (\n%s\n) AS pairs ON pairs.%s_id = %[3]s.id\n%s JOIN %s ON pairs.%s_id = %[6]s.id",
		left, block("  ", pairs), leftName, strings.ToUpper(m.JoinType), right, rightName)
}
