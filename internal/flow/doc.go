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
// What was asked before plays no part in a verdict: see group.go.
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
// The packages below this one know nothing of evaluation: program loads the code, code recognises patterns in it,
// heap has the objects and values, contract describes what is not read, join decides which goroutines are
// waited for, symbol names types for another process, and memo has the tables that goroutines share. Here are the
// evaluator and the verdicts.
//
//   - entry.go plays Python's part, with objects from argument.go for the memory that it passes.
//   - frame.go and builtin.go evaluate one function, and goroutine.go what it starts. repeat.go skips repeated calls.
//   - call.go follows a call, as treatment.go decides. call_shared.go does so for a callee from shared memory,
//     which is any that candidate.go lists. apply_contract.go applies a contract, and hook.go calls back for it.
//   - input.go cuts out what a callee can reach, and summary.go replays its effect. group.go
//     resolves recursion, within the limits of budget.go, and answer.go saves the summaries. functions.go has their
//     sets of functions.
//   - parallel.go has the questions answered on all cores. Each worker reuses the memory of workspace.go, and
//     reservation.go keeps two from evaluating the same call.
//   - fresh.go decides whether what Go gives to a Python callable is Go's no longer, and reuse.go whether Go refills
//     the structs among that. edit.go tells writes to shared memory apart, and age.go the turns of a loop.
//   - proxy.go decides whether Go keeps a Python object that implements an interface.
//   - arrow.go decides whether Go keeps Arrow's memory, and raw.go whether it looks between the rows of
//     a matrix or an image.
//   - note.go gathers what a call does to the memory that threads share, and sharing.go sums that up.
//     guarding.go adds the facts about locks and forks, and abort.go those about calls that are cut short.
//     variable.go numbers the package variables for them.
//   - reason.go words the causes for the build report.
//   - cache.go keeps verdicts on disk for later builds, in the form that saved.go gives them.
//
// docs/reference/limits.md says what it cannot see.
package flow
