// Package message writes the text of errors.
package message

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

// Errorf wraps a sentinel without repeating its text, so that the message reads as one sentence.
func Errorf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

type fault struct {
	kind error
	text string
}

func (f *fault) Error() string { return f.text }
func (f *fault) Unwrap() error { return f.kind }

// ReportPanic is deferred around a release function, whose panic has no caller to go to.
func ReportPanic() {
	if value := recover(); value != nil {
		fmt.Fprintf(os.Stderr, "dlpackgo: panic ignored in a release function: %v\n%s", value, debug.Stack())
	}
}

// Tuple writes a shape as Python does. Each value goes to fmt by itself, so that the slice does not escape to the heap.
func Tuple[T int | string](values []T) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = fmt.Sprint(v)
	}
	if len(parts) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
