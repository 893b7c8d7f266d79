// Package schemas makes the JSON Schemas of the files that users write, from the types that read them.
// `go generate ./schemas` writes them into this folder.
package schemas

//go:generate go test . -run TestPublishedSchemasAreCurrent -update

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// Names lists the files that have a schema.
var Names = []string{"dataset", "experiment", "cluster"}

type schema = map[string]any

// JSON returns the schema of that name.
func JSON(name string) ([]byte, error) {
	var root schema
	switch name {
	case "dataset":
		root = of[dataset.Dataset]()
	case "experiment":
		root = of[spec.Experiment]()
	case "cluster":
		root = of[spec.Cluster]()
	default:
		return nil, input.Errorf("there is no schema %q; %s", name, spelling.Suggest(name, Names))
	}
	if name != "cluster" {
		root["definitions"] = schema{"column": column()}
	}
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "skewlab "+name+" file"
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

func of[T any]() schema { return ofType(reflect.TypeFor[T](), "", nil) }

// ofType mirrors input.Decode. A *input.Node has no shape of its own, and gets the one that is given.
func ofType(t reflect.Type, tag reflect.StructTag, given schema) schema {
	switch {
	case t.Kind() == reflect.Slice && strings.Contains(tag.Get("yaml"), ",named"):
		return mapOf(ofType(t.Elem(), tag, given))
	case t.Kind() == reflect.Slice:
		return oneOrList(ofType(t.Elem(), tag, given))
	case given != nil:
		return given
	case t.Kind() == reflect.Pointer && t != reflect.TypeFor[*input.Node]():
		return ofType(t.Elem(), tag, nil)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return ofUnit(t)
	case t == reflect.TypeFor[dataset.Column]():
		return anyColumn()
	case t.Kind() == reflect.Struct:
		return ofStruct(t)
	case tag.Get("enum") != "":
		return schema{"enum": strings.Split(tag.Get("enum"), ",")}
	}
	switch t.Kind() {
	case reflect.Bool:
		return schema{"enum": []any{true, false, "true", "false", "yes", "no", "on", "off"}}
	case reflect.Int, reflect.Int64:
		return schema{"type": []string{"integer", "string"}, "pattern": `^[+-]?[\d_]+$`}
	case reflect.Float64:
		return schema{"type": []string{"number", "string"}, "pattern": `^[+-]?` + number + `$`}
	case reflect.String:
		return scalar()
	}
	panic(fmt.Sprintf("the field tagged %s needs its shape in schemas/shapes.go", tag))
}

func ofStruct(t reflect.Type) schema {
	properties := schema{}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}
	var required []string
	for _, field := range input.Fields(t) {
		properties[field.Key] = ofType(field.Type, field.Tag, shape(t.Name()+"."+field.Name))
		if field.Required {
			required = append(required, field.Key)
		}
	}
	if required != nil {
		s["required"] = required
	}
	if t == reflect.TypeFor[spec.Workload]() {
		s["allOf"] = workloadKinds()
	}
	return s
}

// scalar is text, which YAML lets people write as a number or a boolean too.
func scalar() schema { return schema{"type": []string{"string", "number", "boolean"}} }

func mapOf(value schema) schema { return schema{"type": "object", "additionalProperties": value} }

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func oneOrList(item schema) schema { return anyOf(schema{"type": "array", "items": item}, item) }
