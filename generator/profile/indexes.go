package profile

import (
	"slices"

	"skewlab/generator/parquet/read"
)

// indexCounts counts a dictionary's indexes, so that each of its values is hashed once a chunk.
type indexCounts struct {
	dictionary *read.Values
	// A hot key's rows would each wait for the last one's store, so neighbours count in different lanes.
	lanes [][4]uint32
	rows  int // since the last flush
}

func (c *indexCounts) add(b *read.Batch, to *counter) {
	if c.dictionary != b.Values || c.rows > 1<<30 {
		c.flush(to)
		c.dictionary = b.Values
		c.lanes = slices.Grow(c.lanes[:0], b.Values.Len())[:b.Values.Len()]
		clear(c.lanes)
	}
	c.rows += len(b.Indexes)
	lanes, indexes := c.lanes, b.Indexes
	for ; len(indexes) >= 8; indexes = indexes[8:] {
		// All are loaded first, since some processors let no load pass a store whose address is not yet known.
		i0, i1, i2, i3 := uint32(indexes[0]), uint32(indexes[1]), uint32(indexes[2]), uint32(indexes[3])
		i4, i5, i6, i7 := uint32(indexes[4]), uint32(indexes[5]), uint32(indexes[6]), uint32(indexes[7])
		lanes[i0][0]++
		lanes[i1][1]++
		lanes[i2][2]++
		lanes[i3][3]++
		lanes[i4][0]++
		lanes[i5][1]++
		lanes[i6][2]++
		lanes[i7][3]++
	}
	for _, index := range indexes {
		lanes[index][0]++
	}
}

// flush must come before the dictionary's reader goes on to another chunk.
func (c *indexCounts) flush(to *counter) {
	for i, lanes := range c.lanes {
		if rows := int64(lanes[0] + lanes[1] + lanes[2] + lanes[3]); rows > 0 {
			to.addValue(c.dictionary, i, rows)
		}
	}
	c.dictionary, c.lanes, c.rows = nil, c.lanes[:0], 0
}
