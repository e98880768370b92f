package facts

// Sharing is what the runtime needs to tell whether two calls can safely run at once. Each [Param] adds an [Access].
type Sharing struct {
	// GoroutinesUseArgs reports that the function starts goroutines which use its arguments.
	GoroutinesUseArgs bool

	// SingleWordAccess reports that all it does is load or store one machine word.
	SingleWordAccess bool

	// Mutex is the field index, as reflect counts it, of a mutex in the receiver. That mutex guards what the
	// function uses, but the function does not lock it, so the runtime does. It is nil if there is none.
	Mutex []int

	// Variables is what it does with package variables, by path.Name.
	Variables map[string]*Access

	// ResultsShare is the set of the types that its results may share with each other, as in [Access].
	ResultsShare uint64
}

// An Access is what a function does with an object or a package variable.
//
// All fields but Mode are sets of Go types. The build gives a bit to each type whose values two objects may come
// to share.
type Access struct {
	Mode    AccessMode
	Shares  uint64 // what the function stores in another object, or returns
	Changes uint64 // what its writes can reach
	Reaches uint64 // what the object's fields lead to
	Within  uint64 // what the object may be, or be part of
}

// An AccessMode is a set of the following. A function that synchronises on an object neither Reads nor Writes it.
type AccessMode uint16

const (
	Reads             AccessMode = 1 << iota // it reads the object without a lock of its own
	Writes                                   // it writes the object without a lock of its own
	MayWait                                  // it may wait for another thread, if the object's type has the means
	Stored                                   // it stores the object in another that is Stored, or the other way round
	Returned                                 // a result may share memory with the object
	Locks                                    // it locks a mutex in the object; for a variable, any mutex that is one
	UsesMap                                  // it uses a map in the object, and never waits for another thread
	ChangesMap                               // it changes a map in the object, and never waits for another thread
	HoldsView                                // it uses the object only as the holder of a view
	LeavesLock                               // a panic may skip the unlocking of the mutex that it Locks
	LeavesHalfChanged                        // the object is half changed if a callable or a goroutine aborts the call
)
