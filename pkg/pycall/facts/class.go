package facts

// The classes of the runtime package, which come before a module's own. _classes.py has them in this order.
const (
	IteratorClass = iota
	OpaqueClass
	ErrorClass
	SetClass
	RecordsClass
	TimeClass
	DurationClass
	BigIntClass
	ArrayInPlaceClass
	SequenceViewClass
	MappingViewClass
	SetViewClass
	FirstClass
)
