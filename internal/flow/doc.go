// Package flow works out what a Go function does with the memory behind its
// parameters: whether it keeps it, writes it or returns it. Python frees that
// memory after the call, so every doubt is settled as "kept and written".
//
// # The model
//
// It is a points-to analysis over go/ssa, started from one exported function.
//
// An object stands for all the memory that one instruction allocates, or that Python passes
// for one parameter. A value is the set of objects that an SSA value may point into. An
// object holds a value too, its contents, and has flags such as kept and written. Memory that
// was there before the call is shared: it has no contents, and leads only to itself.
//
// A frame evaluates each instruction of a function, again and again, until no value grows and
// no flag is set. So facts are only ever added, and the order of statements plays no part.
// What is stored in shared memory is kept, and so is all that a kept object holds.
//
// A callee is analysed on the objects that it can reach, and the effect is saved as a summary.
// A mode chooses the question: the same frames also find what Go refills after giving it to
// Python, and what a call shares with other threads.
//
// # An example
//
//	func (ix *Index) Add(x, scale []float32) {
//		r := &row{values: x[1:], weight: scale[0]}
//		ix.insert(r)
//	}
//
//	func (ix *Index) insert(r *row) { ix.rows = append(ix.rows, r) }
//
// Python's frame makes the objects X and S for the elements of x and scale. In Add, x[1:] has
// the value {X}. The literal makes an object R, and the store gives it the contents {values: X}.
// A number has the empty value, so S goes no further.
//
// insert is analysed on the receiver, R and X. It stores a slice that holds R into the receiver,
// so R is kept, and X with it. Its summary carries both flags back through Add. The verdict is
// that x is kept, "stored in field Index.rows", and that scale can be borrowed.
//
// # The files
//
//   - entry.go plays Python's part, with an abstract object from argument.go for each
//     piece of memory that it passes.
//   - frame.go and builtin.go evaluate a function on a heap of such objects (heap.go,
//     value.go) until nothing more is learnt. Fields are told apart; statement order is not.
//   - call.go follows calls. summary.go analyses a callee once for each shape of the heap
//     that it can reach (input.go), and replays the result wherever that shape recurs.
//     budget.go bounds the work.
//   - dynamic.go finds the callees of interface and func values that come from elsewhere.
//   - contract.go stands in for the code that contract_table.go lists, and hook.go calls back for it.
//     pure.go finds what assembly does from the Go that can take its place.
//   - goroutine.go, schedule.go, join.go and loop.go decide which goroutines are waited for;
//     identity.go whether it is the right WaitGroup or channel, and unwind.go whether a panic can skip it.
//   - fresh.go decides whether what Go gives to a Python callable is Go's no longer,
//     and reuse.go whether Go refills the structs among that. stored.go does that for kept
//     callables, publish.go tells filling from refilling, and age.go the turns of a loop apart.
//   - sharing.go finds what a call does to the objects and variables that threads share. note.go and
//     note_contract.go gather the facts, and root.go weighs them.
//
// docs/analysis.md says what it cannot see.
package flow
