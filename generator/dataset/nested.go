package dataset

import (
	"slices"

	"skewlab/generator/draw"
	"skewlab/internal/input"
)

const (
	maxDepth  = 16 // of structs, arrays and maps inside each other
	maxLength = 1_000_000
	// With fewer random bytes, two keys of a map could be the same by chance.
	minKeyBytes = 12
)

// Shape says which of a column's structs, arrays or maps are null, and how long the others are. Every length has an
// exact number of them. So the entries before any row can be counted without drawing them, and are a column like any other.
type Shape struct {
	Draws   draw.Column
	Lengths []int64 // by code. A struct's is 1, and the last code is null's
	Entries int64   // of all rows
	longest int64   // that the file allows, at any scale
}

// Children returns a struct's fields, an array's element, or a map's key and value.
func (c *Column) Children() []*Column {
	switch c.Type {
	case Array:
		return []*Column{c.Element}
	case Map:
		return []*Column{c.Key, c.Value}
	}
	return pointers(c.Fields)
}

func pointers(columns []Column) []*Column {
	all := make([]*Column, len(columns))
	for i := range columns {
		all[i] = &columns[i]
	}
	return all
}

// everyColumn returns the tables' columns, each followed by those inside it.
func everyColumn(tables ...*Table) (all []*Column) {
	var add func(columns []*Column)
	add = func(columns []*Column) {
		for _, c := range columns {
			all = append(all, c)
			add(c.Children())
		}
	}
	for _, t := range tables {
		add(pointers(t.Columns))
	}
	return all
}

// nestedKeys is what each nested type takes, beside type, nulls and clustered.
var nestedKeys = map[string][]string{Struct: {"fields"}, Array: {"element", "length"}, Map: {"key", "value", "length"}}

// checkType checks the column's type, and those inside it. depth counts the nested columns around it.
func (c *Column) checkType(depth int) error {
	if err := c.parseType(); err != nil {
		return err
	}
	if !c.Nested() {
		if keys := c.given("fields", "element", "key", "value", "length"); len(keys) > 0 {
			return c.Node.At(keys[0]).Errorf("%s goes only with a struct, an array or a map, but %s is %s; remove it",
				keys[0], c.Name, c.Type)
		}
		return nil
	}
	if depth == maxDepth {
		return c.Node.Errorf("structs, arrays and maps are nested over %d deep; nest fewer", maxDepth)
	}
	own := nestedKeys[c.Type]
	for _, item := range c.Node.Items {
		if !slices.Contains(own, item.Key) && !slices.Contains([]string{"type", "nulls", "clustered"}, item.Key) {
			return item.Errorf("%s does not go with type: %s; remove it, or put it under %s", item.Key, c.Type, own[0])
		}
	}
	for _, key := range own {
		if key != "length" && len(orZero(c.Node.Get(key)).Items) == 0 {
			return c.Node.Errorf("%s is of type %s, so it needs %s; add that", c.Name, c.Type, key)
		}
	}
	if c.Type == Struct {
		return checkNamed(c.Fields, depth+1)
	}
	for i, child := range c.Children() {
		child.Name = own[i]
		if err := child.checkType(depth + 1); err != nil {
			return err
		}
	}
	if c.Type == Map {
		c.Key.keyOf = c
		if c.Key.Nested() {
			return c.Key.Node.Errorf("a map's key cannot be of type %s; give it a type that is not nested", c.Key.Type)
		}
	}
	return c.decodeLength()
}

func (c *Column) decodeLength() error {
	if c.Length == nil {
		return nil
	}
	node := c.Length
	if node.Kind != input.Map {
		node = with(&input.Node{Kind: input.Map, Key: node.Key, File: node.File, Line: node.Line}, "values", node)
	}
	for _, item := range node.Items {
		if slices.Contains([]string{"type", "nulls", "references"}, item.Key) {
			return item.Errorf("a length has no %s; write it as 3, or as {min: 1, max: 3}, and put nulls on %s itself", item.Key, c.Name)
		}
	}
	c.length = &Column{Name: "the length of " + c.Name}
	if err := with(node, "type", &input.Node{Kind: input.Scalar, Text: Int64}).Decode(c.length); err != nil {
		return err
	}
	if slices.ContainsFunc(c.length.Hot, func(h Hot) bool { return h.Bytes != nil }) {
		return node.At("hot").Errorf("a hot length cannot set the size of another column; remove its bytes")
	}
	return c.length.checkType(0)
}

func (t *Table) prepareNested(c *Column, path string, s *scaler) error {
	if err := c.countRows(s.factor); err != nil {
		return err
	}
	lengths, counts := []int64{1}, []int64{c.TailCount}
	c.Shape = &Shape{Draws: draw.Column{Stream: c.stream, Rows: c.Count, Free: 1, Clustered: c.Clustered}}
	switch {
	case c.length != nil:
		var err error
		if lengths, counts, err = t.countLengths(c); err != nil {
			return err
		}
	case c.Type != Struct && c.TailCount > 0:
		return c.Node.Errorf("%s needs a length, such as length: 3 or length: {min: 1, max: 3}", c.Name)
	}
	if !c.Shape.set(lengths, counts, c.NullCount) {
		return c.Node.At("length").Errorf("%s would have over %.0f entries in all; lower its length or the rows", c.Name, MaxRows)
	}
	for _, child := range c.Children() {
		if err := t.prepareColumn(child, path+"\x00"+child.Name, c.Shape.Entries, s); err != nil {
			return err
		}
	}
	return nil
}

