package generator

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"skewlab/generator/dataset"
	"skewlab/generator/partition"
)

const joinable = `
tables:
  users:
    rows: 8k
    columns:
      id: {type: int64, sequence: 0, hot: [{key: 8000, rows: 3}]}
      city: {type: string, keys: 1, prefix: c}
  orders:
    rows: 40k
    hot: [{key: {user: 0, city: c0}, share: 30%}, {key: {city: c1, user: 5}, rows: 900}]
    columns:
      user: {type: int64, references: users.id, unmatched: 10%, nulls: 5%, hot: [{key: 0, share: 40%}]}
      city: {type: string, keys: 30, prefix: c, hot: [{key: c0, share: 50%}]}
      item: {type: int64, keys: 1M, zipf: 1.1}
      flag: {type: boolean, hot: [{key: true, share: 10%}]}
  visits:
    rows: 20k
    columns:
      user: {type: int32, keys: 12k, nulls: 1%, hot: [{key: 0, rows: 300}]}
      city: {type: string, keys: 10, prefix: c, hot: [{key: c0, share: 60%}]}
      item: {type: int64, keys: 50k, zipf: 0.8}
      rare: {type: int64, keys: 2M}
`

// keys counts the rows of each key, written with | between its columns.
func (w written) keys(table string, columns []string) map[string]float64 {
	rows := make([]string, w.Table(table).Rows)
	for _, name := range columns {
		for i, v := range w.column(table, name) {
			rows[i] += fmt.Sprint("|", v)
		}
	}
	counts := map[string]float64{}
	for _, key := range rows {
		counts[key[1:]]++
	}
	return counts
}

func side(text string) (string, []string) {
	table, columns, _ := strings.CutLast(text, ".")
	return table, strings.Split(columns, ",")
}

func near(t *testing.T, what string, got, want, slack float64) {
	t.Helper()
	if math.Abs(got-want) > slack {
		t.Errorf("%s: estimated %.0f, but it is %.0f", what, got, want)
	}
}

func checkJoins(t *testing.T, text string, joins [][2]string) {
	d, w := parse(t, text, 1), generate(t, text)
	for _, join := range joins {
		left, leftKey := side(join[0])
		right, rightKey := side(join[1])
		l, r := w.keys(left, leftKey), w.keys(right, rightKey)
		leftRows, rightRows := float64(w.Table(left).Rows), float64(w.Table(right).Rows)
		want, top := dataset.JoinEstimate{LeftUnmatched: leftRows, RightUnmatched: rightRows}, 0.0
		for key, n := range l {
			if r[key] > 0 && !strings.Contains(key, "<nil>") {
				want.Matched += n * r[key]
				want.LeftUnmatched -= n
				want.RightUnmatched -= r[key]
				top = max(top, n*r[key])
			}
		}
		got := dataset.JoinRows(d.Table(left), leftKey, d.Table(right), rightKey)
		near(t, fmt.Sprint(join, " matched"), got.Matched, want.Matched, 0.1*want.Matched+20)
		near(t, fmt.Sprint(join, " left"), got.LeftUnmatched, want.LeftUnmatched, 0.02*leftRows)
		near(t, fmt.Sprint(join, " right"), got.RightUnmatched, want.RightUnmatched, 0.02*rightRows)
		if got.Top.Exact || top > 1e5 {
			near(t, fmt.Sprint(join, " top"), float64(got.Top.Rows), top, 0.1*top)
		}
	}
}

func checkHeavyKeys(t *testing.T, text string, keys ...string) {
	d, w := parse(t, text, 1), generate(t, text)
	for _, key := range keys {
		table, columns := side(key)
		counts := w.keys(table, columns)
		heavy := d.Table(table).HeavyKeys(columns, 4)
		for _, k := range heavy {
			values, slack := slices.Clone(k.Values), 4*math.Sqrt(float64(k.Rows))
			for i, null := range k.Nulls {
				if null {
					values[i] = "<nil>"
				}
			}
			if k.Exact {
				slack = 0
			}
			near(t, fmt.Sprint(key, values), float64(k.Rows), counts[strings.Join(values, "|")], slack)
		}
		loads, heaviest := make([]float64, 16), 0.0
		for text, n := range counts {
			var values []partition.Value
			for i, v := range strings.Split(text, "|") {
				sparkType := d.Table(table).Column(columns[i]).SparkType()
				values = append(values, partition.Value{Type: sparkType, Text: v, Null: v == "<nil>"})
			}
			loads[must(partition.Of(values, len(loads)))] += n
			heaviest = max(heaviest, n)
		}
		near(t, key+" heaviest", float64(heavy[0].Rows), heaviest, 4*math.Sqrt(heaviest))
		p := d.Table(table).Shuffle(columns, len(loads))
		near(t, key+" hottest load", float64(p.Rows), slices.Max(loads), 0.05*slices.Max(loads))
		near(t, key+" hottest partition", loads[p.Hottest], slices.Max(loads), 0.05*slices.Max(loads))
	}
}

func TestEstimatesMatchTheData(t *testing.T) {
	checkJoins(t, joinable, [][2]string{
		{"orders.user", "users.id"}, {"users.id", "visits.user"}, {"orders.user", "visits.user"}, {"orders.item", "visits.item"},
		{"orders.user,city", "visits.user,city"}, {"orders.city,user", "users.city,id"}, {"visits.rare", "users.id"},
		{"visits.rare", "visits.rare"}, {"users.id", "users.id"}, {"orders.city", "visits.city"},
	})
	checkHeavyKeys(t, joinable, "orders.user", "orders.item", "orders.user,city", "orders.user,flag", "visits.city,user", "visits.city")

	w := generate(t, joinable)
	pairs := w.keys("orders", []string{"user", "city"})
	users, cities := w.keys("orders", []string{"user"}), w.keys("orders", []string{"city"})
	got := []float64{pairs["0|c0"], pairs["5|c1"], users["0"], users["5"], users["<nil>"], cities["c0"]}
	if !slices.Equal(got, []float64{12000, 900, 16000, 900, 2000, 20000}) {
		t.Errorf("exact counts are %v", got)
	}
	for id := range w.keys("users", []string{"id"}) {
		delete(users, id)
	}
	var unmatched float64
	for _, n := range users {
		unmatched += n
	}
	near(t, "unmatched and null", 4000+2000, unmatched, 0)
}

func TestEvenKeysAreNotHeavy(t *testing.T) {
	d := parse(t, joinable, 1)
	for _, key := range []string{"users.city", "visits.rare", "users.city,id", "users.unknown"} {
		if table, columns := side(key); d.Table(table).HeavyKeys(columns, 5) != nil {
			t.Errorf("%s has heavy keys", key)
		}
	}
}
