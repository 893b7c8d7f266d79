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
	recent  [1 << 14]packed // by a hash of value and member
	evicted [read.BatchSize]packed
	waiting [1 << bucketBits][64]record
	lengths [1 << bucketBits]uint8
}

// packed is a record in two words, since a load that spans several recent stores must wait for them.
type packed struct {
	hash uint64
	rest uint64 // rows, member and stretch, from the highest bits down
}

const oneRow = 1 << 32

func (f *feed) add(hashes []uint64, members []uint16, stretch uint16) error {
	evicted, members := f.evicted[:len(hashes)], members[:len(hashes)]
	// Whether a value is among the recent ones cannot be predicted, so there is no branch on it.
	for i, hash := range hashes {
		member := uint64(members[i])
		slot := &f.recent[(hash+member*0x9e37)%uint64(len(f.recent))]
		oldHash, old := slot.hash, slot.rest
		unused := ^(old | -old) >> 63
		differs := (oldHash ^ hash) | (old>>16&0xffff ^ member) | unused
		other := uint64(int64(differs|-differs) >> 63)
		evicted[i] = packed{oldHash, old & other}
		*slot = packed{hash, (old&^other | (member<<16|uint64(stretch))&other) + oneRow}
	}
	return f.sort(evicted)
}

// sort puts each record that has rows in its bucket's queue, and hands over those that fill. It overwrites records.
func (f *feed) sort(records []packed) error {
	kept := 0
	for _, p := range records {
		records[kept] = p
		kept += int((p.rest | -p.rest) >> 63)
	}
	for _, p := range records[:kept] {
		r := record{p.hash, uint32(p.rest >> 32), uint16(p.rest >> 16), uint16(p.rest)}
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
	err := f.sort(f.recent[:])
	for b := 0; b < len(f.waiting) && err == nil; b++ {
		if f.lengths[b] > 0 {
			err = f.to.add(f.waiting[b][:f.lengths[b]], &f.merger)
		}
	}
	return err
}
