package pycall

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

type restorer struct {
	Conv
	*graph
	first int // the number of the first of the state's nodes
	saved []value
	queue []func() // fill the nodes that have been made. A linked list may be longer than a stack
}

// A root is a struct that Python has got from a graph.
type root struct {
	variable reflect.Value
	serial   int // among all that it has got
}

// restore takes a struct of the wanted class, a state of version 2 and its graph. It gives the struct that was pickled, and
// a pair for each earlier one that is now part of that: its serial, and an object for where it is.
func restore(c Conv) {
	g := graphs.Arg(c.Call, 2)
	_, o := pointerOf[any](c.forArg(0), c.arg(0), "a Go object")
	t, state := reflect.TypeOf(o.Value).Elem(), c.arg(1).items()
	r := restorer{Conv: c.forArg(1), graph: g}
	r.expect(len(state) == 4, t)
	r.first, r.saved = int(state[1].word), state[2].items()

	variable := r.resolve(&state[0], t).Index(0)
	var moved []root
	for _, move := range state[3].items() {
		r.expect(len(move.items()) == 2, t)
		moved = append(moved, r.move(int(move.items()[0].word), &move.items()[1])...)
	}
	r.fill()

	number := int(state[0].items()[0].word)
	g.roots[number] = append(g.roots[number], root{variable, g.given})
	g.given++
	results := c.frame.sequence(&c.frame.result, kindTuple, 2)
	r.giveRoot(variable, len(state[0].items()) > 3 || g.restored[number].Len() > 1, &results[0])
	pairs := c.frame.sequence(&results[1], kindList, len(moved))
	for i, m := range moved {
		pair := c.frame.sequence(&pairs[i], kindTuple, 2)
		pair[0] = intValue(m.serial)
		r.giveRoot(m.variable, true, &pair[1])
	}
}

func (r *restorer) giveRoot(variable reflect.Value, isInsideAnother bool, out *value) {
	k := classOf[variable.Addr().Type()]
	if isInsideAnother {
		r.holdStruct(location{variable: variable, link: asField}, k.number, k.byValue, out)
	} else {
		r.giveHandle(variable.Addr().Interface(), k.byValue, k.number, out)
	}
}

// move returns the roots in an earlier node, as they are in the place that it has moved to.
func (r *restorer) move(number int, to *value) []root {
	old := r.restored[number]
	r.expect(old.Kind() == reflect.Slice, reflect.TypeFor[any]())
	now := r.resolve(to, old.Type().Elem())
	r.expect(now.Len() == old.Len(), old.Type())
	moved := r.roots[number]
	for i, m := range moved {
		moved[i].variable = reflect.NewAt(m.variable.Type(), unsafe.Add(now.UnsafePointer(), reflection.AddressOf(m.variable)-old.Pointer())).Elem()
	}
	into := int(to.items()[0].word)
	r.roots[into] = append(r.roots[into], moved...)
	delete(r.roots, number)
	return moved
}

// restoreVersion1 sets the first argument, which is a new struct, from a state of that version.
func restoreVersion1(c Conv) {
	_, o := pointerOf[any](c.forArg(0), c.arg(0), "a Go object")
	c.restoreInto(reflect.ValueOf(o.Value))
}

// storables has, by the type of a pointer to it, how to give each struct that is pickled but has no class.
var storables = map[reflect.Type]func(c Conv, pointer any){}

// Storable lets pickles hold a T, which is a struct or a pointer to one, and returns k.
func Storable[T any](k *Codec[T]) *Codec[T] {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		storables[t] = func(c Conv, pointer any) { k.Return(c.Call, pointer.(T)) }
	} else if t.Kind() == reflect.Struct {
		storables[reflect.PointerTo(t)] = func(c Conv, pointer any) { k.Return(c.Call, *pointer.(*T)) }
	}
	return k
}

// restoreValue gives the Python value for the state of such a struct, which was pickled when it had a class.
func restoreValue(c Conv) {
	t := typeNamed("*" + text.Arg(c.Call, 0))
	if storables[t] == nil {
		c.forArg(0).fail(core.Errorf(core.ValueError, "this build of the package does not use that type"))
	}
	pointer := reflect.New(t.Elem())
	c.restoreInto(pointer)
	storables[t](c, pointer.Interface())
}

