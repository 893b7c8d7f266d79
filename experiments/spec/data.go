package spec

import (
	"slices"
	"strings"

	"skewlab/generator/dataset"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// DatasetWith returns the experiment's dataset with an arm's `data.*` variables applied, or nil if it has none.
func (e *Experiment) DatasetWith(v Values) (*dataset.Dataset, error) {
	changes := v.Under(DataPrefix)
	if e.Dataset == nil {
		if len(changes) > 0 {
			return nil, changes[0].Errorf("%s changes generated data, and this experiment has no `dataset`", changes[0].Key)
		}
		return nil, nil
	}
	node := e.Dataset.Clone()
	for _, change := range changes {
		if err := changeDataset(node, change); err != nil {
			return nil, err
		}
	}
	return dataset.Parse(node, e.Scale)
}

// changeDataset applies data.seed, data.TABLE.KEY, data.TABLE.COLUMN.KEY or data.TABLE.COLUMN.hot.HOTKEY.KEY.
func changeDataset(root, change *input.Node) error {
	path := strings.TrimPrefix(change.Key, DataPrefix)
	at := root
	missing := func(what string, known []string) error {
		word, _, _ := strings.Cut(path, ".")
		return change.Errorf("%s: the dataset has no %s %q; %s", change.Key, what, word, spelling.Suggest(word, known))
	}
	if strings.Contains(path, ".") {
		tables := root.Get("tables").Keys()
		i := descend(&path, tables)
		if i < 0 {
			return missing("table", tables)
		}
		at = root.Get("tables").Items[i]
	}
	if strings.Contains(path, ".") {
		columns := at.Get("columns").Keys()
		i := descend(&path, columns)
		if i < 0 {
			return missing("column", columns)
		}
		at = at.Get("columns").Items[i]
	}
	if rest, ok := strings.CutPrefix(path, "hot."); ok {
		path = rest
		hot := entries(at.Get("hot"))
		if at.At("hot").Get("key") != nil {
			hot = []*input.Node{at.Get("hot")}
		}
		var keys []string
		for _, entry := range hot {
			keys = append(keys, entry.At("key").Text)
		}
		i := descend(&path, keys)
		if i < 0 {
			return missing("hot key", keys)
		}
		at = hot[i]
		if path == "share" || path == "rows" { // one replaces the other
			at.Items = slices.DeleteFunc(at.Items, func(n *input.Node) bool { return n.Key == "share" || n.Key == "rows" })
		}
	}
	at.Set(path, change)
	return nil
}

// descend takes the longest of names off the front of path, since a name may hold dots.
func descend(path *string, names []string) int {
	found := -1
	for i, name := range names {
		if strings.HasPrefix(*path, name+".") && (found < 0 || len(name) > len(names[found])) {
			found = i
		}
	}
	if found >= 0 {
		*path = (*path)[len(names[found])+1:]
	}
	return found
}
