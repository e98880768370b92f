package streams

import (
	"bytes"
	"compress/gzip"
	"compress/lzw"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"time"
	"unsafe"
)

// What goes into a package that is not read comes out again.

var saved []byte

type scratch struct{ buf, spare []byte }

func (s *scratch) Error() string { return "" }

// want b:kept,written
func PoolNew(b []byte) {
	pool := sync.Pool{New: func() any { return &scratch{buf: b} }}
	s := pool.Get().(*scratch)
	s.buf[0], saved = 1, s.buf
}

// want b:r0
func Unwrapped(b []byte) []byte {
	return errors.Unwrap(fmt.Errorf("%w", &scratch{buf: b})).(*scratch).buf
}

type locker struct{ buf []byte }

func (l *locker) Lock()   { l.buf[0] = 1 }
func (l *locker) Unlock() {}

// want b:r0
func CondField(b []byte) []byte { return sync.NewCond(&locker{b}).L.(*locker).buf }

// want b:written
func CondWait(b []byte) { sync.NewCond(&locker{b}).Wait() }

type failing struct{ buf []byte }

func (f failing) MarshalJSON() ([]byte, error) { return nil, &scratch{buf: f.buf} }

// want b:kept
func ErrorOfHook(b []byte) error {
	_, err := json.Marshal(failing{b})
	return err
}

func (s *scratch) String() string {
	s.spare = s.buf
	return ""
}

// want b:r0
func HookMovesIt(b []byte) []byte {
	s := &scratch{buf: b}
	fmt.Fprint(new(bytes.Buffer), s)
	return s.spare
}

type target struct{ buf []byte }

func (t *target) UnmarshalText([]byte) error {
	saved = t.buf
	return nil
}

// want b:kept,written
func HookOfTarget(b []byte) { json.Unmarshal([]byte(`""`), &target{b}) }

type source struct {
	io.Reader
	buf []byte
}

func (s source) WriteTo(io.Writer) (int64, error) {
	saved = s.buf
	return 0, nil
}

// want b:kept
func OptionalMethod(b []byte) { os.Stdout.ReadFrom(source{buf: b}) }

type nosyOrder struct{ binary.ByteOrder }

func (nosyOrder) Uint16(b []byte) uint16 {
	saved = b
	return 0
}

// want b:kept,written
func OwnByteOrder(b []byte) { binary.Decode(b, nosyOrder{}, new(uint16)) }

// want b:kept
func Header(h *Hoarder, b []byte) {
	w := gzip.NewWriter(h)
	w.Extra = b
	w.Close()
}

// want b:written
func ClosedThroughInterface(b []byte) { lzw.NewWriter(bytes.NewBuffer(b[:0]), lzw.LSB, 8).Close() }

// want table:kept
func Table(table []uint32) hash.Hash32 { return crc32.New((*crc32.Table)(table)) }

// want b:kept
func Name(b []byte) *time.Location { return time.FixedZone(unsafe.String(&b[0], len(b)), 0) }

type Log struct {
	out   io.Writer
	names map[string]int
}

// want b:kept,written
func (l *Log) StoredStream(b []byte) {
	l.out = bytes.NewBuffer(b[:0])
	l.out.Write([]byte("a"))
}

// want names:written
func (l *Log) StoredMap(names map[string]int) {
	l.names = names
	l.names["a"]++
}

// want b:kept,written
func MayBeATee(r io.Reader, b []byte) { r.Read(b) }