// countLengths returns the lengths that occur, and how often each does.
func (t *Table) countLengths(c *Column) (lengths, counts []int64, err error) {
	// The keys of a length are no number of things, so they do not scale.
	length, unscaled := c.length, newScaler(1)
	if err := t.prepareColumn(length, "", c.TailCount, unscaled); err != nil {
		return nil, nil, err
	}
	if err := length.resolve(unscaled); err != nil {
		return nil, nil, err
	}
	bounds := []int64{0}
	if m := &length.domain; m.size > 0 {
		bounds = append(bounds, m.first, m.first+int64(m.size-1))
	}
	for _, h := range length.Hot {
		bounds = append(bounds, int64(h.word))
	}
	if c.Shape.longest = slices.Max(bounds); c.Shape.longest > maxLength || slices.Min(bounds) < 0 {
		return nil, nil, c.Length.Errorf("the length of %s must be from 0 to %d", c.Name, maxLength)
	}
	c.Shape.Draws.Clustered = c.Clustered || length.Clustered
	source := NewSource(length)
	for code, count := range source.apportion() {
		if count > 0 {
			var word [1]uint64
			source.FillWords(word[:], []uint64{uint64(code)})
			lengths, counts = append(lengths, int64(word[0])), append(counts, count)
		}
	}
	return lengths, counts, nil
}

// set makes the commonest length the tail, which takes no shuffling. It says whether the entries are within the limit.
func (s *Shape) set(lengths, counts []int64, nulls int64) bool {
	if len(counts) == 0 {
		lengths, counts = []int64{0}, []int64{0}
	}
	for i, count := range counts {
		if s.Entries += count * lengths[i]; s.Entries > MaxRows {
			return false
		}
	}
	top := slices.Index(counts, slices.Max(counts))
	s.Lengths = slices.Concat(lengths[top:top+1], lengths[:top], lengths[top+1:], []int64{0})
	s.Draws.Exact = slices.Concat(counts[:top], counts[top+1:], []int64{nulls})
	return true
}

// checkMapKey makes sure that the column, if it is a map's key, has enough keys for the longest map.
func (c *Column) checkMapKey(s *scaler) error {
	if c.keyOf == nil {
		return nil
	}
	shape, m := c.keyOf.Shape, &c.domain
	keys := m.free() + uint64(len(c.Hot))
	switch options := c.given("nulls", "hot", "unmatched", "in_parts", "rows_per_key"); {
	case len(options) > 0:
		return c.Node.At(options[0]).Errorf("a map's keys are distinct and never null, so they take no %s; remove it", options[0])
	case c.Values != nil && c.Values.Kind == input.Map:
		return c.Values.Errorf("a map's nth entry has the nth key, so its keys take no shares; list them, as in [a, b]")
	case m.kind == continuous || m.kind == payload && m.randomBytes(m.bytes) < minKeyBytes:
		return c.Node.Errorf("a map's keys must be distinct, and these could repeat; use keys, values, or %d random bytes", minKeyBytes)
	case c.Count > 0 && c.Sequence == nil && keys < uint64(shape.longest):
		s.raise(c.sizeNode)
		return c.Node.Errorf("%s has up to %d entries, but only %d distinct keys; add keys, or lower its length",
			c.keyOf.Name, shape.longest, keys)
	}
	// The nth listed key is in each map that has more than n entries.
	maps := make([]int64, len(c.Hot)+1)
	tail := c.keyOf.Count
	for i, count := range shape.Draws.Exact {
		maps[min(int(shape.Lengths[1+i]), len(c.Hot))] += count
		tail -= count
	}
	maps[min(int(shape.Lengths[0]), len(c.Hot))] += tail
	for i := len(c.Hot) - 1; i >= 0; i-- {
		c.Hot[i].Count, maps[i] = maps[i+1], maps[i]+maps[i+1]
	}
	return nil
}

// Distinct turns the codes that were drawn for a map's keys into ones that differ within each map: a map starts at
// the key that was drawn, or at the first listed one, and counts on. follows says which entries do not start a map.
// It takes the code before the first, and returns the last.
func (s *Source) Distinct(codes []uint64, follows []bool, last uint64) uint64 {
	keys := s.NullCode()
	for i, code := range codes {
		switch {
		case follows[i] && last+1 < keys:
			code = last + 1
		case follows[i] || s.Draws.Free == 0:
			code = 0
		}
		codes[i], last = code, code
	}
	return last
}

// NeedsDistinct says whether the column is a map's key whose codes could repeat within a map.
func (c *Column) NeedsDistinct() bool { return c.keyOf != nil && c.Sequence == nil }
