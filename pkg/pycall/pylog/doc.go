// Package pylog carries log records to Python's logging. Only a module whose program has the package log links it.
//
// A goroutine that logs never waits for Python. It may hold a mutex that some thread wants, while that thread holds the
// GIL or the lock of a handler. So records go into a queue, which runtime/_process/_logs.py empties:
//
//   - at the end of any call, on the caller's thread, so that what a call has logged is there when it returns;
//   - a moment after a record has come, on a goroutine of this package, for long calls and for the background;
//   - at exit.
//
// The packages that are initialised before this one may log too. So all of its state is usable while it is still zero.
package pylog
