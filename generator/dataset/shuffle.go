package dataset

import (
	"math"
	"slices"

	"skewlab/generator/partition"
)

// MaxPartitions is the most partitions that Spark shuffles into.
const MaxPartitions = 1 << 24

// Prediction is how Spark's hash partitioning will spread a table's rows.
type Prediction struct {
	Partitions int       `json:"partitions"`
	Hottest    int       `json:"hottest_partition"` // as spark_partition_id() numbers it; -1 if chance will decide
	Rows       int64     `json:"rows"`              // of the hottest
	MedianRows int64     `json:"median_rows"`
	TimesMean  float64   `json:"times_mean"`
	Key        *KeyCount `json:"key"` // the heaviest in the hottest partition; nil if chance will decide
}

// Shuffle predicts a shuffle by those columns. Keys are hashed one by one, but for those of a tail
// so long that it spreads evenly. It is zero if a column is unknown or partitions is out of range.
func (t *Table) Shuffle(columns []string, partitions int) Prediction {
	models := t.keyModels(columns)
	if models == nil || partitions < 1 || partitions > MaxPartitions {
		return Prediction{}
	}
	key := make([]partition.Value, len(columns))
	for c, name := range columns {
		key[c].Type = t.Column(name).SparkType()
	}
	loads, first := make([]float64, partitions), map[int]tableKey{}
	rest := float64(t.Rows)
	for _, m := range models {
		// At 500 keys a partition, the loads of a uniform tail are within about 5% of their mean.
		listed := max(int(float64(min(500*partitions, maxListedKeys))*m.weight), 2*maxHotKeys)
		for _, k := range m.likeliest(listed, false) {
			for c, s := range m.columns {
				key[c].Null = k.codes[c] == s.NullCode()
				if !key[c].Null {
					key[c].Text = s.text(k.codes[c])
				}
			}
			at, err := partition.Of(key, partitions)
			if err != nil {
				return Prediction{}
			}
			if k.rows > first[at].rows {
				first[at] = tableKey{weightedKey: k, model: m}
			}
			loads[at] += k.rows
			rest -= k.rows
		}
	}
	even, most := max(rest, 0)/float64(partitions), slices.Max(loads)
	p := Prediction{Partitions: partitions, Hottest: -1, Rows: int64(math.Round(most + even))}
	if most > 0 {
		p.Hottest = slices.Index(loads, most)
		p.Key = new(models.total(first[p.Hottest].model, first[p.Hottest].weightedKey).count())
	}
	slices.Sort(loads)
	p.MedianRows = int64(math.Round(loads[partitions/2] + even))
	p.TimesMean = (most + even) * float64(partitions) / float64(max(t.Rows, 1))
	return p
}

// Skew describes one key of a table.
type Skew struct {
	Table   string     `json:"table"`
	Columns []string   `json:"columns"`
	Top     []KeyCount `json:"top_keys"`
	Shuffle Prediction `json:"shuffle"`
}

// Skewed says that a column has hot keys, a Zipf, or nulls among keys, in some part. Listed values do not count.
func (c *Column) Skewed() bool {
	return slices.ContainsFunc(c.byPart, func(c *Column) bool {
		hot := slices.ContainsFunc(c.Hot, func(h Hot) bool { return !h.listed })
		return hot || c.Zipf > 0 || c.NullCount > 0 && (c.Keys != nil || c.References != nil)
	})
}

// Skews describes the hot combination, and each skewed column.
func (t *Table) Skews(topKeys, partitions int) []Skew {
	var skews []Skew
	describe := func(columns ...string) {
		models := t.keyModels(columns)
		if models == nil || t.Rows == 0 {
			return
		}
		// With no key far above the others, the commonest show how near they are.
		top := t.HeavyKeys(columns, topKeys)
		if top == nil {
			for _, k := range models.likeliest(topKeys) {
				top = append(top, k.count())
			}
		}
		skews = append(skews, Skew{t.Name, columns, top, t.Shuffle(columns, partitions)})
	}
	describe(t.combinedColumns()...)
	for _, c := range t.Columns {
		if c.Skewed() {
			describe(c.Name)
		}
	}
	return skews
}
