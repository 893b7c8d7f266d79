package eventlog

import (
	"bytes"
	"math"
	"strconv"

	"github.com/tidwall/gjson"
)

// cursor reads one line of JSON in a single pass, without allocating for what it passes over:
//
//	for c.object(); c.member(); {
//		switch string(c.key) { ... default: c.skip() }
//	}
//
// The first fault sets bad and moves to the end, so every loop stops. A null stands for an empty
// value of any type. Slices that it returns may point into the line.
type cursor struct {
	line  []byte
	at    int
	key   []byte
	fresh bool // no member or element has been read since the bracket
	null  bool // there was a null in place of the bracket
	bad   bool
}

func (c *cursor) fail() { c.bad, c.at = true, len(c.line) }

// peek returns the next byte that is not white space, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.line); c.at++ {
		b := c.line[c.at]
		if b > ' ' || (b != ' ' && b != '\t' && b != '\r') {
			return b
		}
	}
	return 0
}

// finished reports whether the whole line was read without a fault.
func (c *cursor) finished() bool { return c.peek() == 0 && c.at == len(c.line) && !c.bad }

func (c *cursor) object() { c.open('{') }
func (c *cursor) array()  { c.open('[') }

func (c *cursor) open(bracket byte) {
	if c.peek() == bracket {
		c.at++
		c.fresh = true
		return
	}
	c.null = string(c.word()) == "null"
	if !c.null {
		c.fail()
	}
}

func (c *cursor) more(closing byte) bool {
	fresh, null := c.fresh, c.null
	c.fresh, c.null = false, false
	switch b := c.peek(); {
	case null:
		return false
	case b == ',' && !fresh:
		c.at++
		return true
	case b == closing:
		c.at++
		return false
	case !fresh:
		c.fail()
	}
	return !c.bad
}

func (c *cursor) element() bool { return c.more(']') }

func (c *cursor) member() bool {
	// Most of a log is ,"key": with no space and no escape.
	rest := c.line[c.at:]
	if len(rest) > 2 && rest[0] == ',' && rest[1] == '"' && !c.fresh && !c.null {
		end := 2 + bytes.IndexByte(rest[2:], '"')
		if end > 2 && end+1 < len(rest) && rest[end+1] == ':' && rest[end-1] != '\\' {
			c.key, c.at = rest[2:end], c.at+end+2
			return true
		}
	}
	if !c.more('}') {
		return false
	}
	c.key = c.quoted()
	if c.peek() != ':' {
		c.fail()
		return false
	}
	c.at++
	return true
}

// quoted returns a string's content with its escapes still in it.
func (c *cursor) quoted() []byte {
	if c.peek() == '"' {
		rest := c.line[c.at+1:]
		for end := 0; ; end++ {
			n := bytes.IndexByte(rest[end:], '"')
			if n < 0 {
				break
			}
			end += n
			before := end
			for before > 0 && rest[before-1] == '\\' {
				before--
			}
			if (end-before)%2 == 0 {
				c.at += end + 2
				return rest[:end]
			}
		}
	}
	c.fail()
	return nil
}

func unescape(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw)
	}
	return gjson.Parse(`"` + string(raw) + `"`).Str
}

// word returns a number, true, false or null as written.
func (c *cursor) word() []byte {
	c.peek()
	start := c.at
	for ; c.at < len(c.line); c.at++ {
		b := c.line[c.at]
		if b-'0' > 9 && (b|0x20)-'a' > 25 && b != '-' && b != '.' && b != '+' { // not a digit, a letter or a sign
			break
		}
	}
	if c.at == start {
		c.fail()
		return nil
	}
	return c.line[start:c.at]
}

// scalar returns a string's raw content or a word, and nothing for null, an object or an array.
func (c *cursor) scalar() []byte {
	switch c.peek() {
	case '"':
		return c.quoted()
	case '{', '[', 'n':
		c.skip()
		return nil
	}
	return c.word()
}

func (c *cursor) text() string { return unescape(c.scalar()) }
func (c *cursor) flag() bool   { return string(c.scalar()) == "true" }
func (c *cursor) int() int     { return int(c.int64()) }

func (c *cursor) int64() int64 {
	var n int64
	line, at := c.line, c.at
	for ; at < len(line) && line[at]-'0' <= 9; at++ {
		n = n*10 + int64(line[at]-'0')
	}
	digits := at - c.at
	if digits > 0 && digits <= 18 && at < len(line) && (line[at] == ',' || line[at] == '}') {
		c.at = at
		return n
	}
	raw := c.scalar()
	n, ok := number(raw)
	if !ok && raw != nil {
		c.fail()
	}
	return n
}

func number(raw []byte) (int64, bool) {
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return n, true
	}
	if f, err := strconv.ParseFloat(string(raw), 64); err == nil && math.Abs(f) < math.MaxInt64 {
		return int64(f), true
	}
	return 0, false
}

func (c *cursor) ints() (all []int) {
	for c.array(); c.element(); {
		all = append(all, c.int())
	}
	return all
}

func (c *cursor) texts() (all map[string]string) {
	for c.object(); c.member(); {
		if all == nil {
			all = map[string]string{}
		}
		key := unescape(c.key)
		all[key] = c.text()
	}
	return all
}

// field returns the text at one key of an object.
func (c *cursor) field(key string) (text string) {
	for c.object(); c.member(); {
		if string(c.key) == key {
			text = c.text()
		} else {
			c.skip()
		}
	}
	return text
}

// skip passes over a value, checking only that its strings and brackets close.
func (c *cursor) skip() {
	switch b := c.peek(); b {
	case '"':
		c.quoted()
	case '{', '[':
		c.at++
		c.leave(b)
	default:
		c.word()
	}
}

// leave passes over the rest of the object or array that the cursor is in.
func (c *cursor) leave(bracket byte) {
	if _, ok := c.flat(bracket); ok {
		return
	}
	for depth := 1; c.at < len(c.line); {
		switch c.line[c.at] {
		case '"':
			c.quoted()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		c.at++
		if depth == 0 {
			return
		}
	}
	c.fail()
}

// flat passes over the rest of an object or array that has none of its own kind within it, and returns that text.
// The first closing bracket is the match if no escape, no opening bracket and an even number of quotes lie before
// it. Each of those tests is a vector scan, many times faster than looking at each byte.
func (c *cursor) flat(bracket byte) ([]byte, bool) {
	end := bytes.IndexByte(c.line[c.at:], bracket+2) // '['+2 is ']', and '{'+2 is '}'
	if end < 0 {
		return nil, false
	}
	inside := c.line[c.at : c.at+end]
	if bytes.IndexByte(inside, bracket) >= 0 || bytes.IndexByte(inside, '\\') >= 0 ||
		bytes.Count(inside, []byte{'"'})%2 != 0 {
		return nil, false
	}
	c.at += end + 1
	return inside, true
}
