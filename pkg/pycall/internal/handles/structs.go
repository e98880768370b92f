package handles

import "reflect"

// A structClass is what the table needs to know of the class of a struct or a func.
type structClass struct {
	Pointer reflect.Type // that its objects hold
	ByValue bool         // the package expects an interface to hold the struct, and not that pointer
}

// Structs has the classes by number, in a slice since each object that goes to Python looks its own up. The entry of
// any other kind of class is zero.
var Structs []structClass

// RegisterStruct adds a class to [Structs]. It is called during package initialisation.
func RegisterStruct(number int, pointer reflect.Type, byValue bool) {
	Structs = append(Structs, make([]structClass, max(number+1-len(Structs), 0))...)
	Structs[number] = structClass{pointer, byValue}
}
