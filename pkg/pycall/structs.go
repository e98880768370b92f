package pycall

import "reflect"

// A structClass is what the table needs to know of the class of a struct or a func.
type structClass struct {
	pointer reflect.Type // that its objects hold
	byValue bool         // the package expects an interface to hold the struct, and not that pointer
}

// structs has them by number, since every object that is given asks. Any other class has no pointer there.
var structs []structClass

// registerStruct adds one. It is called during package initialisation.
func registerStruct(number int, pointer reflect.Type, byValue bool) {
	structs = append(structs, make([]structClass, max(number+1-len(structs), 0))...)
	structs[number] = structClass{pointer, byValue}
}
