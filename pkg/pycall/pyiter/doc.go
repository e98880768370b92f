// Package pyiter converts sequences and channels. One that Go gives becomes a Python iterator, and a Python iterable
// can stand in for one that Go takes.
//
// A source is a sequence or a channel that a call has returned. An iterator runs a source on a coroutine of its own,
// the producer (produce.go). Each next() asks the producer for a step, which is an item, a failure or the end
// (next.go). A source that runs ahead has batches for items (ahead.go). A stepped argument is an argument of the call
// that the sequence may go on writing as it runs (stepped.go).
//
// The only state that the package owns is the set of iterators whose producers are running, which are stopped when the
// interpreter exits (exit.go).
package pyiter
