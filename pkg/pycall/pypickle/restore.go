package pypickle

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A restorer reads one state.
type restorer struct {
	pycall.Conv
	*graph
	first int // the number of the first of the state's nodes
	saved []wire.Value
	queue []func() // each fills a node that has been made. Recursion could overflow on a long linked list
}

// A root is a struct that Python has got from a graph.
type root struct {
	variable reflect.Value
	serial   int // among all that it has got
}

// restore takes a struct of the wanted class, a state of version 2 and its graph. It gives the struct that was pickled,
// and a pair for each earlier root that is now part of that: its serial, and an object for where it is.
func restore(c pycall.Conv) {
	g := graphs.Arg(c.Call, 2)
	_, o := pycall.PointerOf[any](c.ForArg(0), c.Arg(0), "a Go object")
	t, state := reflect.TypeOf(o.Value).Elem(), c.Arg(1).Items()
	r := restorer{Conv: c.ForArg(1), graph: g}
	r.expect(len(state) == 4, t)
	r.first, r.saved = int(state[1].Word), state[2].Items()

	variable := r.resolve(&state[0], t).Index(0)
	var moved []root
	for _, move := range state[3].Items() {
		r.expect(len(move.Items()) == 2, t)
		moved = append(moved, r.move(int(move.Items()[0].Word), &move.Items()[1])...)
	}
	r.fill()

	number := int(state[0].Items()[0].Word)
	g.roots[number] = append(g.roots[number], root{variable, g.given})
	g.given++
	results := c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 2)
	r.giveRoot(variable, len(state[0].Items()) > 3 || g.restored[number].Len() > 1, &results[0])
	pairs := c.Frame.SetSequence(&results[1], wire.KindList, len(moved))
	for i, m := range moved {
		pair := c.Frame.SetSequence(&pairs[i], wire.KindTuple, 2)
		pair[0] = wire.IntValue(m.serial)
		r.giveRoot(m.variable, true, &pair[1])
	}
}

// giveRoot gives the object for a restored struct.
func (r *restorer) giveRoot(variable reflect.Value, isInsideAnother bool, out *wire.Value) {
	pointer := variable.Addr().Type()
	class, byValue := pyobject.ClassNumber(pointer), pyobject.IsByValue(pointer)
	if isInsideAnother {
		at := handles.Location{Variable: variable, Link: handles.AsField}
		pyobject.HoldStruct(r.Conv, at, class, byValue, out)
	} else {
		r.GiveHandle(variable.Addr().Interface(), byValue, class, out)
	}
}

// move returns the roots in an earlier node, as they are in the place that it has moved to.
func (r *restorer) move(number int, to *wire.Value) []root {
	old := r.restored[number]
	r.expect(old.Kind() == reflect.Slice, reflect.TypeFor[any]())
	now := r.resolve(to, old.Type().Elem())
	r.expect(now.Len() == old.Len(), old.Type())
	moved := r.roots[number]
	for i, m := range moved {
		offset := reflection.AddressOf(m.variable) - old.Pointer()
		moved[i].variable = reflect.NewAt(m.variable.Type(), unsafe.Add(now.UnsafePointer(), offset)).Elem()
	}
	into := int(to.Items()[0].Word)
	r.roots[into] = append(r.roots[into], moved...)
	delete(r.roots, number)
	return moved
}

// fill sets the variables of all the nodes that have been made, which may make more.
func (r *restorer) fill() {
	for len(r.queue) > 0 {
		r.queue[0]()
		r.queue = r.queue[1:]
	}
}

// expect fails unless the state fits type t.
func (r *restorer) expect(fits bool, t reflect.Type) {
	if !fits {
		r.Fail(core.Errorf(core.ValueError,
			"what was pickled does not fit Go's %v; load it with the version of the package that wrote it", t))
	}
}

// node returns the state of a node that is new in this state. t is the type that it is wanted for.
func (r *restorer) node(number int, t reflect.Type) *wire.Value {
	r.expect(r.first <= number && number < r.first+len(r.saved), t)
	return &r.saved[number-r.first]
}

func isReference(v *wire.Value) bool {
	return v.Kind == wire.KindTuple && (v.Count == 3 || v.Count == 5) && v.Items()[0].Kind == wire.KindInt
}

// resolve returns a slice of the variables of type t that a reference leads to. They may have yet to be filled.
func (r *restorer) resolve(reference *wire.Value, t reflect.Type) reflect.Value {
	r.expect(isReference(reference), t)
	parts, whole := reference.Items(), t
	number := int(parts[0].Word)
	index := int(parts[1].Word)
	count := int(parts[2].Word)
	var steps []wire.Value
	if len(parts) == 5 {
		whole, steps = typeNamed(pyvalue.Strings.FromPython(r.Conv, &parts[3])), parts[4].Items()
		r.expect(whole != nil, t)
	}
	if !r.restored[number].IsValid() {
		from := r.node(number, t)
		made := r.makeSlice(reflect.SliceOf(whole), from)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restoreItems(made, from) })
	}

	row := r.restored[number] // the slice in which index counts
	for i := range steps {
		r.expect(row.Kind() == reflect.Slice && uint(index) < uint(row.Len()), t)
		row, index = r.step(row.Index(index), &steps[i])
	}
	r.expect(row.Kind() == reflect.Slice && reflection.IsAlike(row.Type().Elem(), t), t)
	r.expect(index >= 0 && count > 0 && count <= row.Len()-index, t)
	return reflect.SliceAt(t, row.Index(index).Addr().UnsafePointer(), count)
}

