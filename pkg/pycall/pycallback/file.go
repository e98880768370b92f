package pycallback

import (
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A file is a binary file of Python's, through the adapter in _files.py. Like an *os.File, it has all of these
// methods, and those that it cannot serve fail.
type file struct {
	*Proxy  // of the file itself
	adapter *Callback
	buffer  *readBuffer // nil unless what Go reads and does not use can be given back
}

// A fullFile has the methods that Go code looks for in place of a buffer of its own. It is for a file that reads ahead,
// and for an interface that needs them.
type fullFile struct{ *file }

// fileAs returns a file or bytes as an interface that has only methods which they serve. Otherwise it returns nil.
func fileAs(c pycall.Conv, v *wire.Value, iface reflect.Type) any {
	if !reflect.TypeFor[fullFile]().Implements(iface) {
		return nil
	}
	var needs []string
	for i := range iface.NumMethod() {
		needs = append(needs, facts.FileMethods[iface.Method(i).Name])
	}
	adapter := c.CallHook(wire.HookFile, v, strings.Join(needs, " "), facts.Python)
	if adapter.Kind == wire.KindNone {
		return nil
	}
	f := &file{Proxy: proxyFor(objectCallback(c, v)), adapter: objectCallback(c, adapter)}
	if strings.Contains(strings.Join(needs, " "), "read") {
		f.buffer = readBufferFor(c, v, f)
	}
	if f.buffer == nil && reflect.TypeOf(f).Implements(iface) {
		return f
	}
	return fullFile{f}
}

// readBufferFor returns the buffer of the file that v is, or nil if that must not be read ahead.
func readBufferFor(c pycall.Conv, v *wire.Value, f *file) *readBuffer {
	rewinds, _ := f.call("rewinds", nil)
	if rewinds == facts.RewindsUnseen {
		return new(lookahead).bufferOf(v.Source, f)
	}
	if rewinds != facts.RewindsCheaply || f.adapter.Caller == nil {
		return nil
	}
	l := pycall.StateOf[lookahead](c.Call)
	if s := c.Supervisor(); s.BeforeCallback == nil {
		s.BeforeCallback = l.giveBack
		c.DeferWriteBack(func() { c.Check(l.giveBack()) })
	}
	return l.bufferOf(v.Source, f)
}

// call calls one of the adapter's methods, with data if that is not nil. It returns the number that comes back, or
// copies the bytes that do into data.
func (f *file) call(method string, data []byte, numbers ...int64) (n int64, err error) {
	if f.buffer != nil {
		if err := f.buffer.giveBack(); err != nil {
			return 0, err
		}
	}
	return f.invoke(f.method(method), data, numbers)
}

// callQuietly is call for the file's own buffer, which knows where the file is.
func (f *file) callQuietly(method string, data []byte, numbers ...int64) (n int64, err error) {
	cb := f.method(method)
	cb.isQuiet = true
	return f.invoke(cb, data, numbers)
}

func (f *file) method(name string) *Callback {
	cb := f.adapter.method("the file", name, facts.Modes{Results: facts.Plain})
	// Go tries the others to find out what a file can do.
	cb.movesData = !slices.Contains([]string{"rewinds", "seek", "size"}, name)
	cb.reads = strings.HasPrefix(name, "read")
	return cb
}

func (f *file) invoke(cb *Callback, data []byte, numbers []int64) (n int64, err error) {
	defer runtime.KeepAlive(data)
	writes := strings.HasPrefix(cb.name, "write")
	count := len(numbers)
	if writes {
		count++
	}
	err = cb.Invoke(count, func(c pycall.Conv) {
		for _, number := range numbers {
			pyvalue.Int64s.Pass(c, number)
		}
		if writes {
			address := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
			*c.Next = wire.Value{Kind: wire.KindBytes, Word: uint64(address), Count: uint64(len(data))}
		}
	}, func(c pycall.Conv) {
		if v := c.Arg(0); v.Kind == wire.KindBytes {
			n = int64(copy(data, v.Bytes()))
		} else {
			n = Result(c, pyvalue.Int64s, 0, 1)
		}
	})
	if err != nil && f.adapter.Caller == nil {
		core.CollectSoon(true)
		err = failures.Sticky(err)
	}
	return n, err
}

func (f *file) Read(p []byte) (int, error) {
	if f.buffer != nil {
		return f.buffer.Read(p)
	}
	n, err := f.call("read", p, int64(len(p)))
	return endIfEmpty(p, n, err)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.call("read_at", p, offset, int64(len(p)))
	if int(n) < len(p) && err == nil {
		err = io.EOF
	}
	return int(n), err
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.call("write", p)
	return int(n), err
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.call("write_at", p, offset)
	return int(n), err
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	return f.call("seek", nil, offset, int64(whence))
}

func (f *file) Close() error {
	_, err := f.call("close", nil)
	return err
}

func (f fullFile) ReadByte() (byte, error) {
	p := make([]byte, 1)
	_, err := f.Read(p)
	return p[0], err
}

func (f fullFile) WriteByte(b byte) error {
	_, err := f.Write([]byte{b})
	return err
}

func (f fullFile) WriteString(s string) (int, error) { return f.Write([]byte(s)) }

func (f fullFile) Flush() error {
	_, err := f.call("flush", nil)
	return err
}

func (f fullFile) Size() int64 {
	n, err := f.call("size", nil)
	if err != nil {
		f.adapter.raise(f.adapter.supervisor(goroutine.Current().Role()), failures.RaisedAgain(err), false)
	}
	return n
}
