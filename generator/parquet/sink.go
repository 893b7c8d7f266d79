package parquet

import (
	"bufio"
	"io"
)

// sink is a file as Arrow's page writer needs it: one that tells how much has been written.
type sink struct {
	buffer  *bufio.Writer
	offset  int64
	discard bool // drop what is written

	standIn    []byte // never filled: head and rest are written in its place
	head, rest []byte
}

func (s *sink) reset(out io.Writer) {
	if s.buffer == nil {
		s.buffer = bufio.NewWriterSize(nil, 64<<10)
	}
	s.buffer.Reset(out)
	s.offset = 0
}

// join returns a slice that Write takes for head and then rest. Arrow wants a page in one slice, but
// reads only its length, so this saves copying each page that does not compress.
func (s *sink) join(head, rest []byte) []byte {
	s.standIn, _ = extend(s.standIn[:0], len(head)+len(rest))
	s.head, s.rest = head, rest
	return s.standIn
}

func (s *sink) Tell() int64 { return s.offset }

func (s *sink) Write(data []byte) (int, error) {
	if s.discard || len(data) == 0 {
		return len(data), nil
	}
	s.offset += int64(len(data))
	if len(s.standIn) == 0 || &data[0] != &s.standIn[0] {
		return s.buffer.Write(data)
	}
	head, _ := s.buffer.Write(s.head) // the buffer keeps an error for the next write
	rest, err := s.buffer.Write(s.rest)
	return head + rest, err
}