// step returns a field or an element of a variable, as a slice that has it and its index there.
func (r *restorer) step(v reflect.Value, step *wire.Value) (row reflect.Value, index int) {
	if step.Kind == wire.KindInt {
		r.expect(v.Kind() == reflect.Array, v.Type())
		return v.Slice(0, v.Len()), int(step.Word)
	}
	field := r.fieldNamed(v, step)
	return reflect.SliceAt(field.Type(), field.Addr().UnsafePointer(), 1), 0
}

func (r *restorer) fieldNamed(v reflect.Value, name *wire.Value) reflect.Value {
	r.expect(v.Kind() == reflect.Struct, v.Type())
	f, has := v.Type().FieldByName(pyvalue.Strings.FromPython(r.Conv, name))
	r.expect(has && len(f.Index) == 1, v.Type())
	return reflection.FieldOf(v, f.Index[0])
}

// restore sets a variable, which is zero, from its state.
func (r *restorer) restore(v reflect.Value, from *wire.Value) {
	t, items := v.Type(), from.Items()
	dt, isNumber := reflection.DTypeOf(t)
	switch {
	case from.Kind == wire.KindNone:
	case isNumber:
		arrays.TakeNumber(r.Conv, from, dt, v.Addr().UnsafePointer())
	case t.Kind() == reflect.String:
		v.SetString(pyvalue.Strings.FromPython(r.Conv, from))
	case from.Kind == wire.KindBytes:
		m := marshalerOf(v)
		r.expect(m != nil, t)
		r.Check(m.UnmarshalBinary(bytes.Clone(from.Bytes())))
	case t == timeType:
		r.expect(len(items) == pyvalue.TimeParts, t)
		v.Set(reflect.ValueOf(pyvalue.TimeOf(r.Conv, items)))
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
		r.expect(from.Kind == wire.KindDict, t)
		for field := range slices.Chunk(items, 2) {
			if string(field[0].Bytes()) != "_" {
				r.restore(r.fieldNamed(v, &field[0]), &field[1])
			}
		}
	default:
		r.expect(t.Kind() == reflect.Interface && len(items) == 2, t)
		inner := typeNamed(pyvalue.Strings.FromPython(r.Conv, &items[0]))
		r.expect(inner != nil && inner.Implements(t), t)
		held := reflect.New(inner).Elem()
		r.restore(held, &items[1])
		v.Set(held)
	}
}

// restorePointer sets a pointer from a reference or, in version 1, from the number of a node.
func (r *restorer) restorePointer(v reflect.Value, from *wire.Value) {
	t := v.Type()
	if from.Kind != wire.KindInt {
		v.Set(r.resolve(from, t.Elem()).Index(0).Addr().Convert(t))
		return
	}
	number := int(from.Word)
	if !r.restored[number].IsValid() {
		made, state := reflect.MakeSlice(reflect.SliceOf(t.Elem()), 1, 1), r.node(number, t)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restore(made.Index(0), state) })
	}
	r.expect(r.restored[number].Type().Elem() == t.Elem(), t)
	v.Set(r.restored[number].Index(0).Addr().Convert(t))
}

// makeSlice returns a slice of type t with room for the saved items.
func (r *restorer) makeSlice(t reflect.Type, from *wire.Value) reflect.Value {
	r.expect(from.IsSequence(), t)
	items := from.Items()
	n := len(items)
	if _, numbers := reflection.DTypeOf(t.Elem()); numbers && n == 2 && items[1].Kind == wire.KindBytes {
		n = int(items[1].Count) / int(t.Elem().Size())
	}
	return reflect.MakeSlice(t, n, n)
}

func (r *restorer) restoreItems(slice reflect.Value, from *wire.Value) {
	t, items := slice.Type(), from.Items()
	if dt, numbers := reflection.DTypeOf(t.Elem()); numbers && len(items) > 0 {
		memory := reflection.SpanOf(slice).Bytes()
		r.expect(len(items) == 2 && items[0].Kind == wire.KindStr && string(items[0].Bytes()) == dt.String(), t)
		r.expect(items[1].Kind == wire.KindBytes && int(items[1].Count) == len(memory), t)
		copy(memory, items[1].Bytes())
		return
	}
	r.expect(from.Kind == wire.KindList && len(items) == slice.Len(), t)
	for i := range items {
		r.restore(slice.Index(i), &items[i])
	}
}

// restoreMap sets a map from a reference or, in version 1, from its entries.
func (r *restorer) restoreMap(v reflect.Value, from *wire.Value) {
	t := v.Type()
	if !isReference(from) {
		v.Set(reflect.MakeMap(t))
		r.restoreEntries(v, from)
		return
	}
	number := int(from.Items()[0].Word)
	if !r.restored[number].IsValid() {
		made, state := reflect.MakeMap(t), r.node(number, t)
		r.restored[number] = made
		r.queue = append(r.queue, func() { r.restoreEntries(made, state) })
	}
	r.expect(r.restored[number].CanConvert(t), t)
	v.Set(r.restored[number].Convert(t))
}

func (r *restorer) restoreEntries(m reflect.Value, from *wire.Value) {
	t := m.Type()
	r.expect(from.Kind == wire.KindList && from.Count%2 == 0, t)
	for entry := range slices.Chunk(from.Items(), 2) {
		key, x := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		r.restore(key, &entry[0])
		r.restore(x, &entry[1])
		m.SetMapIndex(key, x)
	}
}