// restoreInto sets a new struct from the second argument, which is a state of version 1.
func (c Conv) restoreInto(pointer reflect.Value) {
	r := restorer{Conv: c.forArg(1), graph: &graph{restored: map[int]reflect.Value{}}, saved: c.arg(1).items()}
	r.restored[0] = reflect.SliceAt(pointer.Type().Elem(), pointer.UnsafePointer(), 1)
	r.restore(pointer.Elem(), r.node(0, pointer.Type()))
	r.fill()
}

func (r *restorer) fill() {
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		r.queue[0]()
	}
}

func (r *restorer) expect(fits bool, t reflect.Type) {
	if !fits {
		r.fail(core.Errorf(core.ValueError, "what was pickled does not fit Go's %v; load it with the version of the package that wrote it", t))
	}
}

// node returns the state of a new one, which is wanted for some type.
func (r *restorer) node(number int, t reflect.Type) *value {
	r.expect(r.first <= number && number < r.first+len(r.saved), t)
	return &r.saved[number-r.first]
}

func isReference(v *value) bool {
	return v.kind == kindTuple && (v.count == 3 || v.count == 5) && v.items()[0].kind == kindInt
}

// resolve returns a slice of the variables of type t that a reference leads to. They may have yet to be filled.
func (r *restorer) resolve(reference *value, t reflect.Type) reflect.Value {
	r.expect(isReference(reference), t)
	parts, whole := reference.items(), t
	number, index, count := int(parts[0].word), int(parts[1].word), int(parts[2].word)
	var steps []value
	if len(parts) == 5 {
		whole, steps = typeNamed(text.FromPython(r.Conv, &parts[3])), parts[4].items()
		r.expect(whole != nil, t)
	}
	if !r.restored[number].IsValid() {
		from := r.node(number, t)
		made := r.makeSlice(reflect.SliceOf(whole), from)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restoreItems(made, from) })
	}

	row := r.restored[number] // in which index counts
	for i := range steps {
		r.expect(row.Kind() == reflect.Slice && uint(index) < uint(row.Len()), t)
		row, index = r.step(row.Index(index), &steps[i])
	}
	r.expect(row.Kind() == reflect.Slice && reflection.IsAlike(row.Type().Elem(), t) && index >= 0 && count > 0 && count <= row.Len()-index, t)
	return reflect.SliceAt(t, row.Index(index).Addr().UnsafePointer(), count)
}

// step returns a field or an element of a variable, as a slice that has it and its index there.
func (r *restorer) step(v reflect.Value, step *value) (row reflect.Value, index int) {
	if step.kind == kindInt {
		r.expect(v.Kind() == reflect.Array, v.Type())
		return v.Slice(0, v.Len()), int(step.word)
	}
	field := r.fieldNamed(v, step)
	return reflect.SliceAt(field.Type(), field.Addr().UnsafePointer(), 1), 0
}

func (r *restorer) fieldNamed(v reflect.Value, name *value) reflect.Value {
	r.expect(v.Kind() == reflect.Struct, v.Type())
	f, has := v.Type().FieldByName(text.FromPython(r.Conv, name))
	r.expect(has && len(f.Index) == 1, v.Type())
	return reflection.FieldOf(v, f.Index[0])
}

