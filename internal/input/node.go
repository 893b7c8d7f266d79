package input

import (
	"encoding/json"
	"fmt"
	"path/filepath"
)

// Kind is the shape of a Node.
type Kind int

// The shapes of a Node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a YAML value with its place. Scalars stay text until a field gives them a type,
// so `8` and `"8"` agree, and `007` or `no` mean what was typed.
type Node struct {
	Kind  Kind
	Key   string  // its key, in a Map
	Text  string  // of a Scalar
	Items []*Node // of a List or a Map, in the file's order
	File  string
	Line  int
	Block bool // Text starts on the line after Line
}

// Get returns the value at key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	for _, item := range n.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

// At returns the value at key, or else n: the nearest place to point an error to.
func (n *Node) At(key string) *Node {
	if item := n.Get(key); item != nil {
		return item
	}
	return n
}

// Keys returns a map's keys in order.
func (n *Node) Keys() []string {
	var keys []string
	if n != nil && n.Kind == Map {
		for _, item := range n.Items {
			keys = append(keys, item.Key)
		}
	}
	return keys
}

// Set puts a copy of value at key in a map.
func (n *Node) Set(key string, value *Node) {
	value = value.Clone()
	value.Key = key
	if old := n.Get(key); old != nil {
		*old = *value
		return
	}
	n.Items = append(n.Items, value)
}

// Clone returns a deep copy.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		clone.Items[i] = item.Clone()
	}
	return &clone
}

// Size is about the bytes of memory that a copy takes. A nil Node takes none.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	const bare = 100
	size := bare + len(n.Key) + len(n.Text)
	for _, item := range n.Items {
		size += item.Size()
	}
	return size
}

// Errorf refuses this value, naming its file and line. A nil Node names no place.
func (n *Node) Errorf(format string, args ...any) error {
	if n == nil {
		return Errorf(format, args...)
	}
	return &Error{File: n.File, Line: n.Line, Message: fmt.Sprintf(format, args...)}
}

// Path reads a scalar as a path relative to the file that holds it.
func (n *Node) Path() string {
	if filepath.IsAbs(n.Text) {
		return n.Text
	}
	return filepath.Join(filepath.Dir(n.File), n.Text)
}

// MarshalJSON keeps the order of keys, so that Parse reads the result back to an equal Node.
func (n *Node) MarshalJSON() ([]byte, error) {
	switch n.Kind {
	case Scalar:
		return json.Marshal(n.Text)
	case List:
		return json.Marshal(append([]*Node{}, n.Items...))
	case Map:
		out := []byte{'{'}
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			key, _ := json.Marshal(item.Key)
			value, err := item.MarshalJSON()
			if err != nil {
				return nil, err
			}
			out = append(append(append(out, key...), ':'), value...)
		}
		return append(out, '}'), nil
	}
	return []byte("null"), nil
}
