// Package cure writes the SQL of a join, an aggregate, a top-n or a window, with or without a cure for skew.
// It also splices a cure into a user's own SQL.
// It takes relations, their keys and the keys' hot values. Every cure returns the same rows as none.
package cure

import (
	"fmt"
	"strings"
)

// The strategies.
const (
	shuffle     = "shuffle"
	broadcast   = "broadcast"
	isolate     = "isolate"
	spreadNulls = "spread_nulls"
)

// Cure is a way to deal with skew.
type Cure struct {
	Salt     int  // the factor, of which 1 is none
	AllKeys  bool // the salt is for every key, and not only the hot ones
	Strategy string
}

// Query is what a cure wrote.
type Query struct {
	SQL   string
	Notes []string // what the cure cannot do
}

// Error says why a query cannot be written.
type Error struct {
	About   string // "salt", "strategy", "compute" or "order_by"
	Message string
}

func (e *Error) Error() string { return e.Message }

func refuse(about, format string, args ...any) error {
	return &Error{about, fmt.Sprintf(format, args...)}
}

// Check refuses a cure that can be right for no query.
func (c Cure) Check() error {
	if c.Salt > 1 && c.Strategy != "" && c.Strategy != shuffle {
		return refuse("strategy", "salt %d and strategy %s are two cures for one shuffle; keep salt at 1 beside a strategy",
			c.Salt, c.Strategy)
	}
	return nil
}

// hashOf writes a number from 0 to factor-1. It is a hash of the row, so that a task which
// runs again sends each row the same way; rand() would lose and double rows there.
func hashOf(columns []Column, factor int) string {
	return hashOfValues(commas(each(columns, Column.hashable)), factor)
}

func hashOfValues(values string, factor int) string {
	return fmt.Sprintf("CAST(pmod(xxhash64(%s), %d) AS int)", values, factor)
}

// saltFor writes the salt of a relation's rows, given their hash. Null keys get one if nullsCount.
func (c Cure) saltFor(r Relation, hash string, nullsCount bool) (salt string, notes []string, err error) {
	if c.AllKeys {
		return hash, c.noteAlike(r), nil
	}
	heavy := r.skew().isHeavy(r.Key, nullsCount)
	if heavy == "false" {
		return "", nil, refuse("salt", "salt: table %s has no hot key in %s; to salt every key, set `salt_keys: all`",
			r.Name, commas(Names(r.Key)))
	}
	return fmt.Sprintf("IF(%s, %s, 0)", heavy, hash), append(c.noteAlike(r), noteGenerated(r)...), nil
}

func (c Cure) noteAlike(r Relation) []string {
	if r.Variety >= float64(c.Salt) || r.Variety <= 0 {
		return nil
	}
	return []string{fmt.Sprintf("The heaviest key of %s has in effect only about %.0f different rows, "+
		"and a hash of the row cannot spread it over more salts than that. "+
		"Add a column that tells its rows apart.", r.Name, r.Variety)}
}

// noteGenerated is for SQL that names a table's hot keys. With the wrong ones it would run, and cure nothing.
func noteGenerated(r Relation) []string {
	if !r.Generated {
		return nil
	}
	return []string{"The SQL names the hot keys of generated data. " +
		"For real tables, put in theirs, which skewlab profile --real-values shows."}
}

func each[T any](items []T, text func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = text(item)
	}
	return out
}

func commas(items []string) string { return strings.Join(items, ", ") }

// indent is for SQL that skewlab wrote, whose strings hold no raw line break.
func indent(sql string) string { return "  " + strings.ReplaceAll(sql, "\n", "\n  ") }
