package read

import (
	"cmp"
	"errors"
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift returns the number of bytes that v took.
func decodeThrift(data []byte, v any) (int, error) {
	r := &boundedReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
	err := thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err
}

// thriftReader can be embedded without hiding its method Reader.
type thriftReader = thrift.Reader

// boundedReader refuses a list that is longer than its input, and nesting that would overflow the stack.
type boundedReader struct {
	thriftReader
	size, reads int
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	return field, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadSet() (thrift.Set, error) {
	set, err := r.thriftReader.ReadSet()
	return set, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadMap() (thrift.Map, error) {
	entries, err := r.thriftReader.ReadMap()
	return entries, cmp.Or(err, r.checkDepth())
}

// checkDepth looks at the stack now and then, since the decoder does not say when it leaves a value.
func (r *boundedReader) checkDepth() error {
	const every, maxFrames = 1024, 1000
	r.reads++
	if r.reads%every == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return errors.New("it is nested too deeply")
	}
	return nil
}
