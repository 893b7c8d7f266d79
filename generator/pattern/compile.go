package pattern

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	openRepeats = 8    // of * and +
	maxLetters  = 4096 // of a class
	maxBytes    = 4096 // of a pattern, and of a string
	maxSteps    = 2_000_000
	stepsOfNode = 50 // so that maxSteps bounds memory as well as time
)

// node is a place in the expression, with its repeats written out. It reads one of letters, or else nothing.
type node struct {
	letters []rune
	next    []int
}

// end is the node at which a string is complete.
const end = 0

type compiler struct {
	nodes   []node
	classes map[*syntax.Regexp][]rune
	states  map[string]*state
	used    map[rune]bool
	steps   int
}

// Compile reads a regular expression in Go's syntax. Anchors are ignored.
func Compile(text string) (*Pattern, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it is over the limit of %d bytes; shorten it", maxBytes)
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("%s in `%.60s`; write a regular expression, such as 'SKU-\\d{6}'", bad.Code, bad.Expr)
	} else if err != nil {
		return nil, err
	}
	c := compiler{nodes: []node{end: {}}, classes: map[*syntax.Regexp][]rune{}, states: map[string]*state{}, used: map[rune]bool{}}
	start := c.state([]int{c.expand(tree, end)})
	switch {
	case c.steps > maxSteps:
		return nil, errors.New("it has too many ways to match; use fewer repeats and optional parts")
	case start.strings == 0:
		return nil, errors.New("no string matches it; . and negated classes give only printable ASCII")
	case start.longest > maxBytes:
		return nil, fmt.Errorf("its strings have up to %d bytes, over the limit of %d; use fewer repeats", start.longest, maxBytes)
	}
	start.scatter = newScatter(start.strings)
	p := &Pattern{Text: text, Room: start.room, Keys: min(start.strings, maxKeys), Longest: start.longest, start: start}
	if start.shortest < start.longest {
		unused := '~'
		for c.used[unused] || !unicode.IsPrint(unused) {
			unused++
		}
		p.separator = string(unused)
	}
	return p, nil
}

func (c *compiler) add(letters []rune, next ...int) int {
	c.nodes = append(c.nodes, node{letters, next})
	return len(c.nodes) - 1
}

// expand returns the node that reads re, and then goes on to next.
func (c *compiler) expand(re *syntax.Regexp, next int) int {
	if c.steps += stepsOfNode; c.steps > maxSteps {
		return end
	}
	switch re.Op {
	case syntax.OpNoMatch:
		return c.add(nil)
	case syntax.OpLiteral:
		c.steps += stepsOfNode * len(re.Rune)
		for _, letter := range slices.Backward(re.Rune) {
			next = c.add([]rune{letter}, next)
		}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		if c.classes[re] == nil {
			c.classes[re] = lettersOf(re)
		}
		if len(c.classes[re]) == 0 {
			return c.add(nil)
		}
		return c.add(c.classes[re], next)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range slices.Backward(re.Sub) {
			next = c.expand(sub, next)
		}
	case syntax.OpAlternate:
		var choices []int
		for _, sub := range re.Sub {
			choices = append(choices, c.expand(sub, next))
		}
		return c.add(nil, choices...)
	case syntax.OpQuest:
		return c.repeat(re.Sub[0], 0, 1, next)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Max >= 0 {
			return c.repeat(re.Sub[0], re.Min, re.Max, next)
		}
		times := max(re.Min, openRepeats)
		return c.repeat(re.Sub[0], times, times, next)
	}
	return next
}

func (c *compiler) repeat(re *syntax.Regexp, least, most, next int) int {
	first := next
	for range most - least {
		first = c.add(nil, c.expand(re, first), next)
	}
	for range least {
		first = c.expand(re, first)
	}
	return first
}

// lettersOf lists a class in order. One that is negated, or as wide as \pL, keeps to printable ASCII where it has any.
func lettersOf(re *syntax.Regexp) []rune {
	ranges := re.Rune
	if re.Op != syntax.OpCharClass {
		ranges = []rune{0, unicode.MaxRune}
	}
	var letters []rune
	for pair := range slices.Chunk(ranges, 2) {
		for letter := pair[0]; letter <= pair[1] && len(letters) < maxLetters; letter++ {
			if utf8.ValidRune(letter) {
				letters = append(letters, letter)
			}
		}
	}
	if len(letters) < maxLetters {
		return letters
	}
	printable := slices.DeleteFunc(slices.Clone(letters), func(letter rune) bool { return letter < ' ' || letter > '~' })
	if len(printable) > 0 || ranges[len(ranges)-1] == unicode.MaxRune {
		return printable
	}
	return letters
}

// reach returns the nodes that read a letter or end the string, and that those given lead to without reading one.
func (c *compiler) reach(from []int) []int {
	var found []int
	seen := map[int]bool{}
	for from = slices.Clone(from); len(from) > 0; c.steps++ {
		at := from[len(from)-1]
		from = from[:len(from)-1]
		switch {
		case seen[at]:
		case at == end || c.nodes[at].letters != nil:
			found = append(found, at)
		default:
			from = append(from, c.nodes[at].next...)
		}
		seen[at] = true
	}
	slices.Sort(found)
	return found
}

// state joins the nodes that one text can lead to, so that `a?a?` has three strings and not four.
func (c *compiler) state(from []int) *state {
	if c.steps > maxSteps {
		return &state{}
	}
	nodes := c.reach(from)
	id := fmt.Sprint(nodes)
	if s := c.states[id]; s != nil {
		return s
	}
	s := &state{final: slices.Contains(nodes, end)}
	c.states[id] = s
	c.steps += stepsOfNode
	after := map[rune][]int{}
	for _, at := range nodes {
		if c.steps += len(c.nodes[at].letters); c.steps > maxSteps {
			return s
		}
		for _, letter := range c.nodes[at].letters {
			after[letter], c.used[letter] = append(after[letter], c.nodes[at].next[0]), true
		}
	}
	var last []int
	var to *state
	for _, letter := range slices.Sorted(maps.Keys(after)) {
		if !slices.Equal(after[letter], last) {
			last, to = after[letter], c.state(after[letter])
		}
		s.addLetter(letter, to)
	}
	s.count()
	return s
}

func (s *state) addLetter(letter rune, to *state) {
	if to.strings == 0 {
		return
	}
	if n := len(s.edges); n == 0 || s.edges[n-1].to != to || len(s.edges[n-1].letters) == maxLetters {
		s.edges = append(s.edges, edge{to: to})
	}
	e := &s.edges[len(s.edges)-1]
	e.letters = append(e.letters, letter)
}

// count finds what follows from the state's edges.
func (s *state) count() {
	s.shortest = math.MaxInt32
	if s.final {
		s.strings, s.room, s.shortest = 1, 1, 0
	}
	for _, e := range s.edges {
		s.strings = min(s.strings+uint64(len(e.letters))*min(e.to.strings, maxKeys), maxKeys*maxLetters)
		s.room = min(s.room+float64(len(e.letters))*e.to.room, math.MaxFloat64)
		s.shortest = min(s.shortest, utf8.RuneLen(e.letters[0])+e.to.shortest)
		s.longest = max(s.longest, utf8.RuneLen(e.letters[len(e.letters)-1])+e.to.longest)
		for i := 0; e.to.strings >= maxKeys && i < len(e.letters); i++ {
			s.free = append(s.free, edge{e.letters[i : i+1], e.to})
		}
	}
	if s.free == nil && s.strings >= maxKeys {
		s.scatter = newScatter(s.strings)
	}
}
