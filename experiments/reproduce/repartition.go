package reproduce

import (
	"fmt"

	"skewlab/internal/sparkconf"
)

// scaleRepartition sets how many keys the table has. In a partitioned write each is a folder.
func (m *model) scaleRepartition(scale string) {
	const usualFolders, mostFolders = 30, 100
	switch {
	case m.Partitioned:
		m.other.rows = usualFolders
		if m.Folders > 0 {
			m.other.rows = clamp(m.Folders, 2, mostFolders)
		}
		m.assume("%s. They are written as Parquet, in %d folders that are partitioned by the repartition's key.", scale, m.other.rows)
	case m.Writes:
		m.assume("%s, and are written as Parquet.", scale)
	default:
		m.assume("%s. The log shows no write after the repartition, so there is none here.", scale)
	}
}

func (m *model) repartition() (query string, cures []string) {
	var target string
	if m.Writes {
		target = "CREATE TABLE written USING parquet "
		if m.Partitioned {
			target += "PARTITIONED BY (k) "
		}
		target += "LOCATION '${output}/written' AS\n"
	}
	list := "SELECT id, crc32(" + work("id, v") + ") AS work, "
	if m.hot.payload > 0 {
		list += "payload, "
	}
	write := func(from string) string { return target + list + "k\nFROM " + from }
	// The advisory size is scaled with the hot partition, so that AQE has something to split.
	rebalance := []string{
		setting(sparkconf.Adaptive, true), setting(sparkconf.AdvisorySize, sparkconf.FormatSize(m.hotBytes()/8)),
		"query: |\n" + block("  ", write("(SELECT /*+ REBALANCE(k) */ * FROM hot)")),
	}
	salted := fmt.Sprintf("(SELECT * FROM hot DISTRIBUTE BY k, IF(k = %d, pmod(id, 16), 0))", m.hotKey())
	return write("(SELECT * FROM hot DISTRIBUTE BY k)"),
		[]string{queries("salted", write(salted), "no-repartition", write("hot")), aqeArm("rebalance", rebalance)}
}
