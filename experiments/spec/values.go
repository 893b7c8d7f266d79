package spec

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/results"
)

// Values is what each plain variable is set to in one arm.
type Values struct {
	order []string
	nodes map[string]*input.Node
}

// Resolve applies choices in order. A later choice of a variable replaces the earlier one whole.
func Resolve(chosen []Choice) Values {
	v := Values{nodes: map[string]*input.Node{}}
	replaced := map[string]bool{}
	for _, c := range slices.Backward(chosen) {
		if replaced[c.Variable] {
			continue
		}
		replaced[c.Variable] = true
		for _, member := range slices.Backward(c.members) {
			if v.nodes[member.Key] == nil {
				v.order, v.nodes[member.Key] = append(v.order, member.Key), member
			}
		}
	}
	slices.Reverse(v.order)
	return v
}

// Get returns a variable's value, or nil.
func (v Values) Get(variable string) *input.Node { return v.nodes[variable] }

// Text returns a variable's value, or "".
func (v Values) Text(variable string) string {
	if node := v.nodes[variable]; node != nil {
		return node.Text
	}
	return ""
}

// Salt is the factor, of which 1 is none.
func (v Values) Salt() int {
	salt, _ := strconv.Atoi(v.Text("salt")) // 0 if it is not set
	return max(salt, 1)
}

// Under returns the values of the variables with a prefix, in the file's order.
func (v Values) Under(prefix string) []*input.Node {
	var nodes []*input.Node
	for _, variable := range v.order {
		if strings.HasPrefix(variable, prefix) {
			nodes = append(nodes, v.nodes[variable])
		}
	}
	return nodes
}

// DataKey is equal for arms whose `data.*` variables are.
func (v Values) DataKey() string {
	return display(&input.Node{Kind: input.Map, Items: v.Under(DataPrefix)})
}

// Changes lists what v sets otherwise than base does.
func (v Values) Changes(base Values) map[string]string {
	changed := map[string]string{}
	for variable, node := range v.nodes {
		if old := base.nodes[variable]; old == nil || !sparkconf.SameValue(display(old), display(node)) {
			changed[variable] = display(node)
		}
	}
	for variable := range base.nodes {
		if v.nodes[variable] == nil {
			changed[variable] = results.NotSet
		}
	}
	for variable := range changed {
		if isSQL(variable) {
			changed[variable] = "(its own SQL)"
		} else if variable == File {
			changed[variable] = filepath.Base(changed[variable])
		}
	}
	return changed
}

func display(node *input.Node) string {
	if node.Kind == input.Scalar {
		return node.Text
	}
	text, _ := node.MarshalJSON()
	return string(text)
}
