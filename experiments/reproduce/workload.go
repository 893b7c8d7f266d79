package reproduce

import (
	"fmt"
	"strings"

	"skewlab/results/diagnose"
)

// work writes the expression that stands for the stage's own computing.
func work(inputs string) string {
	return strings.Repeat("sha2(", hashRounds) + "concat_ws('-', " + inputs + ")" + strings.Repeat(", 512)", hashRounds)
}

// queries writes the variable `query` from names and SQL in turn.
func queries(pairs ...string) string {
	var text strings.Builder
	text.WriteString("query:")
	for i := 0; i < len(pairs); i += 2 {
		text.WriteString("\n  - name: " + pairs[i] + "\n    sql: |\n" + block("      ", pairs[i+1]))
	}
	return text.String()
}

// workload returns the lines under `workload`, the baseline's SQL if it has its own, and the entries of `vary`.
func (m *model) workload() (lines []string, query string, cures []string) {
	switch {
	case m.Operator == "window":
		query, cures = m.window()
	case m.Operator == "aggregate":
		query, cures = m.aggregate()
	case m.Operator == "repartition":
		query, cures = m.repartition()
	case m.HotRight && m.filters():
		query, cures = m.filterByHot()
	case m.Conditional || m.blocked(diagnose.JoinInput) || m.blocked(diagnose.ExtraShuffle) && m.CanSplit():
		query, cures = m.joinInSQL()
	default:
		return m.join()
	}
	return []string{"kind: sql"}, query, cures
}

// columns lists what a joined row hashes, and the payloads that it carries along.
func (m *model) columns() (hashed string, carried []string) {
	hashed = "hot.id, hot.v"
	if m.hot.payload > 0 {
		carried = append(carried, "hot.payload")
	}
	if m.filters() {
		return hashed, carried
	}
	if m.other.payload > 0 {
		carried = append(carried, "other.payload")
	}
	return hashed + ", other.id, other.v", carried
}

// selected writes the work and the payloads, each within a format.
func (m *model) selected(ofWork, ofPayload string) []string {
	hashed, carried := m.columns()
	computed := work(hashed)
	if m.worksOnPairs() {
		computed = "concat_ws('-', " + hashed + ")"
	}
	list := []string{fmt.Sprintf(ofWork, computed) + " AS work"}
	for _, column := range carried {
		list = append(list, fmt.Sprintf(ofPayload, column)+" AS "+strings.ReplaceAll(column, ".", "_"))
	}
	return list
}

func (m *model) sides(hot, other string) (left, right string) {
	if m.HotRight {
		return other, hot
	}
	return hot, other
}

func (m *model) join() (lines []string, query string, cures []string) {
	left, right := m.sides("hot", "other")
	lines = []string{"kind: join", "left: " + left, "right: " + right, "key: k", "type: " + m.JoinType, "select:"}
	for _, expression := range m.selected("%s", "%s") {
		lines = append(lines, `  - "`+expression+`"`)
	}
	strategies := "isolate"
	if m.CanBroadcast() {
		strategies = "broadcast, isolate"
	}
	return lines, "", []string{"salt: [8, 32]", "strategy: [" + strategies + "]"}
}

func (m *model) from(hot, other string) string {
	left, right := m.sides(hot, other)
	kind := strings.ToUpper(m.JoinType)
	if m.filters() {
		kind = "LEFT " + kind
	}
	return fmt.Sprintf("FROM %s\n%s JOIN %s\n  %s", left, kind, right, m.on())
}

const sameSalt = " AND hot.salt = other.salt"

