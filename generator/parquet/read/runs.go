package read

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// runs decodes Parquet's mix of repeated and bit-packed numbers, a few at a time so that they stay in the cache.
// parquet-go's decoder takes a whole page, and pads one that is cut short with zeros, which would inflate the first key.
type runs struct {
	data    stream // followed by bitpack's padding, within its capacity
	width   int
	repeats int // of value, that are left in this run
	value   int32
	packed  int     // numbers that are left in this run
	spare   []int32 // the rest of a group of eight
	eight   [8]int32
}

// packedRun reads all of data as one bit-packed run, which has no header.
func packedRun(data []byte, width int) runs {
	return runs{data: data, width: width, packed: len(data) * 8 / width}
}

// start reads the next run's header, and is false if there is none.
func (r *runs) start() bool {
	const longest = 1 << 40
	if len(r.data) == 0 {
		return false
	}
	header := r.data.number()
	length := int(min(header>>1, longest))
	switch {
	case header&1 == 0:
		size := (r.width + 7) / 8
		value := r.data.take(uint64(size))
		r.repeats, r.value = length, 0
		for i, b := range value {
			r.value |= int32(b) << (8 * i)
		}
		return len(value) == size
	case r.width == 0:
		r.repeats, r.value = 8*length, 0
	case length*r.width <= len(r.data):
		r.packed = 8 * length
	default: // some writers leave out the last group's padding
		r.packed = len(r.data) * 8 / r.width
	}
	return true
}

// fill is false if there are too few numbers.
func (r *runs) fill(out []int32) bool {
	for len(out) > 0 {
		n := 0
		switch {
		case len(r.spare) > 0:
			n = copy(out, r.spare)
			r.spare = r.spare[n:]
		case r.repeats > 0:
			n = min(r.repeats, len(out))
			r.repeats -= n
			for i, value := 0, r.value; i < n; i++ {
				out[i] = value
			}
		case min(r.packed, len(out)) >= 8:
			n = min(r.packed, len(out)) &^ 7
			r.unpack(out[:n])
		case r.packed > 0:
			r.spare = r.eight[:min(r.packed, 8)]
			r.unpack(r.spare)
		case !r.start():
			return false
		}
		out = out[n:]
	}
	return true
}

func (r *runs) unpack(out []int32) {
	bitpack.Unpack(out, r.data, uint(r.width))
	r.data.take(uint64(len(out)*r.width+7) / 8)
	r.packed -= len(out)
}

// skip passes n numbers, if one run says that they are all value.
func (r *runs) skip(n int, value int32) bool {
	if len(r.spare)+r.repeats+r.packed == 0 && !r.start() || r.repeats < n || r.value != value {
		return false
	}
	r.repeats -= n
	return true
}

// stream is the unread part of a page. Past its end, it gives nothing and zeros.
type stream []byte

func (s *stream) take(n uint64) []byte {
	taken := (*s)[:min(n, uint64(len(*s)))]
	*s = (*s)[len(taken):]
	return taken
}

// sized takes as many bytes as the four before them say.
func (s *stream) sized() []byte {
	var length [4]byte
	copy(length[:], s.take(4))
	return s.take(uint64(binary.LittleEndian.Uint32(length[:])))
}

func (s *stream) number() uint64 {
	value, length := binary.Uvarint(*s)
	s.take(uint64(max(length, 1)))
	return value
}

// deltas returns the count that a list of deltas claims. If that is within limit, it moves past the list.
func (s *stream) deltas(limit uint64) uint64 {
	block, parts, count, _ := s.number(), s.number(), s.number(), s.number()
	for seen := uint64(1); seen < count && count <= limit && len(*s) > 0; {
		s.number() // the block's least delta
		for _, width := range s.take(parts) {
			if seen < count {
				s.take(uint64(width) * (block / parts) / 8)
				seen += block / parts
			}
		}
	}
	return count
}
