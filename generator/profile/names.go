package profile

import (
	"slices"
	"strings"

	"skewlab/generator/parquet/read"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// Find returns the column of a name, in any case, or the field that a name such as device.os leads to, or nil.
func (s *Summary) Find(name string) *Column { return find(s.Columns, name) }

func find(columns []Column, name string) *Column {
	if i := slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &columns[i]
	}
	for _, c := range columns {
		if n := len(c.Name); c.kind() == read.Struct && len(name) > n && strings.EqualFold(name[:n+1], c.Name+".") {
			if field := find(c.Fields, name[n+1:]); field != nil {
				return field
			}
		}
	}
	return nil
}

// names lists what Find finds.
func names(columns []Column, prefix string) (all []string) {
	for _, c := range columns {
		all = append(all, prefix+c.Name)
		if c.kind() == read.Struct {
			all = append(all, names(c.Fields, prefix+c.Name+".")...)
		}
	}
	return all
}

func (c Column) holdsKey() bool { return c.Key || slices.ContainsFunc(c.Fields, Column.holdsKey) }

// splitKey reads one text of --key as keys, each of one name or several. A comma separates keys and a plus joins
// columns, except in a name that isName knows.
func splitKey(text string, isName func(string) bool) (keys [][]string) {
	split := func(text, separator string) []string {
		if isName(text) {
			return []string{text}
		}
		parts := strings.Split(text, separator)
		for i, part := range parts {
			if !isName(part) {
				parts[i] = strings.TrimSpace(part)
			}
		}
		return parts
	}
	for _, key := range split(text, ",") {
		keys = append(keys, split(key, "+"))
	}
	return keys
}

// KeyReadings lists the keys that MarkKeys may take typed for, so that they can be asked for before the schema is known.
func KeyReadings(typed []string) (keys [][]string) {
	add := func(key ...string) {
		if !slices.ContainsFunc(keys, func(other []string) bool { return slices.EqualFunc(key, other, strings.EqualFold) }) {
			keys = append(keys, key)
		}
	}
	for _, text := range typed {
		add(text)
		for part := range strings.SplitSeq(text, ",") {
			add(strings.TrimSpace(part))
		}
		for _, key := range splitKey(text, func(string) bool { return false }) {
			add(key...)
			for _, name := range key {
				add(name)
			}
		}
	}
	return keys
}

// MarkKeys sets Key on the columns that --key names, as in "a,device.os" or "a+b". It returns the names in the
// composite key, if there is one.
func (s *Summary) MarkKeys(typed []string) (composite []string, err error) {
	for _, text := range typed {
		for _, key := range splitKey(text, func(name string) bool { return s.Find(name) != nil }) {
			for _, name := range key {
				if err := s.markKey(name); err != nil {
					return nil, err
				}
			}
			if len(key) == 1 {
				continue
			}
			if err := s.checkComposite(key, composite); err != nil {
				return nil, err
			}
			composite = key
		}
	}
	return composite, nil
}

func (s *Summary) markKey(name string) error {
	c := s.Find(name)
	if c == nil {
		return input.Errorf("--key: no column is named %q; %s", name, spelling.Suggest(name, names(s.Columns, "")))
	}
	if _, ok := targetOf(c); !ok {
		mend := "choose another column"
		if c.kind() == read.Struct && len(c.Fields) > 0 {
			mend = "name one of its fields, as in " + Scalar(name+"."+c.Fields[0].Name)
		}
		return input.Errorf("--key: %q cannot be profiled, as its type is %s; %s", name, c.kind(), mend)
	}
	c.Key = true
	return nil
}

func (s *Summary) checkComposite(key, earlier []string) error {
	text := strings.Join(key, "+")
	if earlier != nil && !slices.EqualFunc(key, earlier, strings.EqualFold) {
		return input.Errorf("--key: a table can have one composite key; choose %q or %q", strings.Join(earlier, "+"), text)
	}
	for i, name := range key {
		if !slices.ContainsFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }) {
			return input.Errorf("--key: %q is inside a struct, so it cannot be part of %q; name it as a key of its own", name, text)
		}
		if slices.ContainsFunc(key[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			return input.Errorf("--key: %q names %q twice; leave one out", text, name)
		}
	}
	return nil
}
