package pypickle

import (
	"encoding"
	"reflect"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// The state of a pickled struct, in version 2 of the format that _pickle.py describes, is (root, first, nodes, moves).
//
// A node is a map, or variables of one type that follow each other: whatever pointers and slices lead to. Nodes are numbered
// through all the structs of one pickle, so that those can share them, and a state has the ones that are new, from number
// first on. root refers to the struct itself. moves has a pair for each earlier node that turns out to lie inside a new one:
// its number, and a reference to where it lies.
//
//	a node of numbers; an array of them             (dtype, bytes)
//	any other node or array                         a list
//	the node of a map                               a list of keys, each followed by its value
//	a number, a bool or a string                    itself
//	a time                                          (seconds, nanoseconds, offset, abbreviation, location)
//	a dlpack view or tensor; a gonum matrix         (code, bits, lanes, flags, shape, a reference or bytes)
//	a type with MarshalBinary and UnmarshalBinary   its bytes
//	a struct                                        a dict by Go's field names
//	an interface                                    (Go's name of the type, its value)
//	a pointer, a slice or a map                     a reference; [] for an empty slice
//
// None is the zero value of any of them. A reference is (node, index, count). One that leads inside a variable goes on with
// Go's name of the node's type, and a list of field names and array indexes. A tensor that is not row-major in what it refers
// to goes on with its strides, and the index of its first element.
//
// In version 1 the state is a list of nodes, each of one variable, of which the struct is the first. A pointer is the number of
// its node, slices and maps stand where their references would, and a time or a matrix is its MarshalBinary.

// maxStateDepth keeps the state within what C reads back. Only structs in interfaces can reach it.
const maxStateDepth = 45

// A graph is what the structs of one pickle share, while it is written or read.
type graph struct {
	// While it is written.
	count  int
	byPage map[uintptr][]*node // each is under all the pages that it reaches into
	maps   map[uintptr]*node

	// While it is read.
	restored map[int]reflect.Value // a slice of each node's variables, or its map
	roots    map[int][]root        // by node
	given    int                   // how many of those there are
}

func newGraph(c pycall.Conv) {
	g := &graph{byPage: map[uintptr][]*node{}, maps: map[uintptr]*node{}, restored: map[int]reflect.Value{}, roots: map[int][]root{}}
	c.GiveHandle(g, false, facts.OpaqueClass, c.Next)
}

var graphs = pycall.Receiver[*graph]("the graph of a pickle")

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// marshalerOf returns the methods of a variable, unless it only has them from one of several fields.
func marshalerOf(v reflect.Value) marshaler {
	m, _ := v.Addr().Interface().(marshaler)
	for i, t := 0, v.Type(); m != nil && t.Kind() == reflect.Struct && t.NumField() > 1 && i < t.NumField(); i++ {
		if f := t.Field(i); f.Anonymous && (f.Type.Implements(marshalerType) || reflect.PointerTo(f.Type).Implements(marshalerType)) {
			return nil
		}
	}
	return m
}

var (
	marshalerType = reflect.TypeFor[marshaler]()
	timeType      = reflect.TypeFor[time.Time]()
)

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return "*" + typeName(t.Elem())
	} else if t.PkgPath() == "" {
		return t.String()
	}
	return t.PkgPath() + "." + t.Name()
}

// typesByName has those that a state may name: the module's classes, what an any takes from Python, and what their fields lead to.
var typesByName = sync.OnceValue(func() map[string]reflect.Type {
	var known []reflect.Type
	for _, x := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		float32(0), 0.0, complex64(0), 0i, []any{}, map[string]any{}, map[any]any{}, map[any]struct{}{}, map[string]struct{}{},
		time.Time{}, time.Duration(0), (*dlpack.Tensor)(nil),
	} {
		known = append(known, reflect.TypeOf(x), reflect.SliceOf(reflect.TypeOf(x)))
	}
	for pointer := range storables {
		known = append(known, pointer, pointer.Elem())
	}
	for pointer := range pyobject.ClassOf {
		known = append(known, pointer, pointer.Elem())
	}
	all, seen := map[string]reflect.Type{}, map[reflect.Type]bool{}
	for _, t := range known {
		nameAll(t, all, seen)
	}
	for _, t := range known {
		all[typeName(t)] = t
	}
	return all
})

// nameAll adds a type and those that it leads to. A name that several have stands for none.
func nameAll(t reflect.Type, all map[string]reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	if _, isTaken := all[typeName(t)]; isTaken {
		all[typeName(t)] = nil
	} else {
		all[typeName(t)] = t
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		nameAll(t.Elem(), all, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				nameAll(field.Type, all, seen)
			}
		}
	}
}

func typeNamed(name string) reflect.Type { return typesByName()[name] }

func init() {
	self, state := pycall.PlainParam("self"), pycall.PlainParam("state")
	value := pycall.Builtin(":unpickle value", "unpickling", restoreValue, pycall.PlainParam("type"), state)
	value.Returns = facts.Returns{} // as any function's result would be
	pycall.Register(
		pycall.Builtin(":graph", "pickling", newGraph),
		pycall.Builtin(":unpickle", "unpickling", restore, self, state, pycall.PlainParam("graph")),
		pycall.Builtin(":unpickle version 1", "unpickling", restoreVersion1, self, state),
		value,
	)
}
