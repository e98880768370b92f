package pycallback

import (
	"cmp"
	"io"
	"sync"
)

// readAhead is how many bytes a small read asks Python for.
const readAhead = 4096

// A lookahead has the bytes that Go has read from some files, but not used. It gives them back before other Python code
// can look at the files, so Python always finds a file at the position that Go has reached.
type lookahead struct {
	mu      sync.Mutex
	buffers map[uintptr]*readBuffer // by the Python object, which may have been passed twice
}

// A readBuffer is one file's part in a lookahead.
type readBuffer struct {
	*lookahead
	file   *file
	unused []byte
}

// bufferOf returns the buffer of a file, which is the Python object at source.
func (l *lookahead) bufferOf(source uintptr, f *file) *readBuffer {
	if l.buffers == nil {
		l.buffers = map[uintptr]*readBuffer{}
	}
	if l.buffers[source] == nil {
		l.buffers[source] = &readBuffer{lookahead: l, file: f}
	}
	return l.buffers[source]
}

// giveBack moves each file back to the first byte that Go has not used. It returns the first failure.
func (l *lookahead) giveBack() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.buffers {
		if len(b.unused) > 0 {
			_, failure := b.file.callQuietly("unread", nil, int64(len(b.unused)))
			b.unused = nil
			err = cmp.Or(err, failure)
		}
	}
	return err
}

func (b *readBuffer) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.unused) == 0 && len(p) >= readAhead {
		n, err := b.file.callQuietly("read", p, int64(len(p)))
		return endIfEmpty(p, n, err)
	}
	if len(b.unused) == 0 {
		buffer := make([]byte, readAhead)
		n, err := b.file.callQuietly("read", buffer, readAhead)
		if err != nil {
			return 0, err
		}
		b.unused = buffer[:n]
	}
	n := copy(p, b.unused)
	b.unused = b.unused[n:]
	return endIfEmpty(p, int64(n), nil)
}

// endIfEmpty returns the results of a Read that has put n bytes in p.
func endIfEmpty(p []byte, n int64, err error) (int, error) {
	if n == 0 && len(p) > 0 && err == nil {
		return 0, io.EOF
	}
	return int(n), err
}
