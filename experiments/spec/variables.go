package spec

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// The variables that are no Spark settings, beside those of Cures, `query` and `setup`.
const (
	ParamPrefix  = "params."
	DataPrefix   = "data."
	SparkVersion = "spark_version"
	File         = "file"
)

// MaxSalt is the largest factor that `salt` takes.
const MaxSalt = 10_000

var plainVariables = []string{"salt", "salt_keys", "strategy", "query", "setup", SparkVersion, File}

// Group is one value of a variable that sets several others.
type Group struct {
	Name string      `yaml:"name,required"`
	Set  *input.Node `yaml:"set,required"`
}

// Query is a value of `query` or `setup`, written out in full.
type Query struct {
	Name string      `yaml:"name"`
	SQL  *input.Node `yaml:"sql"`
	File *input.Node `yaml:"file"`
}

// Cures gives the variables that choose a cure their types.
type Cures struct {
	Salt     int    `yaml:"salt"`
	SaltKeys string `yaml:"salt_keys" enum:"hot,all"`
	Strategy string `yaml:"strategy" enum:"shuffle,broadcast,isolate,spread_nulls"`
}

// Choice is one value of one variable. A plain variable sets itself; a group sets its members.
type Choice struct {
	Variable string
	Name     string
	Node     *input.Node

	members []*input.Node // each keyed by the variable that it sets
}

func isPlain(variable string) bool {
	return slices.Contains(plainVariables, variable) || strings.HasPrefix(variable, "spark.") ||
		strings.HasPrefix(variable, ParamPrefix) || strings.HasPrefix(variable, DataPrefix)
}

func isSQL(variable string) bool { return variable == "query" || variable == "setup" }

var version = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// IsVersion reports whether a value of `spark_version` is a version, and not a Spark's folder.
func IsVersion(value string) bool { return version.MatchString(value) }

// choose reads the nth value of a variable.
func choose(variable string, value *input.Node, nth int) (Choice, error) {
	c := Choice{Variable: variable, Node: value}
	if !isPlain(variable) {
		err := c.readGroup()
		return c, err
	}
	member, err := readMember(variable, value)
	if err != nil {
		return c, err
	}
	c.members, c.Name = []*input.Node{member}, member.Text
	switch {
	case isSQL(variable) && value.Get("name") != nil:
		c.Name = value.Get("name").Text
	case variable == File:
		c.Name = filepath.Base(member.Text)
	case isSQL(variable) || member.Kind != input.Scalar:
		c.Name = "#" + strconv.Itoa(nth)
	}
	return c, nil
}

func (c *Choice) readGroup() error {
	if c.Node.Get("set") == nil && c.Node.Get("name") == nil {
		return unknownVariable(c.Variable, c.Node)
	}
	var group Group
	if err := c.Node.Decode(&group); err != nil {
		return err
	}
	if group.Set.Kind != input.Map {
		return group.Set.Errorf("set takes a map of variables")
	}
	c.Name = group.Name
	for _, item := range group.Set.Items {
		if !isPlain(item.Key) {
			return unknownVariable(item.Key, item)
		}
		member, err := readMember(item.Key, item)
		if err != nil {
			return err
		}
		c.members = append(c.members, member)
	}
	return nil
}

func unknownVariable(variable string, at *input.Node) error {
	known := slices.Clone(plainVariables)
	if _, rest, dotted := strings.Cut(variable, "."); dotted {
		known = []string{"spark." + rest, ParamPrefix + rest, DataPrefix + rest}
	}
	if near := spelling.Nearest(variable, known); near != "" {
		return at.Errorf("unknown variable %q; did you mean %q?", variable, near)
	}
	return at.Errorf("unknown variable %q; use spark.*, params.*, data.*, %s, or a group, "+
		"whose values are {name: ..., set: {...}}", variable, strings.Join(plainVariables, ", "))
}

// readMember checks a plain variable's value, and returns it in one spelling.
func readMember(variable string, value *input.Node) (*input.Node, error) {
	if variable == SparkVersion && value.Kind == input.Scalar && !IsVersion(value.Text) {
		if err := locate(value); err != nil {
			return nil, value.Errorf("spark_version takes a whole version such as 3.5.5, or a Spark's folder; "+
				"%q is neither", value.Text)
		}
	}
	if variable == File {
		if err := cmp.Or(value.Decode(new(string)), locate(value)); err != nil {
			return nil, err
		}
	}
	if isSQL(variable) {
		sql, err := readQuery(value)
		if err != nil {
			return nil, err
		}
		value = sql
	}
	member := value.Clone()
	member.Key = variable
	one := &input.Node{Kind: input.Map, Items: []*input.Node{member}}
	var typed Cures
	switch {
	case strings.HasPrefix(variable, "spark."):
		member.Text = settingValue(variable, member.Text)
		return member, checkSetting(variable, member)
	case strings.HasPrefix(variable, ParamPrefix) || variable == SparkVersion || variable == File:
		return member, member.Decode(new(string))
	case strings.HasPrefix(variable, DataPrefix) || isSQL(variable):
		return member, nil
	}
	if err := one.Decode(&typed); err != nil {
		return nil, err
	}
	member.Text = strings.ToLower(member.Text)
	if variable == "salt" {
		if typed.Salt < 1 || typed.Salt > MaxSalt {
			return nil, member.Errorf("salt is %d; it must be from 1, which means none, to %d", typed.Salt, MaxSalt)
		}
		member.Text = strconv.Itoa(typed.Salt)
	}
	return member, nil
}

// readQuery returns the SQL of a `query` value. A file's text replaces its name in value.
func readQuery(value *input.Node) (*input.Node, error) {
	if value.Kind == input.Scalar {
		endsLikeFile := strings.EqualFold(filepath.Ext(value.Text), ".sql")
		if !endsLikeFile || strings.Contains(strings.ToLower(value.Text), "select ") {
			return value, nil
		}
		file := value.Clone()
		value.Kind, value.Text = input.Map, ""
		value.Set("file", file)
	}
	var query Query
	if err := value.Decode(&query); err != nil {
		return nil, err
	}
	if (query.SQL == nil) == (query.File == nil) {
		return nil, value.Errorf("a query takes either `sql` or `file`")
	}
	if query.File != nil && query.Name == "" {
		name := strings.TrimSuffix(filepath.Base(query.File.Text), filepath.Ext(query.File.Text))
		value.Set("name", &input.Node{Kind: input.Scalar, Text: name})
	}
	if err := inlineSQL(value); err != nil {
		return nil, err
	}
	return value.Get("sql"), value.Get("sql").Decode(new(string))
}

// inlineSQL replaces a map's `file` by `sql`.
func inlineSQL(holder *input.Node) error {
	file := holder.Get("file")
	if file == nil {
		return nil
	}
	text, err := input.ReadText(file.Path())
	if err != nil {
		return file.Errorf("%v", err)
	}
	*file = input.Node{Kind: input.Scalar, Key: "sql", Text: text, File: file.Path(), Line: 1}
	return nil
}
