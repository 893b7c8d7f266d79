package input

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skewlab/internal/spelling"
)

// Decode fills the struct at target, refusing unknown keys and wrong types. Fields that the
// file leaves out keep their values. Tags:
//
//	yaml:"rows"          the key
//	yaml:"rows,required" the key must be there
//	yaml:"tables,named"  a slice of structs, written as a map; each key goes to the field Name
//	enum:"a,b"           the strings allowed, in any case
//
// A *Node field takes the value as written, and one tagged yaml:"-" takes the struct's own Node,
// for later errors. A slice also takes one value without brackets.
func (n *Node) Decode(target any) error {
	return n.decode(reflect.ValueOf(target).Elem(), "")
}

var nodeType = reflect.TypeFor[*Node]()

func (n *Node) decode(v reflect.Value, tag reflect.StructTag) error {
	if v.Type() == nodeType {
		v.Set(reflect.ValueOf(n))
		return nil
	}
	if n.Kind == Null {
		return n.Errorf("%s has no value; give it one or remove it", n.label())
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		return n.decode(v.Elem(), tag)
	}
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case !isText && v.Kind() == reflect.Struct:
		return n.decodeStruct(v)
	case !isText && v.Kind() == reflect.Slice:
		return n.decodeSlice(v, tag)
	case n.Kind != Scalar:
		return n.Errorf("%s takes a single value, not a list or a map", n.label())
	}
	if err := decodeScalar(n.Text, v, tag); err != nil {
		return n.Errorf("%s: %v", n.label(), err)
	}
	return nil
}

func (n *Node) label() string {
	if n.Key == "" {
		return "this entry"
	}
	return n.Key
}

// Field is a struct's field that a key fills.
type Field struct {
	reflect.StructField
	Key      string
	Required bool
}

// Fields lists the keys that Decode reads into a struct.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, field := range reflect.VisibleFields(t) {
		if key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields = append(fields, Field{field, key, strings.Contains(option, "required")})
		}
	}
	return fields
}

// structKeys is a struct's Fields, and the one that takes its own Node.
type structKeys struct {
	fields []Field
	keys   []string
	own    []int
}

// knownStructs spares a wide dataset from reading the same tags for each column.
var knownStructs sync.Map

func keysOf(t reflect.Type) *structKeys {
	if known, ok := knownStructs.Load(t); ok {
		return known.(*structKeys)
	}
	s := &structKeys{fields: Fields(t)}
	for _, field := range s.fields {
		s.keys = append(s.keys, field.Key)
	}
	for _, field := range reflect.VisibleFields(t) {
		if field.Type == nodeType && field.Tag.Get("yaml") == "-" {
			s.own = field.Index
		}
	}
	knownStructs.Store(t, s)
	return s
}

func (n *Node) decodeStruct(v reflect.Value) error {
	s := keysOf(v.Type())
	if s.own != nil {
		v.FieldByIndex(s.own).Set(reflect.ValueOf(n))
	}
	if n.Kind != Map {
		return n.Errorf("%s takes a map, with keys from: %s", n.label(), strings.Join(s.keys, ", "))
	}
	for _, item := range n.Items {
		i := slices.Index(s.keys, item.Key)
		if i < 0 {
			return item.Errorf("unknown key %q; %s", item.Key, spelling.Suggest(item.Key, s.keys))
		}
		if err := item.decode(v.FieldByIndex(s.fields[i].Index), s.fields[i].Tag); err != nil {
			return err
		}
	}
	for _, field := range s.fields {
		if field.Required && n.Get(field.Key) == nil {
			return n.Errorf("%s needs the key %q", n.label(), field.Key)
		}
	}
	return nil
}

func (n *Node) decodeSlice(v reflect.Value, tag reflect.StructTag) error {
	named := strings.Contains(tag.Get("yaml"), ",named")
	items := n.Items
	switch {
	case named && n.Kind != Map:
		return n.Errorf("%s takes a map, written `name: ...` for each entry", n.label())
	case !named && n.Kind != List:
		items = []*Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := item.decode(v.Index(i), tag); err != nil {
			return err
		}
		if named {
			v.Index(i).FieldByName("Name").SetString(item.Key)
		}
	}
	return nil
}

func decodeScalar(text string, v reflect.Value, tag reflect.StructTag) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch v.Kind() {
	case reflect.Bool:
		b, err := ParseBool(text)
		v.SetBool(b)
		return err
	case reflect.Int, reflect.Int64:
		i, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
		if err != nil {
			return Errorf("%q is not a whole number", text)
		}
		v.SetInt(i)
	case reflect.Float64:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return Errorf("%q is not a number", text)
		}
		v.SetFloat(f)
	default:
		if enum := tag.Get("enum"); enum != "" {
			choices := strings.Split(enum, ",")
			if !slices.Contains(choices, strings.ToLower(text)) {
				return Errorf("unknown value %q; %s", text, spelling.Suggest(text, choices))
			}
			text = strings.ToLower(text)
		}
		v.SetString(text)
	}
	return nil
}
