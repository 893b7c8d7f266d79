package dataset

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"skewlab/internal/input"
)

// rounding is how far from 100% shares may add up to, where they must fill something: 33% three times does.
const rounding = 0.0101

func (c *Column) parseHotKeys() error {
	if len(c.Hot) > maxHotKeys {
		return c.Node.At("hot").Errorf("hot has over %d keys; use zipf for a long tail", maxHotKeys)
	}
	seen := map[string]bool{}
	for i := range c.Hot {
		h := &c.Hot[i]
		if err := c.parseKey(h); err != nil {
			return err
		}
		if (h.Share == nil) == (h.Rows == nil) {
			return h.Node.Errorf("hot key %q needs either share or rows, and not both", h.Key)
		}
		if seen[h.Text] {
			return h.Node.Errorf("hot key %q is listed twice; keep one", h.Key)
		}
		seen[h.Text] = true
	}
	return nil
}

func (c *Column) parseKey(h *Hot) (err error) {
	if h.KeyNode.Kind != input.Scalar {
		return h.KeyNode.Errorf("key takes one value; write key: '' for the empty string, " +
			"or nulls: 5%% beside hot for nulls")
	}
	h.Key, h.Text = h.KeyNode.Text, h.KeyNode.Text
	if !c.IsText() {
		h.word, err = c.parseWord(h.KeyNode)
		h.Text = c.wordText(h.word)
	}
	return err
}

// countRows turns shares into whole rows, each to the nearest.
func (c *Column) countRows(scale float64) error {
	rows := c.Count
	var shares, fixed float64
	var rounded []*int64
	take := func(count *int64, share input.Share) {
		*count = int64(math.Round(float64(share) * float64(rows)))
		shares += float64(share)
		c.TailCount -= *count
		if share > 0 {
			rounded = append(rounded, count)
		}
	}
	c.TailCount = rows
	for i := range c.Hot {
		if h := &c.Hot[i]; h.Share != nil {
			take(&h.Count, *h.Share)
		} else {
			h.Count = int64(*h.Rows)
			fixed += float64(h.Count)
			c.TailCount -= h.Count
		}
	}
	take(&c.NullCount, c.Nulls)
	take(&c.UnmatchedCount, c.Unmatched)
	what := "hot keys and nulls"
	if c.Unmatched > 0 {
		what = "hot keys, nulls and unmatched rows"
	}

	const slack = 1e-13 // for the error in a sum of floats
	wanted := float64(shares*float64(rows)) + fixed
	switch {
	case shares > 1+slack:
		return c.Node.At("hot").Errorf("the %s of %s add up to %.10g%%, above 100%%; lower a share",
			what, c.Name, shares*100)
	case wanted > float64(rows)*(1+slack):
		mend := "lower them or add rows"
		if scale != 1 {
			mend = "hot keys given in rows do not scale, so give them a share"
		}
		return c.Node.At("hot").Errorf("the %s of %s need %s rows, but the table has %s; %s",
			what, c.Name, humanize.Commaf(math.Ceil(wanted)), humanize.Comma(rows), mend)
	}
	// Rounding must not overfill the table, nor leave rows over when the shares fill it.
	full := wanted >= float64(rows)*(1-slack)
	for _, r := range slices.Backward(rounded) {
		switch {
		case c.TailCount < 0 && *r > 0:
			*r--
			c.TailCount++
		case c.TailCount > 0 && full:
			*r++
			c.TailCount--
		}
	}
	return nil
}

// listValues turns values into hot keys that share all the rows which are not null.
func (c *Column) listValues() error {
	items := c.Values.Items
	if c.Values.Kind == input.Scalar {
		items = []*input.Node{c.Values}
	}
	if len(items) == 0 || len(items) > maxHotKeys {
		return c.Values.Errorf("values lists %d values; give it from 1 to %d", len(items), maxHotKeys)
	}
	var shares []float64
	var sum float64
	seen := map[string]bool{}
	for _, item := range items {
		value, share := *item, input.Share(1/float64(len(items)))
		if c.Values.Kind == input.Map {
			value.Kind, value.Text = input.Scalar, item.Key
			if err := item.Decode(&share); err != nil {
				return err
			}
		}
		if value.Key = "values"; value.Kind != input.Scalar {
			return item.Errorf("values takes single values, as in [a, b] or {a: 60%%, b: 40%%}; for nulls, write nulls: 5%% beside it")
		}
		h := Hot{KeyNode: &value, Node: item, listed: true}
		if err := c.parseKey(&h); err != nil {
			return err
		}
		if seen[h.Text] {
			return item.Errorf("the value %q is listed twice; keep one", h.Key)
		}
		seen[h.Text], sum = true, sum+float64(share)
		c.Hot, shares = append(c.Hot, h), append(shares, float64(share))
	}
	if math.Abs(sum-1) > rounding {
		return c.Values.Errorf("the values of %s add up to %.6g%%; make that 100%%, of the rows that are not null", c.Name, sum*100)
	}
	for i, rows := range Divide(c.TailCount, shares) {
		c.Hot[i].Count = rows
	}
	c.TailCount = 0
	return nil
}

// addHot adds keys with their rows. A key that the column has already gets the sum.
func (c *Column) addHot(keys []Hot) {
	places := map[string]int{}
	for i, h := range c.Hot {
		places[h.Text] = i
	}
	for _, h := range keys {
		if i, ok := places[h.Text]; ok {
			c.Hot[i].Count += h.Count
			c.Hot[i].listed = c.Hot[i].listed && h.listed
		} else {
			places[h.Text], c.Hot = len(c.Hot), append(c.Hot, h)
		}
	}
}

// Divide splits a whole number in proportion to weights. If they are all 0, so is every share.
func Divide(whole int64, weights []float64) []int64 {
	var total, sum float64
	for _, weight := range weights {
		total += weight
	}
	shares := make([]int64, len(weights))
	var given int64
	for i := 0; total > 0 && i < len(weights); i++ {
		sum += weights[i]
		upTo := int64(math.Round(sum / total * float64(whole)))
		shares[i], given = upTo-given, upTo
	}
	return shares
}
