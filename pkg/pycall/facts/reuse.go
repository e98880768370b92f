package facts

import "slices"

// A Reuse says what Go goes on changing inside the structs that it yields or passes to a callable. Python gets
// copies of that, so that the values which it keeps stay right.
type Reuse struct {
	// Buffers reports that a slice, map, matrix, image or view inside such a struct, at any depth, may be written
	// after it was handed out. It is also set when the analysis cannot tell.
	Buffers bool

	// Pointers lists, sorted and as path.Name, the struct types whose pointers lead to what is refilled.
	// Such a struct was allocated by the call, or is the same shared place every time. The receiver,
	// the arguments and the elements of lasting collections are left out, because their identity matters.
	Pointers []string
}

// With returns what is refilled in either r or other.
func (r Reuse) With(other Reuse) Reuse {
	pointers := slices.Concat(r.Pointers, other.Pointers)
	slices.Sort(pointers)
	return Reuse{Buffers: r.Buffers || other.Buffers, Pointers: slices.Compact(pointers)}
}
