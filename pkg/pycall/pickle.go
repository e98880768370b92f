package pycall

import (
	"bytes"
	"encoding"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// The state of a pickled struct, in version 1 of the format that _pickle.py describes, is a list with one node for the struct,
// and one for each further thing that a pointer leads to. A node, and each part of one, is:
//
//	a type with MarshalBinary and UnmarshalBinary   its bytes
//	a number, a bool or a string                    itself
//	a slice or an array of numbers                  (dtype, bytes)
//	any other slice or array                        a list
//	a map                                           a list of keys, each followed by its value
//	a struct                                        a dict by Go's field names
//	a pointer                                       the index of its node
//	an interface                                    (Go's name of the type, its value)
//
// None is the zero value of any of them.

// maxStateDepth keeps the state within what C reads back. Only a type that holds itself by value can reach it.
const maxStateDepth = 45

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

var marshalerType = reflect.TypeFor[marshaler]()

type saver struct {
	*Call
	nodes   []reflect.Value
	indexes map[place]int
}

// Save gives the state of the first argument.
func Save(c *Call) {
	c.param = &c.fn.Params[0]
	_, o := pointerOf[any](c, c.arg(0), "a Go object")
	root := reflect.ValueOf(o.Value)
	s := saver{c, []reflect.Value{root.Elem()}, map[place]int{{root.Pointer(), 1, root.Type()}: 0}}
	c.param = nil
	var saved []value
	for i := 0; i < len(s.nodes); i++ {
		saved = append(saved, value{})
		s.save(s.nodes[i], s.nodes[i].Type().String(), 0, &saved[i])
	}
	copy(c.frame.sequence(&c.frame.result, kindList, len(saved)), saved)
}

func (s *saver) refuse(where, why string) {
	s.fail(core.Errorf(core.TypeError, "%s %s; create the object in the worker that uses it, or give its type MarshalBinary and UnmarshalBinary", where, why))
}

// save gives a variable. where names it for a message.
func (s *saver) save(v reflect.Value, where string, depth int, out *value) {
	t := v.Type()
	dt, isNumber := dtypeOf(t)
	switch m := marshalerOf(v); {
	case depth > maxStateDepth:
		s.refuse(where, "is nested too deeply")
	case isNumber:
		*out = numberValue(dt, v.Addr().UnsafePointer())
	case t.Kind() == reflect.String:
		s.frame.text(out, v.String())
	case t.Kind() != reflect.Array && v.IsZero() && (t.Kind() != reflect.Struct || m != nil || sameBits(v, reflect.New(t).Elem())):
	case m != nil:
		data, err := m.MarshalBinary()
		s.Check(err)
		s.frame.bytes(out, data)
	default:
		s.saveParts(v, where, depth+1, out)
	}
}

func (s *saver) saveParts(v reflect.Value, where string, depth int, out *value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Slice, reflect.Array:
		if dt, numbers := dtypeOf(t.Elem()); numbers {
			pair := s.frame.sequence(out, kindTuple, 2)
			s.frame.text(&pair[0], dt.String())
			s.frame.bytes(&pair[1], memoryOf(v))
			return
		}
		for i, items := 0, s.frame.sequence(out, kindList, v.Len()); i < len(items); i++ {
			s.save(v.Index(i), where, depth, &items[i])
		}
	case reflect.Map:
		items := s.frame.sequence(out, kindList, 2*v.Len())
		for entry, rest := v.MapRange(), items; entry.Next(); rest = rest[2:] {
			s.save(variableOf(entry.Key()), where, depth, &rest[0])
			s.save(variableOf(entry.Value()), where, depth, &rest[1])
		}
		sortByKey(items)
	case reflect.Struct:
		for i, items := 0, s.frame.sequence(out, kindDict, t.NumField()); i < t.NumField(); i++ {
			if f := t.Field(i); !f.IsExported() && !f.Anonymous && f.Name != "_" {
				s.refuse(where, "has the unexported field "+f.Name)
			}
			s.frame.text(&items[2*i], t.Field(i).Name)
			s.save(fieldOf(v, i), t.String()+"."+t.Field(i).Name, depth, &items[2*i+1])
		}
	case reflect.Pointer:
		at := place{v.Pointer(), 1, t}
		if _, known := s.indexes[at]; !known {
			s.indexes[at], s.nodes = len(s.nodes), append(s.nodes, v.Elem())
		}
		*out = intValue(s.indexes[at])
	case reflect.Interface:
		if name := typeName(v.Elem().Type()); typeNamed(name) != v.Elem().Type() {
			s.refuse(where, "holds a "+v.Elem().Type().String()+", which has no class")
		}
		pair := s.frame.sequence(out, kindTuple, 2)
		s.frame.text(&pair[0], typeName(v.Elem().Type()))
		s.save(variableOf(v.Elem()), where, depth, &pair[1])
	default:
		s.refuse(where, "is a "+t.Kind().String())
	}
}

func memoryOf(numbers reflect.Value) []byte {
	return unsafe.Slice((*byte)(numbers.Slice(0, numbers.Len()).UnsafePointer()), uintptr(numbers.Len())*numbers.Type().Elem().Size())
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return "*" + typeName(t.Elem())
	} else if t.PkgPath() == "" {
		return t.String()
	}
	return t.PkgPath() + "." + t.Name()
}

