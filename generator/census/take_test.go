package census

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"skewlab/internal/input"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rounds is fewer in the short tests, which run under the race detector.
func rounds(n int) int {
	if testing.Short() {
		return n / 6
	}
	return n
}

// row holds each value that is not null as Spark spells it, by its path with dots.
type row map[string]string

type testColumn struct {
	node    parquet.Node
	values  []string // rising, as Spark orders them
	convert func(text string) any
}

func numbers(from, to int) (texts []string) {
	for n := from; n < to; n++ {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func unscaled(text string) *big.Int {
	n, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	return n
}

func moment(text string) time.Time { return must(time.Parse(time.DateTime, text)) }

var (
	words   = []string{"", "50%", "5_%", "Zed", "a", "a\nb", `a\b`, "ab", "abab", "aéb", "b", "é", "😀"}
	moments = []string{"1969-12-31 23:59:59.5", "1970-01-01 00:00:00", "2027-01-04 10:00:00.000001"}
	same    = func(text string) any { return text }
	columns = map[string]testColumn{
		"big":  {parquet.Int(64), numbers(-50, 3000), func(s string) any { return must(strconv.ParseInt(s, 10, 64)) }},
		"int":  {parquet.Int(32), numbers(-3, 100), func(s string) any { return int32(must(strconv.Atoi(s))) }},
		"flag": {parquet.Leaf(parquet.BooleanType), []string{"false", "true"}, func(s string) any { return s == "true" }},
		"text": {parquet.String(), words, same},
		"late": {parquet.String(), words, same}, // the first file lacks it
		"double": {parquet.Leaf(parquet.DoubleType), []string{"-Infinity", "-1.5", "0.0", "1.0E-5", "1.0E10", "Infinity", "NaN"},
			func(s string) any { return must(strconv.ParseFloat(s, 64)) }},
		"float": {parquet.Leaf(parquet.FloatType), []string{"-0.1", "0.1", "2.0"},
			func(s string) any { return float32(must(strconv.ParseFloat(s, 32))) }},
		"price": {parquet.Decimal(2, 12, parquet.Int64Type), []string{"-10.00", "-0.01", "0.00", "9.99"},
			func(s string) any { return unscaled(s).Int64() }},
		"wide": {parquet.Decimal(1, 30, parquet.FixedLenByteArrayType(13)), []string{"-100000000000000000000.5", "-0.1", "0.0", "25.6"},
			func(s string) any {
				return unscaled(s).Mod(unscaled(s), new(big.Int).Lsh(big.NewInt(1), 104)).FillBytes(make([]byte, 13))
			}},
		"day": {parquet.Date(), []string{"1960-02-29", "1970-01-01", "2027-01-04"},
			func(s string) any { return int32(moment(s+" 00:00:00").Unix() / 86400) }},
		"ts": {parquet.Timestamp(parquet.Microsecond), moments, func(s string) any { return moment(s).UnixMicro() }},
		"ts96": {parquet.Leaf(parquet.Int96Type), moments, func(s string) any {
			midnight := moment(s).Truncate(24 * time.Hour)
			nanos := uint64(moment(s).Sub(midnight))
			return deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(midnight.Unix()/86400 + 2440588)}
		}},
		"device.os": {parquet.String(), words, same},
		"dt":        {nil, []string{"2027-01-03", "2027-01-04", "2027-01-05"}, nil}, // in the folders' names
	}
	names = slices.Sorted(maps.Keys(columns))
)

// writeTable writes three files of several row groups and small pages. Each column is a dictionary in some of them.
func writeTable(t *testing.T, random *rand.Rand, rowsPerFile int) (dir string, rows []row) {
	t.Helper()
	dir = t.TempDir()
	for file, folder := range []string{"2027-01-03", "2027-01-04", "__HIVE_DEFAULT_PARTITION__"} {
		group := parquet.Group{"tags": parquet.Repeated(parquet.String())}
		for _, name := range names {
			node := columns[name].node
			if node == nil || name == "late" && file == 0 {
				continue
			}
			if random.IntN(2) == 0 {
				node = parquet.Encoded(node, &parquet.RLEDictionary)
			}
			if group[name] = parquet.Optional(node); name == "device.os" {
				group["device"] = parquet.Optional(parquet.Group{"os": group[name]})
				delete(group, name)
			}
		}
		schema := parquet.NewSchema("t", group)
		path := filepath.Join(dir, "dt="+folder, "part.parquet")
		if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		out := must(os.Create(path))
		writer := parquet.NewWriter(out, schema, parquet.PageBufferSize(1<<(9+3*file)), parquet.DataPageVersion(1+file%2),
			parquet.MaxRowsPerRowGroup(int64(rowsPerFile/(3-file))), parquet.Compression(&parquet.Snappy))
		for range rowsPerFile {
			r, stored := randomRow(random, schema)
			if file < 2 {
				r["dt"] = folder
			}
			must(writer.WriteRows([]parquet.Row{stored}))
			rows = append(rows, r)
		}
		if err := errors.Join(writer.Close(), out.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return dir, rows
}

func randomRow(random *rand.Rand, schema *parquet.Schema) (r row, stored parquet.Row) {
	r = row{}
	for i, path := range schema.Columns() {
		name, value, level := strings.Join(path, "."), parquet.NullValue(), 0
		if c, known := columns[name]; known {
			level = min(random.IntN(12), len(path))
			if level == len(path) {
				r[name] = c.values[int(math.Pow(random.Float64(), 3)*float64(len(c.values)))]
				value = parquet.ValueOf(c.convert(r[name]))
			}
			if name == "double" && r[name] == "0.0" && random.IntN(2) == 0 {
				value = parquet.DoubleValue(math.Copysign(0, -1))
			}
			if len(path) > 1 && level > 0 {
				r[path[0]] = "present"
			}
		}
		stored = append(stored, value.Level(0, level, i))
	}
	return r, stored
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func randomCondition(random *rand.Rand, depth int) Condition {
	name := pick(random, names)
	c := Condition{Op: pick(random, []string{"=", "<", "<=", ">", ">=", "in", "like", "null", "and", "or", "not", "not"})}
	c.Column, c.Values = strings.Split(name, "."), []string{pick(random, columns[name].values)}
	switch c.Op {
	case "in":
		c.Values = append(c.Values, pick(random, columns[name].values), pick(random, columns[name].values))
	case "like":
		patterns := []string{"a%", "%b", "a_b", "%", "_", "", "a", `%\%`, `5\_%`, `a\\b`, "a%a%b", "ab%ab", "ab%b", "%é%", "a%_"}
		c.Column, c.Values = Path{pick(random, []string{"text", "late"})}, []string{pick(random, patterns)}
	case "null":
		c.Column, c.Values = pick(random, []Path{c.Column, {"device"}}), nil
	case "and", "or", "not":
		if depth == 0 {
			return randomCondition(random, 0)
		}
		c = Condition{Op: c.Op, Args: []Condition{randomCondition(random, depth-1)}}
		for c.Op != "not" && len(c.Args) < 3 {
			c.Args = append(c.Args, randomCondition(random, depth-1))
		}
	}
	return c
}

func matches(text, pattern []rune) bool {
	switch {
	case len(pattern) == 0:
		return len(text) == 0
	case pattern[0] == '%':
		return matches(text, pattern[1:]) || len(text) > 0 && matches(text[1:], pattern)
	case len(text) == 0:
		return false
	case pattern[0] == '\\':
		return text[0] == pattern[1] && matches(text[1:], pattern[2:])
	}
	return (pattern[0] == '_' || pattern[0] == text[0]) && matches(text[1:], pattern[1:])
}

// truth is -1 for false, 0 for unknown and 1 for true.
func (r row) truth(c Condition) int {
	var args []int
	for _, arg := range c.Args {
		args = append(args, r.truth(arg))
	}
	name := strings.Join(c.Column, ".")
	value, present := r[name]
	var holds bool
	switch {
	case c.Op == "not":
		return -args[0]
	case c.Op == "and":
		return slices.Min(args)
	case c.Op == "or":
		return slices.Max(args)
	case c.Op == "null":
		holds = !present
	case !present:
		return 0
	case c.Op == "like":
		holds = matches([]rune(value), []rune(c.Values[0]))
	case c.Op == "in":
		holds = slices.Contains(c.Values, value)
	default:
		order := cmp.Compare(slices.Index(columns[name].values, value), slices.Index(columns[name].values, c.Values[0]))
		holds = strings.Contains(c.Op, "<=>"[order+1:order+2])
	}
	return 2*int(bit(holds)) - 1
}

// naiveParts returns each part's rows.
func naiveParts(rows []row, filters []Condition) (parts []Part, inPart [][]row) {
	byPasses := map[uint64][]row{}
	for _, r := range rows {
		var passes uint64
		for i, f := range filters {
			passes |= uint64(bit(r.truth(f) == 1)) << i
		}
		byPasses[passes] = append(byPasses[passes], r)
	}
	for _, passes := range slices.Backward(slices.Sorted(maps.Keys(byPasses))) {
		parts, inPart = append(parts, Part{passes, int64(len(byPasses[passes]))}), append(inPart, byPasses[passes])
	}
	return parts, inPart
}

// naiveKeys returns the members' nulls, and their rows of each value.
func naiveKeys(keys []Key, inPart [][][]row) (nulls []int64, values map[string][]int64) {
	members := 0
	for _, k := range keys {
		members += len(inPart[k.Table])
	}
	values = map[string][]int64{}
	for _, k := range keys {
		for _, rows := range inPart[k.Table] {
			member := len(nulls)
			nulls = append(nulls, 0)
			for _, r := range rows {
				var value []string
				for _, path := range k.Columns {
					if text, present := r[strings.ToLower(strings.Join(path, "."))]; present {
						value = append(value, text)
					}
				}
				id := strings.Join(value, "|")
				if len(value) < len(k.Columns) {
					nulls[member]++
					continue
				}
				if values[id] == nil {
					values[id] = make([]int64, members)
				}
				values[id][member]++
			}
		}
	}
	return nulls, values
}

func checkKeys(t *testing.T, got KeyCounts, nulls []int64, values map[string][]int64) {
	t.Helper()
	if !slices.Equal(got.Nulls, nulls) {
		t.Fatalf("nulls %v, want %v", got.Nulls, nulls)
	}
	has := func(rows []int64) string {
		var members []byte
		for _, n := range rows {
			members = append(members, byte(min(n, 1)))
		}
		return string(members)
	}
	want := map[string]Group{}
	for _, rows := range values {
		g := Group{Keys: want[has(rows)].Keys + 1, Rows: slices.Clone(rows)}
		for i, n := range want[has(rows)].Rows {
			g.Rows[i] += n
		}
		want[has(rows)] = g
	}
	isWrong := func(g Group) bool { return !reflect.DeepEqual(g, want[has(g.Rows)]) }
	if len(got.Groups) != len(want) || slices.ContainsFunc(got.Groups, isWrong) {
		t.Errorf("groups %v, want %v", got.Groups, slices.Collect(maps.Values(want)))
	}
	leads := map[string]bool{}
	for member := range nulls {
		var all, listed []int64
		for _, rows := range values {
			all = append(all, -rows[member])
		}
		for _, g := range got.Top {
			listed = append(listed, -g.Rows[member])
		}
		slices.Sort(all)
		slices.Sort(listed)
		top := slices.DeleteFunc(all[:min(len(all), TopKeys)], func(n int64) bool { return n > -2 })
		if len(listed) < len(top) || !slices.Equal(listed[:len(top)], top) {
			t.Errorf("member %d has the top %v, want %v", member, listed, top)
		}
		for _, g := range got.Top {
			if len(top) > 0 && -g.Rows[member] <= top[len(top)-1] {
				leads[strings.Join(g.Value, "|")] = true
			}
		}
	}
	for _, g := range got.Top {
		if id := strings.Join(g.Value, "|"); len(leads) != len(got.Top) || g.Keys != 1 || !slices.Equal(g.Rows, values[id]) {
			t.Fatalf("%d of %d top values lead; one is %v, want %v", len(leads), len(got.Top), g, values[id])
		}
	}
}

func TestACensusIsWhatANaiveCountGives(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	var tables [2]Table
	var rows [2][]row
	tables[0].Path, rows[0] = writeTable(t, random, 4200)
	tables[1].Path, rows[1] = writeTable(t, random, 300)
	for round := range rounds(24) {
		request := Request{Keys: [][]Key{
			{{0, []Path{{"BIG"}}}, {1, []Path{{"int"}}}, {0, []Path{{"int"}}}},
			{{0, []Path{{"ts"}, {"text"}}}, {1, []Path{{"ts96"}, {"device", "os"}}}},
		}[round%2 : round%2+1]}
		one := []Path{strings.Split(names[round%len(names)], ".")}
		request.Keys = append(request.Keys, []Key{{1, one}, {0, one}})
		var inPart [][][]row
		var parts [][]Part
		for i, table := range tables {
			// The small table is quick to count naively, so it has more filters.
			for range round % (3 + 6*i) {
				table.Filters = append(table.Filters, randomCondition(random, 2*i+round%2))
			}
			p, r := naiveParts(rows[i], table.Filters)
			request.Tables, parts, inPart = append(request.Tables, table), append(parts, p), append(inPart, r)
		}
		got, err := Take(t.Context(), request)
		if err != nil || !reflect.DeepEqual(got.Parts, parts) {
			t.Fatalf("%+v: %v\ngot %v\nwant %v", request, err, got, parts)
		}
		for i, keys := range request.Keys {
			nulls, values := naiveKeys(keys, inPart)
			checkKeys(t, got.Keys[i], nulls, values)
		}
	}
}

func TestEveryComparisonOfEveryType(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 2))
	dir, rows := writeTable(t, random, 200)
	for range rounds(300) {
		filters := []Condition{randomCondition(random, 1), randomCondition(random, 0)}
		want, _ := naiveParts(rows, filters)
		got, err := Take(t.Context(), Request{Tables: []Table{{dir, 3, filters}}})
		if err != nil || !slices.Equal(got.Parts[0], want) {
			t.Fatalf("%+v: got %v, %v, want %v", filters, got, err, want)
		}
	}
}

// manyKeys writes a table in which key n of a million has 1 + n%2 rows.
func manyKeys(t *testing.T) Request {
	t.Helper()
	type id struct{ ID int64 }
	var rows []id
	for n := range int64(1_500_000) {
		rows = append(rows, id{n})
		if n >= 1_000_000 {
			rows[n].ID = (n-1_000_000)*2 + 1
		}
	}
	path := t.TempDir() + "/part.parquet"
	if err := parquet.WriteFile(path, rows, parquet.MaxRowsPerRowGroup(100_000)); err != nil {
		t.Fatal(err)
	}
	return Request{[]Table{{Path: path}}, [][]Key{{{0, []Path{{"id"}}}}}}
}

func TestManyKeysAreExactWithinTheMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	request := manyKeys(t)
	got := must(take(t.Context(), request, 48_000_000)).Keys[0]
	if want := []Group{{Keys: 1_000_000, Rows: []int64{1_500_000}}}; !reflect.DeepEqual(got.Groups, want) || len(got.Top) != TopKeys {
		t.Errorf("%+v", got)
	}
	for _, g := range got.Top {
		if n := must(strconv.Atoi(g.Value[0])); n%2 != 1 || n >= 100_000 || g.Rows[0] != 2 {
			t.Errorf("%+v is no early key with two rows", g)
		}
	}
	if _, err := take(t.Context(), request, 8<<20); !errors.Is(err, ErrNeedsSpark) || !strings.Contains(err.Error(), "8 MiB") {
		t.Error(err)
	}
}

func TestWhatCannotBeCountedIsLeftToSpark(t *testing.T) {
	dir, _ := writeTable(t, rand.New(rand.NewPCG(17, 3)), 1200)
	filtered := func(op, column string, values ...string) Request {
		return Request{Tables: []Table{{dir, 0, []Condition{{Op: op, Column: strings.Split(column, "."), Values: values}}}}}
	}
	joined := func(a, b string) Request {
		return Request{[]Table{{Path: dir}}, [][]Key{{{0, []Path{{a}}}, {0, []Path{{b}}}}}}
	}
	splinters := Table{Path: dir}
	for _, name := range slices.Concat(names, []string{"big", "int", "text"}) {
		values := columns[name].values
		splinters.Filters = append(splinters.Filters, Condition{
			Op: "<", Column: strings.Split(name, "."), Values: []string{values[1+len(values)/(8+len(splinters.Filters))]},
		})
	}
	for i, c := range []struct {
		request Request
		cause   string
	}{
		{filtered("rlike", "text", "a"), `operator "rlike"`},
		{filtered("=", "text"), "0 values"},
		{filtered("null", "tags"), "no value to compare"},
		{filtered("=", "tags.element", "a"), "no value to compare"},
		{filtered("=", "device", "a"), "type struct"},
		{filtered("=", "device.ua", "a"), "no file"},
		{filtered("=", "price", "0.001"), "no decimal(12,2)"},
		{filtered("like", "int", "1%"), "LIKE"},
		{filtered("like", "text", `a\`), "escape"},
		{filtered("like", "text", `\a`), "escape"},
		{joined("int", "text"), "differ in type"},
		{joined("float", "double"), "differ in type"},
		{joined("price", "wide"), "differ in type"},
		{Request{Tables: []Table{{Path: dir, Files: 4}}}, "3 data files"},
		{Request{Tables: []Table{{Path: "s3a://bucket/t"}}}, "not a local path"},
		{Request{Tables: []Table{{Path: "take.go"}}}, "not a Parquet file"},
		{Request{Tables: []Table{splinters}}, "parts"},
	} {
		if _, err := Take(t.Context(), c.request); !errors.Is(err, ErrNeedsSpark) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}

func TestDamagedPagesGiveAnErrorOrACount(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 4))
	dir, _ := writeTable(t, random, 100)
	path := dir + "/dt=2027-01-04/part.parquet"
	whole, refused := must(os.ReadFile(path)), 0
	request := Request{Tables: []Table{{Path: dir}}}
	for _, name := range names {
		request.Keys = append(request.Keys, []Key{{0, []Path{strings.Split(name, ".")}}})
	}
	for range 12 {
		data := slices.Clone(whole)
		data[4+random.IntN(len(data)/3)] ^= 0x10
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Take(t.Context(), request); err != nil {
			if _, isInput := errors.AsType[*input.Error](err); !isInput || !strings.Contains(fmt.Sprint(err), path) {
				t.Error(err)
			}
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
