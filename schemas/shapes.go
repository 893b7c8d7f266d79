package schemas

import (
	"maps"
	"reflect"
	"slices"

	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
)

const number = `(\d[\d_]*\.?\d*|\.\d+)([eE][+-]?\d+)?`

// ofUnit describes a type that reads its own text.
func ofUnit(t reflect.Type) schema {
	written := func(bare, pattern, description string) schema {
		return schema{"type": []string{bare, "string"}, "minimum": 0, "pattern": "^" + pattern + "$",
			"description": description}
	}
	switch t {
	case reflect.TypeFor[input.Count]():
		return written("integer", number+`\s*[kKmMbB]?`, "A count, such as 5000, 200k or 20M")
	case reflect.TypeFor[input.Size]():
		return written("integer", number+`\s*([kKmMgGtT]([iI]?[bB])?|[bB])?`, "A size, such as 32, 256k or 14g")
	case reflect.TypeFor[input.Share]():
		share := written("number", `(((\d?\d(\.\d*)?|\.\d+|100(\.0*)?)\s*%)|0?\.\d+|0|1(\.0*)?)`,
			"A share, such as 40% or 0.4")
		share["maximum"] = 1
		return share
	case reflect.TypeFor[input.Duration]():
		return schema{"type": "string", "pattern": `^([\d.]+\s*([hHmMsS]|[mM][sS])\s*)+$`,
			"description": "A length of time, such as 90s, 3m30s or 8h"}
	}
	return scalar()
}

// shape describes the fields whose type does not, or is nil.
func shape(field string) schema {
	switch field {
	case "Column.Type":
		return anyOf(schema{"enum": dataset.TypeNames}, schema{"type": "string", "pattern": dataset.DecimalType.String()})
	case "Table.Columns":
		return schema{"allOf": []schema{anyColumn(), {"required": []string{"type"}}}}
	case "Part.Columns":
		return mapOf(anyColumn())
	case "Column.Values":
		return anyOf(oneOrList(scalar()), mapOf(of[input.Share]()))
	case "Column.InParts":
		return mapOf(of[input.Share]())
	case "Column.Length":
		return anyOf(of[input.Count](), anyColumn())
	case "Hot.KeyNode", "Workload.SQL", "Workload.File", "Workload.Jars", "Workload.PyFiles", "Workload.Files",
		"Query.SQL", "Query.File":
		return scalar()
	case "Measure.Objective":
		return schema{"enum": spec.Objectives}
	case "Hot.Bytes":
		return mapOf(of[input.Size]())
	case "Combination.KeyNode":
		return mapOf(scalar())
	case "Experiment.Dataset":
		return anyOf(schema{"type": "string", "description": "A dataset file"}, of[dataset.Dataset]())
	case "Experiment.Tables":
		return mapOf(anyOf(schema{"type": "string", "description": "A path or a catalog table"}, of[spec.Source]()))
	case "Experiment.Baseline":
		return section(asItIs)
	case "Experiment.Vary", "Experiment.Across":
		return section(oneOrList)
	case "Group.Set":
		return variables(asItIs)
	case "Experiment.BaselineFrom":
		return anyOf(schema{"type": "string", "description": "A production event log"}, mapOf(scalar()))
	case "Cluster.Conf":
		return schema{"type": "object", "propertyNames": schema{"pattern": `^spark\.`}, "additionalProperties": scalar()}
	}
	return nil
}

// column is defined once and referred to, since columns nest. It needs no type, which a part leaves out.
func column() schema {
	s := ofStruct(reflect.TypeFor[dataset.Column]())
	delete(s, "required")
	return s
}

func anyColumn() schema { return schema{"$ref": "#/definitions/column"} }

func asItIs(value schema) schema { return value }

// variables describes a map of plain variables, each holding what holds makes of its value.
func variables(holds func(schema) schema) schema {
	query := anyOf(schema{"type": "string", "description": "SQL, or a .sql file"}, of[spec.Query]())
	values := schema{"query": query, "setup": query, "spark_version": scalar(), "file": scalar()}
	maps.Copy(values, of[spec.Cures]()["properties"].(schema))
	for variable, value := range values {
		values[variable] = holds(value.(schema))
	}
	return schema{
		"type": "object", "properties": values, "additionalProperties": false,
		"patternProperties": schema{`^(spark|params)\.`: holds(scalar()), `^data\.`: schema{}},
	}
}

// section may be empty, and takes any other name as a group.
func section(holds func(schema) schema) schema {
	s := variables(holds)
	s["type"], s["additionalProperties"] = []string{"object", "null"}, holds(of[spec.Group]())
	return s
}

// workloadKinds says which keys each kind of workload needs and takes.
func workloadKinds() []schema {
	var rules []schema
	for _, name := range slices.Sorted(maps.Keys(spec.Kinds)) {
		kind := spec.Kinds[name]
		rules = append(rules, schema{
			"if":   schema{"properties": schema{"kind": schema{"const": name}}, "required": []string{"kind"}},
			"then": schema{"required": append([]string{}, kind.Needs...), "propertyNames": schema{"enum": kind.Keys()}},
		})
	}
	return rules
}
