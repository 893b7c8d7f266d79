package census

import (
	"math/bits"
	"sync"
	"unsafe"

	"skewlab/generator/parquet/read"
)

// record is some rows that a member has of a value.
type record struct {
	hash    uint64
	rows    uint32
	member  uint16
	stretch uint16 // of the member's table: the first that was seen to hold the value
}

const (
	recordBytes = int(unsafe.Sizeof(record{}))
	bucketBits  = 8
)

// tally holds records by the top bits of their hashes. One hash table of millions of values would miss the cache at every
// row. A bucket is only appended to, and is small enough to be merged in the cache.
type tally struct {
	memory  *budget
	buckets [1 << bucketBits]bucket
}

type bucket struct {
	mu      sync.Mutex
	records []record
}

// add appends records of one bucket. When that is full, it merges what it has, and grows only if that leaves too little room.
func (t *tally) add(records []record, m *merger) error {
	const (
		growth     = 3
		worthMerge = 1 << 11
	)
	b := &t.buckets[records[0].hash>>(64-bucketBits)]
	b.mu.Lock()
	defer b.mu.Unlock()
	if size := cap(b.records); len(b.records)+len(records) > size {
		if size >= worthMerge {
			b.records = m.merge(b.records)
		}
		if needed := len(b.records) + len(records); 2*needed > size {
			if err := t.memory.spend((growth*needed - size) * recordBytes); err != nil {
				return err
			}
			b.records = append(make([]record, 0, growth*needed), b.records...)
		}
	}
	b.records = append(b.records, records...)
	return nil
}

// merger sums the records of each value and member, and links those of each value.
type merger struct {
	slots  []uint32 // by hash: the place of a value's first record, plus one
	next   []uint32 // for each record: the place of the next of its value, or 0
	firsts []uint32 // the place of each value's first record
}

// merge overwrites records.
func (m *merger) merge(records []record) []record {
	size := 1 << bits.Len(uint(3*len(records)))
	if cap(m.slots) < size {
		m.slots, m.next, m.firsts = make([]uint32, size), make([]uint32, size), make([]uint32, size)
	}
	slots, next, firsts, mask := m.slots[:size], m.next, m.firsts[:0], uint64(size-1)
	clear(slots)
	kept := uint32(0)
nextRecord:
	for _, r := range records {
		slot := r.hash & mask
		for slots[slot] != 0 && records[slots[slot]-1].hash != r.hash {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			slots[slot], firsts = kept+1, append(firsts, kept)
		} else {
			for at := slots[slot] - 1; ; at = next[at] {
				if same := &records[at]; same.member == r.member {
					same.rows, same.stretch = same.rows+r.rows, min(same.stretch, r.stretch)
					continue nextRecord
				}
				if next[at] == 0 {
					next[at] = kept
					break
				}
			}
		}
		records[kept], next[kept] = r, 0
		kept++
	}
	m.firsts = firsts
	return records[:kept]
}

// feed takes one goroutine's rows to a tally. It sums the rows of frequent values on the way, and hands over many
// records at a time, so that locks are rare.
type feed struct {
	to      *tally
	merger  merger
	recent  [1 << 14]record // by a hash of value and member
	evicted [read.BatchSize]record
	waiting [1 << bucketBits][64]record
	lengths [1 << bucketBits]uint8
}

func (f *feed) add(hashes []uint64, members []uint16, stretch uint16) error {
	n := 0
	// Whether a value is among the recent ones cannot be predicted, so there is no branch on it.
	for i, hash := range hashes {
		member := members[i]
		slot := &f.recent[(hash+uint64(member)*0x9e37)%uint64(len(f.recent))]
		old := *slot
		f.evicted[n%len(f.evicted)] = old
		differs := old.hash ^ hash | uint64(old.member^member)
		same := uint32((differs|-differs)>>63) - 1
		n += int(^same & ((old.rows | -old.rows) >> 31))
		// An unused slot is all zeros, which matches a hash of zero; its stretch is then no use.
		keep := uint16(same) & uint16(int32(old.rows|-old.rows)>>31)
		*slot = record{hash, old.rows&same + 1, member, old.stretch&keep | stretch&^keep}
	}
	return f.sort(f.evicted[:n])
}

// sort puts each record in its bucket's queue, and hands over those that fill.
func (f *feed) sort(records []record) error {
	for _, r := range records {
		b := r.hash >> (64 - bucketBits)
		queue := &f.waiting[b]
		queue[int(f.lengths[b])%len(queue)] = r
		if f.lengths[b]++; int(f.lengths[b]) == len(queue) {
			f.lengths[b] = 0
			if err := f.to.add(queue[:], &f.merger); err != nil {
				return err
			}
		}
	}
	return nil
}

// drain hands over everything, at the end.
func (f *feed) drain() error {
	held := f.recent[:0]
	for _, r := range &f.recent {
		if r.rows > 0 {
			held = append(held, r)
		}
	}
	err := f.sort(held)
	for b := 0; b < len(f.waiting) && err == nil; b++ {
		if f.lengths[b] > 0 {
			err = f.to.add(f.waiting[b][:f.lengths[b]], &f.merger)
		}
	}
	return err
}
