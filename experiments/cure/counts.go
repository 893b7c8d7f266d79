package cure

import (
	"fmt"
	"slices"
)

// KeyCounts says how a key's rows are shared among its values, as Spark counted them.
type KeyCounts struct {
	Rows int64 `json:"rows"`
	Top  []struct {
		Values []*string `json:"values"`
		Rows   int64     `json:"rows"`
	} `json:"top"`
	Median int64 `json:"median"` // rows of the typical value

	// These two are from a sample of the heaviest key's rows.
	Variety  int64            `json:"variety"`   // different rows
	ValuesIn map[string]int64 `json:"values_in"` // by column, its values if all were as common as its commonest
}

// Hot returns the values that are clearly heavier than the typical one, each with a mask.
func (c KeyCounts) Hot() []HotKey {
	var hot []HotKey
	for i, top := range c.Top {
		// A key matters once it fills one of Spark's 200 partitions by itself.
		if top.Rows*200 < c.Rows || (top.Rows < 3*c.Median && len(c.Top) > 1) {
			break
		}
		key := HotKey{Rows: top.Rows, Null: slices.Contains(top.Values, nil)}
		if !key.Null {
			key.Mask = fmt.Sprintf("<hot key %d>", i+1)
			for _, value := range top.Values {
				key.Values = append(key.Values, *value)
			}
		}
		hot = append(hot, key)
	}
	return hot
}
