// Package supervise decides what a call raises when several goroutines, callbacks or iterators work for it.
//
// Each call has a [Supervisor], which collects its failures and owns the Python exceptions behind them. A [Lease]
// keeps the supervisor going after the call has returned, for as long as an iterator or an object needs it.
//
// The package also owns the process's record of damage: the objects that a failed call has left half changed, which
// are called broken, and those that it may have left locked.
package supervise
