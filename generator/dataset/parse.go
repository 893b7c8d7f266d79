package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/input"
)

// MaxRows is the most rows that a table can have.
const MaxRows = 1e12

const (
	maxKeys         = 1e15 // whole numbers up to here are exact as doubles
	maxColumns      = 5000
	maxHotKeys      = 10_000
	maxPayloadBytes = 16 << 20
	maxPrefixBytes  = 4096
	maxNameBytes    = 1024
	maxZipf         = 100
)

// A table names a folder and a view. Spark skips folders that start with _ or a dot.
var tableName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,127}$`)

// CheckName refuses a name that no table can have. The error points to node, which may be nil.
func CheckName(name string, node *input.Node) error {
	if !tableName.MatchString(name) {
		return node.Errorf("%q cannot name a table; use up to 128 letters, digits and _, starting with a letter", name)
	}
	return nil
}

// Parse decodes a dataset file, multiplies its rows and keys by scale, and checks that it can be
// met. Every error is an *input.Error.
func Parse(node *input.Node, scale float64) (*Dataset, error) {
	if !(scale > 0) || math.IsInf(scale, 0) {
		return nil, input.Errorf("the scale must be a number above 0, such as 0.1 or 10, not %v", scale)
	}
	if err := findCutDecimal(node); err != nil {
		return nil, err
	}
	d, err := newScaler(scale).parse(node)
	if refusal, ok := errors.AsType[*input.Error](err); ok && scale != 1 {
		// Blame the scale if the file is valid without it.
		if _, err := newScaler(1).parse(node); err == nil {
			refusal.Message = fmt.Sprintf("at --scale %v, %s, or choose a --scale nearer to 1", scale, refusal.Message)
		}
	}
	return d, err
}

// parse tries again with more keys if scaling down leaves a column with hot keys only, and none for its other rows.
func (s *scaler) parse(node *input.Node) (*Dataset, error) {
	for {
		s.raised = false
		d, err := s.parseOnce(node)
		if !s.raised {
			return d, err
		}
	}
}

func (s *scaler) parseOnce(node *input.Node) (*Dataset, error) {
	d := &Dataset{Codec: "snappy"}
	if err := node.Decode(d); err != nil {
		return nil, err
	}
	if len(d.Tables) == 0 {
		return nil, node.At("tables").Errorf("tables is empty; add a table with rows and columns")
	}
	seen := map[string]bool{}
	for i := range d.Tables {
		t := &d.Tables[i]
		t.seed, t.Codec = d.Seed, cmp.Or(t.Codec, d.Codec)
		if err := CheckName(t.Name, t.Node); err != nil {
			return nil, err
		}
		if err := claimName(seen, t.Name, t.Node); err != nil {
			return nil, err
		}
		if err := t.check(s); err != nil {
			return nil, err
		}
	}
	for i := range d.Tables {
		t := &d.Tables[i]
		for j := range t.Columns {
			// Once a retry is due, go on, so that one retry adds keys to every column that lacks them.
			if err := d.resolve(&t.Columns[j], s); err != nil && !s.raised {
				return nil, err
			}
		}
		if s.raised {
			continue
		}
		if err := t.checkLayout(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func claimName(seen map[string]bool, name string, node *input.Node) error {
	if seen[strings.ToLower(name)] {
		return node.Errorf("the name %q is used twice, since Spark ignores case; rename one", name)
	}
	seen[strings.ToLower(name)] = true
	return nil
}

func (t *Table) check(s *scaler) error {
	if err := s.scale(&t.Rows, MaxRows, t.Node.At("rows")); err != nil {
		return err
	}
	if n := len(t.Columns); n == 0 || n > maxColumns {
		return t.Node.At("columns").Errorf("%s has %d columns; give it from 1 to %d", t.Name, n, maxColumns)
	}
	seen := map[string]bool{}
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Name == "" || len(c.Name) > maxNameBytes {
			return c.Node.Errorf("a column's name takes from 1 to %d bytes", maxNameBytes)
		}
		if err := claimName(seen, c.Name, c.Node); err != nil {
			return err
		}
		if err := c.parseType(); err != nil {
			return err
		}
		if err := c.checkSource(); err != nil {
			return err
		}
		if c.Sequence != nil {
			c.sizeNode = t.Node.At("rows")
		}
		if c.Keys != nil && c.Type != Boolean {
			c.sizeNode = c.Node.At("keys")
			if err := s.scale(c.Keys, maxKeys, c.Node.At("keys")); err != nil {
				return err
			}
		}
		if err := c.parseHotKeys(); err != nil {
			return err
		}
		if err := c.countRows(int64(t.Rows), s.factor); err != nil {
			return err
		}
	}
	if err := t.placeCombinations(); err != nil {
		return err
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Clustered && len(c.Hot) == 0 && c.Nulls == 0 {
			return c.Node.At("clustered").Errorf("clustered gathers hot keys and nulls, but %s has neither; "+
				"add some or remove it", c.Name)
		}
		for j := range c.Hot {
			if err := t.parseHotSizes(c, &c.Hot[j]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) parseHotSizes(c *Column, h *Hot) error {
	if h.Bytes == nil {
		return nil
	}
	if h.Bytes.Kind != input.Map {
		return h.Bytes.Errorf("a hot key's bytes names payload columns, as in bytes: {payload: 4k}")
	}
	h.sizes = map[string]int{}
	for _, item := range h.Bytes.Items {
		sized, err := t.findColumn(item.Key, item)
		if err != nil {
			return err
		}
		var size input.Size
		if err := item.Decode(&size); err != nil {
			return err
		}
		switch {
		case sized.Bytes == nil || sized == c:
			return item.Errorf("%s is no payload of this key; name another column, made by bytes", sized.Name)
		case size > maxPayloadBytes:
			return item.Errorf("bytes is over the limit of 16m for one value")
		case len(sized.Hot) > 0:
			return item.Errorf("%s has hot keys, whose size is fixed; remove them or this entry", sized.Name)
		case sized.sizedBy != nil && sized.sizedBy != c:
			return item.Errorf("hot keys of both %s and %s set the size of %s; keep one column's",
				sized.sizedBy.Name, c.Name, sized.Name)
		}
		sized.sizedBy, h.sizes[sized.Name] = c, int(size)
	}
	return nil
}

func (c *Column) checkSource() error {
	var sources []string
	for _, key := range []string{"sequence", "keys", "references", "min", "bytes"} {
		if c.Node.Get(key) != nil {
			sources = append(sources, key)
		}
	}
	at := c.Node.At
	switch {
	case (c.Min == nil) != (c.Max == nil):
		return c.Node.Errorf("%s needs both min and max", c.Name)
	case len(sources) == 0 && c.Type != Boolean:
		return c.Node.Errorf("%s has no source of values; add one of sequence, keys, references, min and max, or bytes",
			c.Name)
	case len(sources) > 1:
		return at(sources[1]).Errorf("%s has both %s and %s; keep one source of values", c.Name, sources[0], sources[1])
	case c.Keys != nil && *c.Keys == 0:
		return at("keys").Errorf("keys must be 1 or more")
	case c.Bytes != nil && c.Type != String:
		return at("bytes").Errorf("bytes makes strings, but %s is %s; write type: string", c.Name, c.Type)
	case c.Bytes != nil && *c.Bytes > maxPayloadBytes:
		return at("bytes").Errorf("bytes is over the limit of 16m for one value")
	case c.Prefix != "" && (c.Type != String || c.Bytes != nil || c.References != nil):
		return at("prefix").Errorf("prefix goes only with a string made by sequence, keys, or min and max; remove it")
	case len(c.Prefix) > maxPrefixBytes:
		return at("prefix").Errorf("prefix is over the limit of %d bytes", maxPrefixBytes)
	case c.Node.Get("zipf") != nil && c.Keys == nil && c.References == nil:
		return at("zipf").Errorf("zipf goes only with keys or references; remove it")
	case c.Node.Get("unmatched") != nil && c.References == nil:
		return at("unmatched").Errorf("unmatched goes only with references; remove it")
	case c.Node.Get("compressible") != nil && c.Bytes == nil:
		return at("compressible").Errorf("compressible goes only with bytes; remove it")
	case c.Zipf < 0 || c.Zipf > maxZipf:
		return at("zipf").Errorf("zipf must be from 0 (uniform) to %d, such as 1.1", maxZipf)
	}
	return nil
}

func (c *Column) parseHotKeys() error {
	if len(c.Hot) > maxHotKeys {
		return c.Node.At("hot").Errorf("hot has over %d keys; use zipf for a long tail", maxHotKeys)
	}
	seen := map[string]bool{}
	for i := range c.Hot {
		h := &c.Hot[i]
		if err := c.parseKey(h); err != nil {
			return err
		}
		if (h.Share == nil) == (h.Rows == nil) {
			return h.Node.Errorf("hot key %q needs either share or rows, and not both", h.Key)
		}
		if seen[h.Text] {
			return h.Node.Errorf("hot key %q is listed twice; keep one", h.Key)
		}
		seen[h.Text] = true
	}
	return nil
}

func (c *Column) parseKey(h *Hot) (err error) {
	if h.KeyNode.Kind != input.Scalar {
		return h.KeyNode.Errorf("key takes one value; write key: '' for the empty string, " +
			"or nulls: 5%% beside hot for nulls")
	}
	h.Key, h.Text = h.KeyNode.Text, h.KeyNode.Text
	if c.Type != String {
		h.word, err = c.parseWord(h.KeyNode)
		h.Text = c.wordText(h.word)
	}
	return err
}

// countRows turns shares into whole rows, each to the nearest.
func (c *Column) countRows(rows int64, scale float64) error {
	var shares, fixed float64
	var rounded []*int64
	take := func(count *int64, share input.Share) {
		*count = int64(math.Round(float64(share) * float64(rows)))
		shares += float64(share)
		c.TailCount -= *count
		if share > 0 {
			rounded = append(rounded, count)
		}
	}
	c.TailCount = rows
	for i := range c.Hot {
		if h := &c.Hot[i]; h.Share != nil {
			take(&h.Count, *h.Share)
		} else {
			h.Count = int64(*h.Rows)
			fixed += float64(h.Count)
			c.TailCount -= h.Count
		}
	}
	take(&c.NullCount, c.Nulls)
	take(&c.UnmatchedCount, c.Unmatched)
	what := "hot keys and nulls"
	if c.Unmatched > 0 {
		what = "hot keys, nulls and unmatched rows"
	}

	const slack = 1e-13 // for the error in a sum of floats
	wanted := float64(shares*float64(rows)) + fixed
	switch {
	case shares > 1+slack:
		return c.Node.At("hot").Errorf("the %s of %s add up to %.10g%%, above 100%%; lower a share",
			what, c.Name, shares*100)
	case wanted > float64(rows)*(1+slack):
		mend := "lower them or add rows"
		if scale != 1 {
			mend = "hot keys given in rows do not scale, so give them a share"
		}
		return c.Node.At("hot").Errorf("the %s of %s need %s rows, but the table has %s; %s",
			what, c.Name, humanize.Commaf(math.Ceil(wanted)), humanize.Comma(rows), mend)
	}
	// Rounding must not overfill the table, nor leave rows over when the shares fill it.
	full := wanted >= float64(rows)*(1-slack)
	for _, r := range slices.Backward(rounded) {
		switch {
		case c.TailCount < 0 && *r > 0:
			*r--
			c.TailCount++
		case c.TailCount > 0 && full:
			*r++
			c.TailCount--
		}
	}
	return nil
}
