package input

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Each limit counts aliases as what they stand for, since they can multiply a small file.
const (
	maxValues = 250_000
	maxDepth  = 100
	maxKeys   = 10_000 // of one map, which Get searches in order
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// converter makes Nodes of the parser's tree, with its aliases and merge keys written out.
type converter struct {
	file      string
	values    int
	bytesLeft int
	open      []*yaml.Node // the anchors around the value at hand
}

func (c *converter) convert(source *yaml.Node, depth int) (*Node, error) {
	n := &Node{File: c.file, Line: source.Line}
	if source.Kind == yaml.AliasNode {
		if slices.Contains(c.open, source.Alias) {
			return nil, n.Errorf("*%s names no earlier anchor, but the one that holds it", source.Value)
		}
		source = source.Alias
		n.Line = source.Line
	}
	c.values++
	c.bytesLeft -= len(source.Value)
	switch {
	case c.values > 2*maxValues: // keys count too
		return nil, n.Errorf("the file expands to over %d keys and values; use fewer aliases", 2*maxValues)
	case c.bytesLeft < 0:
		return nil, n.Errorf("aliases add over 4 MiB of text to the file; use fewer")
	case depth > maxDepth:
		return nil, n.Errorf("lists and maps are nested over %d deep; nest fewer", maxDepth)
	}
	if source.Anchor != "" {
		c.open = append(c.open, source)
		defer func() { c.open = c.open[:len(c.open)-1] }()
	}
	switch {
	case source.Kind == yaml.MappingNode:
		return n, c.fillMap(n, source, depth)
	case source.Kind == yaml.SequenceNode:
		return n, c.fillList(n, source, depth)
	case source.Tag == nullTag:
		return n, nil
	}
	n.Kind, n.Text, n.Block = Scalar, source.Value, source.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	// YAML takes an odd space for a letter, so it would become an unseen part of a name or a hot key.
	if odd := OddSpace(n.Text); odd != "" && source.Style&^yaml.TaggedStyle == 0 {
		return nil, n.Errorf("%.60q holds %s; type a plain space, or put quotes around text that is meant to hold it",
			n.Text, odd)
	}
	return n, nil
}

func (c *converter) fillList(n *Node, source *yaml.Node, depth int) error {
	n.Kind = List
	for i, value := range source.Content {
		item, err := c.convert(value, depth+1)
		if err != nil {
			return err
		}
		if i > 0 && cutAtComma(source.Content[i-1], value) && thousands.MatchString(value.Value) {
			return cutNumber(item, source.Content[i-1], value)
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

func (c *converter) fillMap(n *Node, source *yaml.Node, depth int) error {
	n.Kind = Map
	var merged []*Node
	lines := map[string]int{}
	for i := 0; i < len(source.Content); i += 2 {
		written := source.Content[i]
		key, err := c.convert(written, depth+1)
		if err != nil {
			return err
		}
		value, err := c.convert(source.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		if key.Kind == Null {
			key.Text = written.Value
		}
		switch {
		case key.Kind == List || key.Kind == Map:
			return key.Errorf("a key cannot be a list or a map; put quotes around text that starts with [ or {")
		case i > 0 && value.Kind == Null && cutAtComma(source.Content[i-1], written):
			return cutNumber(key, source.Content[i-1], written)
		case written.Tag == mergeTag && value.Kind == List:
			merged = append(merged, value.Items...)
		case written.Tag == mergeTag:
			merged = append(merged, value)
		case lines[key.Text] > 0:
			return key.Errorf("not valid YAML: the key %.60q is on line %d already; keep one", key.Text, lines[key.Text])
		default:
			value.Key, value.Line, lines[key.Text] = key.Text, written.Line, written.Line
			n.Items = append(n.Items, value)
		}
	}
	for _, defaults := range merged {
		if defaults.Kind != Map {
			return defaults.Errorf("<< takes a map")
		}
		for _, item := range defaults.Items {
			if lines[item.Key] == 0 {
				n.Items, lines[item.Key] = append(n.Items, item), item.Line
			}
		}
	}
	if len(n.Items) > maxKeys {
		return n.Errorf("this map has over %d keys; split the file", maxKeys)
	}
	return nil
}

var (
	beforeComma = regexp.MustCompile(`^-?\d{1,3}$`)
	afterComma  = regexp.MustCompile(`^\d[\d.]* ?[a-zA-Z%]{0,3}$`)
	// In a list, [8,200] is two numbers. Only a leading zero shows that [100,000] is one.
	thousands = regexp.MustCompile(`^0\d\d(\D|$)`)
)

// cutAtComma says whether two values may be one number, such as 1,000, that YAML cut in two inside [...] or {...}.
func cutAtComma(first, second *yaml.Node) bool {
	return first.Kind == yaml.ScalarNode && first.Line == second.Line && first.Column+len(first.Value)+1 == second.Column &&
		second.Style == 0 && beforeComma.MatchString(first.Value) && afterComma.MatchString(second.Value)
}

func cutNumber(at *Node, first, second *yaml.Node) error {
	return at.Errorf("YAML cuts %s,%s at its comma; write thousands as 1_000 and decimals as 0.5, "+
		"or put a space after a comma that parts two values", first.Value, second.Value)
}