// joinInSQL is for what the built-in join lacks: a further condition, or an aggregate where the log's stood in AQE's
// way, before the join or after it.
func (m *model) joinInSQL() (query string, cures []string) {
	other, list, end := "other", m.selected("%s", "%s"), ""
	if m.blocked(diagnose.JoinInput) {
		m.other.payload = 0
		other, list = "(SELECT k, max(id) AS id, max(v) AS v FROM other GROUP BY k) AS other", m.selected("%s", "%s")
		m.assume("An aggregate on the other side stands for whatever lay between the log's join and its shuffles.")
	}
	if m.blocked(diagnose.ExtraShuffle) && m.CanSplit() {
		list, end = append([]string{"hot.k"}, m.selected("max(crc32(%s))", "sum(length(%s))")...), "\nGROUP BY hot.k"
		m.assume("A group-by on the join key stands for what relied on the join's partitioning.")
	}
	write := func(hint, from string) string {
		return "SELECT " + hint + strings.Join(list, ",\n  ") + "\n" + from + end
	}
	var arms []string
	spread := fmt.Sprintf("(SELECT *, IF(k = %d, pmod(id, 16), 0) AS salt FROM hot) AS hot", m.hotKey())
	copied := fmt.Sprintf("(SELECT *, explode(IF(k = %d, sequence(0L, 15L), array(0L))) AS salt FROM %s) AS other", m.hotKey(), other)
	switch {
	case m.CanSplit():
		arms = append(arms, "salted", write("", m.from(spread, copied)+sameSalt))
	case m.worksOnPairs():
		arms = append(arms, "pairs-first", write("", m.pairsFirst(spread, copied, other)))
	default: // copies of the other side would count as unmatched
		arms = append(arms, "spread-after", write("", "FROM (SELECT /*+ REPARTITION(16) */ struct(hot.*) AS hot, "+
			"struct(other.*) AS other\n"+m.from("hot", other)+")"))
	}
	if m.CanBroadcast() {
		arms = append(arms, "broadcast", write("/*+ BROADCAST(other) */ ", m.from("hot", other)))
	}
	return write("", m.from("hot", other)), []string{queries(arms...)}
}

func (m *model) filterByHot() (query string, cures []string) {
	const list = "SELECT other.id\n"
	read := "k"
	if m.Conditional {
		read += ", v"
	}
	deduplicated := list + m.from("(SELECT DISTINCT "+read+" FROM hot) AS hot", "other")
	return list + m.from("hot", "other"), []string{queries("deduplicated", deduplicated)}
}

func (m *model) window() (query string, cures []string) {
	const running = "sum(v) OVER (PARTITION BY %s ORDER BY id ROWS UNBOUNDED PRECEDING)"
	list := "SELECT " + work("id, total") + " AS work"
	if m.hot.payload > 0 {
		list += ", payload"
	}
	write := func(hint string) string {
		return fmt.Sprintf("%s\nFROM (SELECT %s*, "+running+" AS total FROM hot)", list, hint, "k")
	}
	ranged := fmt.Sprintf(`-- Cuts the hot key into ranges of the order, and carries each range's sum into the later ones.
WITH ranged AS (SELECT *, IF(k = 0, floor(id / %d), 0) AS piece FROM hot),
sums AS (SELECT piece, sum(v) AS s FROM ranged WHERE k = 0 GROUP BY piece),
earlier AS (SELECT piece, sum(s) OVER (ORDER BY piece) - s AS carried FROM sums)
%s
FROM (
  SELECT /*+ BROADCAST(earlier) */ *, carried + `+running+` AS total
  FROM ranged JOIN earlier USING (piece)
)`, m.hot.rows/16, list, "k, piece")
	return write(""), []string{queries("ranges", ranged, "spread-after", write("/*+ REPARTITION(16) */ "))}
}

func (m *model) aggregate() (query string, cures []string) {
	m.hot.payload = 16
	folded := "aggregate(collect_list(payload), 0L, (total, item) -> total + crc32(" + work("item") + "))"
	salted := func(salt int) string {
		return fmt.Sprintf("SELECT k, sum(work) AS work\nFROM (\n  SELECT k, %s AS work\n  FROM hot GROUP BY k, "+
			"IF(k = 0, pmod(id, %d), 0)\n)\nGROUP BY k", folded, salt)
	}
	return "SELECT k, " + folded + " AS work\nFROM hot GROUP BY k",
		[]string{queries("salted-8", salted(8), "salted-32", salted(32))}
}
