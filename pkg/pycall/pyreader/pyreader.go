// Package pyreader serves the methods that _streams.py gives to whatever is an io.Reader. It owns no state.
//
// Python's binary files read otherwise than Go's: the end is no error, and a short read means the end. Nothing here
// reads ahead, since Go code may go on where Python stops. A parameter named how is [facts.ReadFully],
// [facts.ReadOnce] or [facts.ReadLine].
package pyreader

import (
	"bytes"
	"io"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A steadyReader keeps to the strictest reading of io.Reader: it makes progress, or says why not.
type steadyReader struct{ io.Reader }

func (r steadyReader) Read(p []byte) (int, error) {
	const maxEmptyReads = 100 // as in bufio
	for range maxEmptyReads {
		if n, err := r.Reader.Read(p); n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
	return 0, io.ErrNoProgress
}

// ReadInto fills p from an io.Reader, and returns how far it got.
func ReadInto(reader any, p []byte, how uint8) (n int, err error) {
	r := steadyReader{reader.(io.Reader)}
	for n < len(p) && err == nil && (n == 0 || how != facts.ReadOnce) {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, withoutEOF(err)
}

// ReadUpTo returns at most size bytes from an io.Reader. A negative size sets no limit.
func ReadUpTo(reader any, size int, how uint8) ([]byte, error) {
	const chunk = 64 << 10
	var r io.Reader = steadyReader{reader.(io.Reader)}
	if size >= 0 {
		r = io.LimitReader(r, int64(size))
	}
	isSmall := 0 <= size && size <= chunk
	switch {
	case how == facts.ReadLine:
		return readUpToNewline(r)
	case isSmall || how == facts.ReadOnce:
		if !isSmall {
			size = chunk
		}
		data := make([]byte, size)
		n, err := ReadInto(reader, data, how)
		return data[:n], err
	}
	return io.ReadAll(r) // which takes memory only for what there is
}

func readUpToNewline(r io.Reader) (line []byte, err error) {
	next := make([]byte, 1)
	for err == nil && !bytes.HasSuffix(line, []byte("\n")) {
		var n int
		n, err = r.Read(next)
		line = append(line, next[:n]...)
	}
	return line, withoutEOF(err)
}

func withoutEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}