func (r *restorer) restore(v reflect.Value, from *value) {
	t, items := v.Type(), from.items()
	dt, isNumber := reflection.DTypeOf(t)
	switch {
	case from.kind == kindNone:
	case isNumber:
		r.takeNumber(from, dt, v.Addr().UnsafePointer())
	case t.Kind() == reflect.String:
		v.SetString(text.FromPython(r.Conv, from))
	case from.kind == kindBytes:
		m := marshalerOf(v)
		r.expect(m != nil, t)
		r.Check(m.UnmarshalBinary(bytes.Clone(from.bytes())))
	case t == timeType:
		r.expect(len(items) == 5, t)
		v.Set(reflect.ValueOf(r.timeOf(items)))
	case reflection.IsTensorType(t):
		r.restoreTensor(v, items)
	case isMatrix(t):
		r.restoreMatrix(v, items)
	case t.Kind() == reflect.Array:
		r.restoreItems(v.Slice(0, v.Len()), from)
	case t.Kind() == reflect.Slice && isReference(from):
		v.Set(r.resolve(from, t.Elem()).Convert(t))
	case t.Kind() == reflect.Slice:
		v.Set(r.makeSlice(t, from))
		r.restoreItems(v, from)
	case t.Kind() == reflect.Map:
		r.restoreMap(v, from)
	case t.Kind() == reflect.Pointer:
		r.restorePointer(v, from)
	case t.Kind() == reflect.Struct:
		r.expect(from.kind == kindDict, t)
		for field := range slices.Chunk(items, 2) {
			if string(field[0].bytes()) != "_" {
				r.restore(r.fieldNamed(v, &field[0]), &field[1])
			}
		}
	default:
		r.expect(t.Kind() == reflect.Interface && len(items) == 2, t)
		inner := typeNamed(text.FromPython(r.Conv, &items[0]))
		r.expect(inner != nil && inner.Implements(t), t)
		held := reflect.New(inner).Elem()
		r.restore(held, &items[1])
		v.Set(held)
	}
}

func (r *restorer) restorePointer(v reflect.Value, from *value) {
	t := v.Type()
	if from.kind != kindInt {
		v.Set(r.resolve(from, t.Elem()).Index(0).Addr().Convert(t))
		return
	}
	number := int(from.word)
	if !r.restored[number].IsValid() {
		made, state := reflect.MakeSlice(reflect.SliceOf(t.Elem()), 1, 1), r.node(number, t)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restore(made.Index(0), state) })
	}
	r.expect(r.restored[number].Type().Elem() == t.Elem(), t)
	v.Set(r.restored[number].Index(0).Addr().Convert(t))
}

// makeSlice returns one with room for some saved items.
func (r *restorer) makeSlice(t reflect.Type, from *value) reflect.Value {
	r.expect(from.isSequence(), t)
	items := from.items()
	n := len(items)
	if _, numbers := reflection.DTypeOf(t.Elem()); numbers && n == 2 && items[1].kind == kindBytes {
		n = int(items[1].count) / int(t.Elem().Size())
	}
	return reflect.MakeSlice(t, n, n)
}

func (r *restorer) restoreItems(slice reflect.Value, from *value) {
	t, items := slice.Type(), from.items()
	if dt, numbers := reflection.DTypeOf(t.Elem()); numbers && len(items) > 0 {
		memory := reflection.SpanOf(slice).Bytes()
		r.expect(len(items) == 2 && items[0].kind == kindStr && string(items[0].bytes()) == dt.String(), t)
		r.expect(items[1].kind == kindBytes && int(items[1].count) == len(memory), t)
		copy(memory, items[1].bytes())
		return
	}
	r.expect(from.kind == kindList && len(items) == slice.Len(), t)
	for i := range items {
		r.restore(slice.Index(i), &items[i])
	}
}

func (r *restorer) restoreMap(v reflect.Value, from *value) {
	t := v.Type()
	if !isReference(from) {
		v.Set(reflect.MakeMap(t))
		r.restoreEntries(v, from)
		return
	}
	number := int(from.items()[0].word)
	if !r.restored[number].IsValid() {
		made, state := reflect.MakeMap(t), r.node(number, t)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restoreEntries(made, state) })
	}
	r.expect(r.restored[number].CanConvert(t), t)
	v.Set(r.restored[number].Convert(t))
}

func (r *restorer) restoreEntries(m reflect.Value, from *value) {
	t := m.Type()
	r.expect(from.kind == kindList && from.count%2 == 0, t)
	for entry := range slices.Chunk(from.items(), 2) {
		key, x := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		r.restore(key, &entry[0])
		r.restore(x, &entry[1])
		m.SetMapIndex(key, x)
	}
}
