package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"skewlab/generator/draw"
	"skewlab/generator/pattern"
	"skewlab/internal/input"
)

// MaxRows is the most rows that a table can have.
const MaxRows = 1e12

// ManifestName is the file that lies beside the tables' folders.
const ManifestName = "manifest.json"

// Parquet is the format of every table that names no other.
const Parquet = "parquet"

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
var tableName = regexp.MustCompile(`^[A-Za-z]\w{0,127}(\.[A-Za-z]\w{0,127}){0,2}$`)

// CheckName refuses a name that no table can have. The error points to node, which may be nil.
func CheckName(name string, node *input.Node) error {
	if !tableName.MatchString(name) || len(name) > maxFolderBytes {
		return node.Errorf("%q cannot name a table; use up to 128 letters, digits and _, starting with a letter, "+
			"or such names as database.table or catalog.database.table", name)
	}
	if strings.EqualFold(name, ManifestName) {
		return node.Errorf("%q cannot name a table, since a dataset's folder has a file of that name; rename it", name)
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
		t.seed, t.stream, t.Codec, t.Format = d.Seed, t.Name, cmp.Or(t.Codec, d.Codec), cmp.Or(t.Format, Parquet)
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
	if err := d.findTargets(); err != nil {
		return nil, err
	}
	for i := range d.Tables {
		t := &d.Tables[i]
		for _, c := range everyColumn(t.Pieces()...) {
			// Once a retry is due, go on, so that one retry adds keys to every column that lacks them.
			if err := c.resolve(s); err != nil && !s.raised {
				return nil, err
			}
		}
		if s.raised {
			continue
		}
		if err := t.checkLayout(); err != nil {
			return nil, err
		}
		t.sumParts()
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
	if t.Scales != nil && !*t.Scales {
		s = new(*s)
		s.factor = 1
	}
	written := t.Rows
	if err := s.scale(&t.Rows, MaxRows, t.Node.At("rows")); err != nil {
		return err
	}
	if t.Format != Parquet && t.Rows > 0 {
		return t.Node.At("format").Errorf("rows are written only as Parquet; remove format, or write rows: 0")
	}
	if err := t.checkSchema(); err != nil {
		return err
	}
	if err := t.makePieces(int64(written)); err != nil {
		return err
	}
	for i, piece := range t.Pieces() {
		err := piece.prepare(s)
		if refusal, ok := errors.AsType[*input.Error](err); ok && piece != t {
			refusal.Message = fmt.Sprintf("in part %s, %s", t.Parts[i].Name, refusal.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) checkSchema() error {
	if err := checkNamed(t.Columns, 0); err != nil {
		return err
	}
	var n int
	for _, c := range everyColumn(t) {
		if !c.Nested() {
			n++
		}
	}
	if n == 0 || n > maxColumns {
		return t.Node.At("columns").Errorf("%s has %d columns; give it from 1 to %d", t.Name, n, maxColumns)
	}
	return nil
}

// checkNamed checks the names and types of a table's columns, or of a struct's fields.
func checkNamed(columns []Column, depth int) error {
	seen := map[string]bool{}
	for i := range columns {
		c := &columns[i]
		if c.Name == "" || len(c.Name) > maxNameBytes {
			return c.Node.Errorf("a column's name takes from 1 to %d bytes", maxNameBytes)
		}
		if err := claimName(seen, c.Name, c.Node); err != nil {
			return err
		}
		if err := c.checkType(depth); err != nil {
			return err
		}
	}
	return nil
}

// prepare checks the sources of a table that has no parts, and gives out its rows.
func (t *Table) prepare(s *scaler) error {
	for i := range t.Columns {
		if err := t.prepareColumn(&t.Columns[i], t.Columns[i].Name, int64(t.Rows), s); err != nil {
			return err
		}
	}
	if err := t.placeCombinations(); err != nil {
		return err
	}
	for _, c := range everyColumn(t) {
		if c.Clustered && len(c.Hot) == 0 && c.Nulls == 0 {
			return c.Node.At("clustered").Errorf("clustered gathers hot keys and nulls, but %s has neither; "+
				"add some or remove it", c.Name)
		}
		for j := range c.Hot {
			if err := t.parseHotSizes(c, &c.Hot[j]); err != nil {
				return err
			}
		}
		if err := t.findVersionedKey(c); err != nil {
			return err
		}
	}
	return nil
}

// prepareColumn takes the number of values that c has, and a path that no other column of the table has.
func (t *Table) prepareColumn(c *Column, path string, count int64, s *scaler) error {
	c.Count, c.stream = count, draw.Stream(t.seed, t.stream, path)
	if c.Nested() {
		return t.prepareNested(c, path, s)
	}
	if err := c.checkSource(); err != nil {
		return err
	}
	if err := c.compilePattern(s); err != nil {
		return err
	}
	if c.Sequence != nil {
		c.sizeNode = t.Node.At("rows")
	}
	if c.Keys != nil && c.Type != Boolean {
		c.sizeNode = c.Node.At("keys")
		written := *c.Keys
		if err := s.scale(c.Keys, maxKeys, c.sizeNode); err != nil {
			return err
		}
		*c.Keys = min(*c.Keys, max(written, c.mostKeys()))
	}
	if err := c.parseHotKeys(); err != nil {
		return err
	}
	if err := c.countRows(s.factor); err != nil {
		return err
	}
	if c.Values != nil {
		return c.listValues()
	}
	if len(c.sources()) == 0 && c.Type != Boolean && c.TailCount > 0 {
		return c.Node.Errorf("%s has no source of values; add one of sequence, keys, references, min and max, values, or bytes", c.Name)
	}
	return nil
}

// mostKeys is where --scale stops adding keys: the type or the pattern has room for no more.
func (c *Column) mostKeys() input.Count {
	if c.pattern != nil {
		return input.Count(c.pattern.Keys)
	}
	_, _, highest := c.counting()
	return input.Count(min(highest, maxKeys) + 1)
}

func (c *Column) compilePattern(s *scaler) (err error) {
	if c.Pattern == nil {
		return nil
	}
	if c.pattern = s.patterns[*c.Pattern]; c.pattern == nil {
		if c.pattern, err = pattern.Compile(*c.Pattern); err != nil {
			return c.Node.At("pattern").Errorf("pattern: %v", err)
		}
		s.patterns[*c.Pattern] = c.pattern
	}
	return nil
}

// PatternExamples returns up to n distinct strings of a pattern, spread over all that it has, and the number of those.
func PatternExamples(text string, n int) (examples []string, room float64, err error) {
	p, err := pattern.Compile(text)
	if err != nil {
		return nil, 0, input.Errorf("pattern: %v", err)
	}
	for key := range min(int64(n), int64(p.Keys)) {
		examples = append(examples, string(p.Append(nil, key, 0)))
	}
	return examples, p.Room, nil
}

func (t *Table) parseHotSizes(c *Column, h *Hot) error {
	if h.Bytes == nil {
		return nil
	}
	if t.Column(c.Name) != c {
		return h.Bytes.Errorf("a hot key inside a nested column cannot set the size of another; remove its bytes")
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

// given returns those of the keys that the file gives the column.
func (c *Column) given(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return c.Node.Get(key) == nil })
}

func (c *Column) sources() []string {
	return c.given("sequence", "keys", "references", "min", "bytes", "values", "current_of")
}

func (c *Column) checkSource() error {
	sources, at := c.sources(), c.Node.At
	numberedText := c.IsText() && (c.Sequence != nil || c.Keys != nil || c.Min != nil)
	ofReference := c.given("unmatched", "in_parts", "covers")
	switch {
	case (c.Min == nil) != (c.Max == nil):
		return c.Node.Errorf("%s needs both min and max", c.Name)
	case len(sources) > 1:
		return at(sources[1]).Errorf("%s has both %s and %s; keep one source of values", c.Name, sources[0], sources[1])
	case c.Keys != nil && *c.Keys == 0:
		return at("keys").Errorf("keys must be 1 or more")
	case c.Bytes != nil && !c.IsText():
		return at("bytes").Errorf("bytes makes strings, but %s is %s; write type: string", c.Name, c.Type)
	case c.Bytes != nil && *c.Bytes > maxPayloadBytes:
		return at("bytes").Errorf("bytes is over the limit of 16m for one value")
	case c.Pattern != nil && !numberedText:
		return at("pattern").Errorf("pattern goes only with a string made by sequence, keys, or min and max; add one, or remove it")
	case c.Pattern != nil && c.Prefix != "":
		return at("prefix").Errorf("%s has both pattern and prefix; write the prefix in the pattern", c.Name)
	case c.Prefix != "" && !numberedText:
		return at("prefix").Errorf("prefix goes only with a string made by sequence, keys, or min and max; remove it")
	case len(c.Prefix) > maxPrefixBytes:
		return at("prefix").Errorf("prefix is over the limit of %d bytes", maxPrefixBytes)
	case c.Node.Get("zipf") != nil && c.Keys == nil && c.References == nil:
		return at("zipf").Errorf("zipf goes only with keys or references; remove it")
	case len(ofReference) > 0 && c.References == nil:
		return at(ofReference[0]).Errorf("%s goes only with references; remove it", ofReference[0])
	case c.InParts != nil && c.Zipf > 0:
		return at("zipf").Errorf("%s has both in_parts and zipf; remove one, and use hot for its heavy keys", c.Name)
	case c.Node.Get("rows_per_key") != nil && c.Sequence == nil:
		return at("rows_per_key").Errorf("rows_per_key goes only with sequence; remove it")
	case c.Node.Get("rows_per_key") != nil && c.RowsPerKey < 1:
		return at("rows_per_key").Errorf("rows_per_key must be 1 or more, such as 3.15")
	case c.Values != nil && len(c.Hot) > 0:
		return at("hot").Errorf("%s has both values and hot; give the shares in values, as in {a: 60%%, b: 40%%}", c.Name)
	case c.CurrentOf != nil && (c.Type != Boolean || len(c.given("hot", "nulls")) > 0):
		return at("current_of").Errorf("current_of makes a boolean with no hot keys or nulls; write type: boolean, and no options")
	case c.Node.Get("compressible") != nil && c.Bytes == nil:
		return at("compressible").Errorf("compressible goes only with bytes; remove it")
	case c.Zipf < 0 || c.Zipf > maxZipf:
		return at("zipf").Errorf("zipf must be from 0 (uniform) to %d, such as 1.1", maxZipf)
	}
	return nil
}
