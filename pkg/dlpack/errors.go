package dlpack

import (
	"errors"
	"fmt"
	"strconv"
)

// The kinds of failure, for use with [errors.Is].
var (
	ErrMalformed = errors.New("malformed tensor")
	ErrDType     = errors.New("wrong dtype")
	ErrShape     = errors.New("wrong shape")
	ErrDevice    = errors.New("wrong device")
	ErrReadOnly  = errors.New("tensor is read-only")
	ErrClosed    = errors.New("tensor is closed")
	ErrNoMemory  = errors.New("out of memory")
	ErrStream    = errors.New("bad stream")
	ErrLayout    = errors.New("layout cannot be expressed without a copy")
)

// A fault wraps a sentinel without repeating its text, so that the message reads as one sentence.
type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

func errorf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

func malformed(format string, args ...any) error {
	return errorf(ErrMalformed, "malformed tensor: "+format, args...)
}

var errStaleView = errorf(ErrClosed,
	"view used after its tensor was closed or the call that lent it returned; Clone it to keep the values")

// tuple formats values as Python does. Unlike fmt, it does not make them escape to the heap.
func tuple(values []int) string {
	text := []byte{'('}
	for i, v := range values {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = strconv.AppendInt(text, int64(v), 10)
	}
	if len(values) == 1 {
		text = append(text, ',')
	}
	return string(append(text, ')'))
}
