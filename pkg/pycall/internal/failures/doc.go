// Package failures has the errors that end a call. A failure is any of these:
//
//   - A [GoError], which is an error that the user's code has returned, or its panic.
//   - An exception that Python has raised inside the call, as a [capsule.Error].
//   - An error of the call path's own, such as a wrong argument, an [Exit] or a [BrokenError].
//
// [AbortCall] unwinds to the nearest [CatchPanic], which returns the failure.
//
// The package owns the module's lists of sentinel errors and error classes, which are filled during package
// initialisation. They decide which exception classes an error belongs to.
package failures
