// Package pycompare compares and hashes structs by content, as dataclasses do: two are equal if Python would find each
// pair of their fields equal. That is neither Go's ==, which stops at pointers and slices, nor reflect.DeepEqual, which
// ignores Equal methods and tells nil from empty.
//
// Its only state is the set of pointer types that compare by address, which generated code fills during package
// initialisation.
package pycompare

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// pointerKeys has the types of the pointers by which some map is keyed.
var pointerKeys = map[reflect.Type]bool{}

// ComparedByPointer says that two *T are equal only if they are the same.
func ComparedByPointer[T any]() { pointerKeys[reflect.TypeFor[*T]()] = true }

// Equal reports whether the structs behind two pointers have the same content.
func Equal(a, b any) bool {
	c := comparison{seen: map[[2]reflection.Place]bool{}}
	c.compareFields(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
	for len(c.pending) > 0 {
		next := c.pending[len(c.pending)-1]
		c.pending = c.pending[:len(c.pending)-1]
		if !c.mayBeEqual(next[0], next[1]) {
			return false
		}
	}
	return true
}

// A comparison has the pairs of variables that are yet to be compared. It does not recurse, since a linked list may be
// longer than the stack allows.
type comparison struct {
	pending [][2]reflect.Value
	seen    map[[2]reflection.Place]bool
}

func (c *comparison) compare(a, b reflect.Value) {
	c.pending = append(c.pending, [2]reflect.Value{a, b})
}

func (c *comparison) compareFields(a, b reflect.Value) {
	for i := range a.NumField() {
		if a.Type().Field(i).Name != "_" {
			c.compare(reflection.FieldOf(a, i), reflection.FieldOf(b, i))
		}
	}
}

// isNew reports whether a pair of pointers, slices or maps still has to be compared. It does not if both are the same,
// or if a cycle has led back to the pair.
func (c *comparison) isNew(a, b reflect.Value, length int) bool {
	pair := [2]reflection.Place{
		{Address: a.Pointer(), Length: length, Type: a.Type()},
		{Address: b.Pointer(), Length: length, Type: b.Type()},
	}
	isNew := pair[0] != pair[1] && !c.seen[pair]
	c.seen[pair] = true
	return isNew
}

// mayBeEqual compares two variables of one type as far as it can at once, and leaves their parts pending.
func (c *comparison) mayBeEqual(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		if reflection.IsView(a.Type()) {
			ours, theirs := a.Interface().(reflection.AnyView), b.Interface().(reflection.AnyView)
			return sameElements(ours.Tensor(), theirs.Tensor())
		}
		if equal, has := equalMethodOf(a.Addr(), b.Addr()); has {
			return equal()
		}
		c.compareFields(a, b)
		return true
	case reflect.Pointer:
		return c.mayPointToEqual(a, b)
	case reflect.Interface:
		if a.IsNil() || b.IsNil() || a.Elem().Type() != b.Elem().Type() {
			return a.IsNil() && b.IsNil()
		}
		c.compare(reflection.VariableOf(a.Elem()), reflection.VariableOf(b.Elem()))
		return true
	case reflect.Slice, reflect.Array:
		return a.Len() == b.Len() && (a.Kind() == reflect.Slice && !c.isNew(a, b, a.Len()) || c.mayHaveEqualItems(a, b))
	case reflect.Map:
		return a.Len() == b.Len() && (!c.isNew(a, b, 0) || c.mayHaveEqualEntries(a, b))
	case reflect.Func:
		return *(*unsafe.Pointer)(a.Addr().UnsafePointer()) == *(*unsafe.Pointer)(b.Addr().UnsafePointer())
	}
	return a.Equal(b)
}

func (c *comparison) mayPointToEqual(a, b reflect.Value) bool {
	if a.IsNil() || b.IsNil() || comparesByPointer(a.Type()) {
		return a.Pointer() == b.Pointer()
	}
	switch x := a.Interface().(type) {
	case *dlpack.Tensor:
		return sameElements(x, b.Interface().(*dlpack.Tensor))
	case matrix:
		if reflection.IsTensorPackage(a.Type().Elem().PkgPath()) {
			return sameEntries(x, b.Interface().(matrix))
		}
	}
	if c.isNew(a, b, 1) {
		c.compare(a.Elem(), b.Elem())
	}
	return true
}

func (c *comparison) mayHaveEqualItems(a, b reflect.Value) bool {
	_, areNumbers := reflection.DTypeOf(a.Type().Elem())
	for i := range a.Len() {
		if !areNumbers {
			c.compare(a.Index(i), b.Index(i))
		} else if !a.Index(i).Equal(b.Index(i)) {
			return false
		}
	}
	return true
}

func (c *comparison) mayHaveEqualEntries(a, b reflect.Value) bool {
	for key, ours := range a.Seq2() {
		theirs := b.MapIndex(key)
		if !theirs.IsValid() {
			return false
		}
		c.compare(reflection.VariableOf(ours), reflection.VariableOf(theirs))
	}
	return true
}

// comparesByPointer reports whether Python has a pointer of the given type as an object that is equal only to itself.
func comparesByPointer(pointer reflect.Type) bool {
	t := pointer.Elem()
	if t.Kind() != reflect.Struct || pointerKeys[pointer] {
		return pointerKeys[pointer]
	}
	isConverted := reflection.IsTensorPackage(t.PkgPath()) || t == reflect.TypeFor[dlpack.Tensor]() ||
		t.PkgPath() == "math/big" && t.Name() == "Int"
	if _, has := equalMethodOf(reflect.Zero(pointer), reflect.Zero(pointer)); has || isConverted {
		return false
	}
	for field := range t.Fields() {
		if !field.IsExported() && field.Name != "_" {
			return true
		}
	}
	return false
}

// equalMethodOf returns the call of a.Equal on b, for two pointers to structs of a type that has such a method.
func equalMethodOf(a, b reflect.Value) (call func() bool, has bool) {
	method := a.MethodByName("Equal")
	if !method.IsValid() {
		return nil, false
	}
	t := method.Type()
	if t.NumIn() != 1 || t.NumOut() != 1 || t.Out(0).Kind() != reflect.Bool {
		return nil, false
	}
	byValue := a.Type().Elem().AssignableTo(t.In(0))
	return func() bool {
		if byValue && (t.In(0).Kind() != reflect.Interface || pyobject.IsByValue(a.Type())) {
			b = b.Elem()
		}
		return method.Call([]reflect.Value{b})[0].Bool()
	}, byValue || a.Type().AssignableTo(t.In(0))
}

// A matrix is one of gonum's, whose fields also say how it lies in memory.
type matrix interface {
	Dims() (rows, columns int)
	At(i, j int) float64
}

func sameEntries(a, b matrix) bool {
	rows, columns := a.Dims()
	if itsRows, itsColumns := b.Dims(); rows != itsRows || columns != itsColumns {
		return false
	}
	for i := range rows * columns {
		if a.At(i/columns, i%columns) != b.At(i/columns, i%columns) {
			return false
		}
	}
	return true
}

// sameElements compares the bits of two tensors on the host, and the addresses of any others.
func sameElements(a, b *dlpack.Tensor) bool {
	if a.DType() != b.DType() || a.Device() != b.Device() || !slices.Equal(a.Shape(), b.Shape()) {
		return false
	}
	isSameMemory := a.Data() == b.Data() && a.ByteOffset() == b.ByteOffset() && slices.Equal(a.Strides(), b.Strides())
	if isSameMemory || !a.Device().IsHost() {
		return isSameMemory
	}
	return slices.Equal(arrays.PackedBits(a), arrays.PackedBits(b))
}
