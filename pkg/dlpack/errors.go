package dlpack

import (
	"errors"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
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

func errorf(kind error, format string, args ...any) error {
	return message.Errorf(kind, format, args...)
}

func malformed(format string, args ...any) error {
	return errorf(ErrMalformed, "malformed tensor: "+format, args...)
}

var errStaleView = errorf(ErrClosed,
	"view used after its tensor was closed or the call that lent it returned; Clone it to keep the values")
