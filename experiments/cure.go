package experiments

import (
	"fmt"

	"skewlab/input"
)

// The values of `strategy`.
const (
	shuffle     = "shuffle"
	broadcast   = "broadcast"
	isolate     = "isolate"
	spreadNulls = "spread_nulls"
)

// cure is how an arm deals with skew.
type cure struct {
	salt       int
	allKeys    bool
	strategy   string
	saltAt     *input.Node
	strategyAt *input.Node
	notes      []string // what the rewrite cannot do
}

func cureOf(v values) (*cure, error) {
	c := &cure{
		salt: v.salt(), allKeys: v.text("salt_keys", "hot") == "all", strategy: v.text("strategy", ""),
		saltAt: v.nodes["salt"], strategyAt: v.nodes["strategy"],
	}
	if c.salt > 1 && c.strategy != "" && c.strategy != shuffle {
		return nil, c.strategyAt.Errorf("salt %d and strategy %s are two cures for one shuffle; keep salt at 1 beside a strategy", c.salt, c.strategy)
	}
	return c, nil
}

// hashOf writes a number from 0 to factor-1. It is a hash of the row, so that a task which
// runs again sends each row the same way; rand() would lose and double rows there.
func hashOf(columns []Column, factor int) string {
	hashed := each(columns, func(c Column) string { return hashable("", c) })
	return fmt.Sprintf("CAST(pmod(xxhash64(%s), %d) AS int)", commas(hashed), factor)
}

// saltFor writes the salt of a table's rows, given their hash. Null keys get one if nullsCount.
func (c *cure) saltFor(t Table, key []Column, hash string, nullsCount bool) (string, error) {
	c.noteAlike(t, key)
	if c.allKeys {
		return hash, nil
	}
	heavy := t.skew(key).isHeavy(key, nullsCount)
	if heavy == "false" {
		return "", c.saltAt.Errorf("salt: table %s has no hot key in %s; to salt every key, set `salt_keys: all`", t.Name, commas(columnNames(key)))
	}
	c.noteGenerated(t)
	return fmt.Sprintf("IF(%s, %s, 0)", heavy, hash), nil
}

func (c *cure) noteAlike(t Table, key []Column) {
	if variety := t.variety(key); variety < float64(c.salt) && variety > 0 {
		c.notes = append(c.notes, fmt.Sprintf("The heaviest key of %s has in effect only about %.0f different rows, and a hash of the row "+
			"cannot spread it over more salts than that. Add a column that tells its rows apart.", t.Name, variety))
	}
}

// noteGenerated is for SQL that names a table's hot keys. With the wrong ones it would run, and cure nothing.
func (c *cure) noteGenerated(t Table) {
	if t.spec != nil {
		c.notes = append(c.notes, "The SQL names the hot keys of generated data. For real tables, put in theirs, which skewlab profile --real-values shows.")
	}
}