// typesByName has those that an interface may hold: the module's classes, and what an any takes from Python.
var typesByName = sync.OnceValue(func() map[string]reflect.Type {
	all := map[string]reflect.Type{}
	for _, x := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		float32(0), 0.0, complex64(0), 0i, []any{}, map[string]any{}, map[any]any{}, map[any]struct{}{},
		time.Time{}, time.Duration(0),
	} {
		t := reflect.TypeOf(x)
		all[typeName(t)], all[typeName(reflect.SliceOf(t))] = t, reflect.SliceOf(t)
	}
	for pointer := range storables {
		all[typeName(pointer)], all[typeName(pointer.Elem())] = pointer, pointer.Elem()
	}
	for pointer := range classOf {
		all[typeName(pointer)], all[typeName(pointer.Elem())] = pointer, pointer.Elem()
	}
	return all
})

func typeNamed(name string) reflect.Type { return typesByName()[name] }

type restorer struct {
	*Call
	saved []value
	nodes map[int]reflect.Value // a pointer to each that has been asked for
	queue []int
}

// restore sets the first argument, which is a new struct, from a state.
func restore(c *Call) {
	c.param = &c.fn.Params[0]
	_, o := pointerOf[any](c, c.arg(0), "a Go object")
	c.restoreInto(reflect.ValueOf(o.Value))
}

// storables has, by the type of a pointer to it, how to give each struct that is pickled but has no class.
var storables = map[reflect.Type]func(c *Call, pointer any){}

// Storable lets pickles hold a T, which is a struct or a pointer to one, and returns k.
func Storable[T any](k *Codec[T]) *Codec[T] {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		storables[t] = func(c *Call, pointer any) { k.Return(c, pointer.(T)) }
	} else if t.Kind() == reflect.Struct {
		storables[reflect.PointerTo(t)] = func(c *Call, pointer any) { k.Return(c, *pointer.(*T)) }
	}
	return k
}

// restoreValue gives the Python value for the state of such a struct, which was pickled when it had a class.
func restoreValue(c *Call) {
	t := typeNamed("*" + text.Arg(c, 0))
	if storables[t] == nil {
		c.fail(core.Errorf(core.ValueError, "this build of the package does not use that type"))
	}
	pointer := reflect.New(t.Elem())
	c.restoreInto(pointer)
	storables[t](c, pointer.Interface())
}

// restoreInto sets a new struct from the state that is the second argument.
func (c *Call) restoreInto(pointer reflect.Value) {
	c.param = &c.fn.Params[1]
	r := restorer{c, c.arg(1).items(), map[int]reflect.Value{0: pointer}, []int{0}}
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		r.expect(r.queue[0] < len(r.saved), r.nodes[r.queue[0]].Type())
		r.restore(r.nodes[r.queue[0]].Elem(), &r.saved[r.queue[0]])
	}
}

func (r *restorer) expect(fits bool, t reflect.Type) {
	if !fits {
		r.fail(core.Errorf(core.ValueError, "what was pickled does not fit Go's %v; load it with the version of the package that wrote it", t))
	}
}

func (r *restorer) restore(v reflect.Value, from *value) {
	t, items := v.Type(), from.items()
	dt, isNumber := dtypeOf(t)
	switch m := marshalerOf(v); {
	case from.kind == kindNone:
	case isNumber:
		r.takeNumber(from, dt, v.Addr().UnsafePointer())
	case t.Kind() == reflect.String:
		v.SetString(text.take(r.Call, from))
	case from.kind == kindBytes:
		r.expect(m != nil, t)
		r.Check(m.UnmarshalBinary(bytes.Clone(from.bytes())))
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		r.restoreItems(v, from)
	case t.Kind() == reflect.Map:
		r.expect(from.kind == kindList && len(items)%2 == 0, t)
		for v.Set(reflect.MakeMapWithSize(t, len(items)/2)); len(items) > 0; items = items[2:] {
			key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			r.restore(key, &items[0])
			r.restore(item, &items[1])
			v.SetMapIndex(key, item)
		}
	case t.Kind() == reflect.Struct:
		for r.expect(from.kind == kindDict, t); len(items) > 0; items = items[2:] {
			if name := text.take(r.Call, &items[0]); name != "_" {
				f, has := t.FieldByName(name)
				r.expect(has && len(f.Index) == 1, t)
				r.restore(fieldOf(v, f.Index[0]), &items[1])
			}
		}
	case t.Kind() == reflect.Pointer:
		index := int(from.word)
		if r.expect(from.kind == kindInt && index >= 0, t); !r.nodes[index].IsValid() {
			r.nodes[index], r.queue = reflect.New(t.Elem()), append(r.queue, index)
		}
		r.expect(r.nodes[index].Type().AssignableTo(t), t)
		v.Set(r.nodes[index])
	default:
		r.expect(t.Kind() == reflect.Interface && len(items) == 2, t)
		inner := typeNamed(text.take(r.Call, &items[0]))
		r.expect(inner != nil && inner.Implements(t), t)
		held := reflect.New(inner).Elem()
		r.restore(held, &items[1])
		v.Set(held)
	}
}

func (r *restorer) restoreItems(v reflect.Value, from *value) {
	t, items := v.Type(), from.items()
	dt, numbers := dtypeOf(t.Elem())
	n := len(items)
	if r.expect(numbers == (from.kind == kindTuple) && from.isSequence(), t); numbers {
		r.expect(n == 2 && items[1].kind == kindBytes && text.take(r.Call, &items[0]) == dt.String() && items[1].count%uint64(t.Elem().Size()) == 0, t)
		n = int(items[1].count) / int(t.Elem().Size())
	}
	if t.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(t, n, n))
	}
	if r.expect(v.Len() == n, t); numbers {
		copy(memoryOf(v), items[1].bytes())
		return
	}
	for i := range items {
		r.restore(v.Index(i), &items[i])
	}
}
