package core

import (
	"errors"
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A Class names a Python exception class: a built-in one, or one that the runtime package's _errors.py defines.
type Class string

// The classes that Go raises.
const (
	TypeError    Class = "TypeError"
	ValueError   Class = "ValueError"
	BufferError  Class = "BufferError"
	MemoryError  Class = "MemoryError"
	RuntimeError Class = "RuntimeError"
	RangeError   Class = "RangeError"      // an OverflowError and a ValueError
	Refusal      Class = "ExchangeError"   // a BufferError and a ValueError
	NoProtocol   Class = "NotATensorError" // a TypeError and an AttributeError
)

// A Fault is an error that says how Python should see it.
type Fault struct {
	Class Class
	Err   error
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// Errorf returns a Fault.
func Errorf(class Class, format string, args ...any) error {
	return &Fault{class, fmt.Errorf(format, args...)}
}

var sentinels = []struct {
	err   error
	class Class
}{
	{dlpack.ErrNoMemory, MemoryError},
	{dlpack.ErrMalformed, BufferError},
	{dlpack.ErrLayout, BufferError},
	{dlpack.ErrDType, TypeError},
	{dlpack.ErrShape, ValueError},
	{dlpack.ErrDevice, ValueError},
	{dlpack.ErrReadOnly, ValueError},
	{dlpack.ErrStream, ValueError},
	{dlpack.ErrClosed, ValueError},
}

// ClassOf returns the class for err, or "" if it is none of ours.
func ClassOf(err error) Class {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Class
	}
	for _, s := range sentinels {
		if errors.Is(err, s.err) {
			return s.class
		}
	}
	return ""
}
