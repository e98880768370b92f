package pyview

import (
	"math"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file has the operations on a map or a set. A value that may be absent is given in a tuple of one, or as None.

// findEntry looks up the key that is the one item of the second argument. x is invalid if there is no such entry. A key
// that the map's type cannot take is no error: it is just absent.
func findEntry(c pycall.Conv, p *handles.Part) (key, x reflect.Value) {
	v := &c.Arg(1).Items()[0]
	number := math.Float64frombits(v.Word)
	isWholeFloat := v.Kind == wire.KindFloat && number == float64(int(number))
	if isWholeFloat && reflection.IsInteger(p.Variable.Type().Key()) {
		v = new(wire.IntValue(int(number))) // to a dict they are the same key
	}
	refused := failures.CatchPanic(func() {
		key = pyvalue.TakeKey(c.WithParam(&keyParam), v, p.Variable.Type(), pycall.ViewInfoOf(p).Contents)
	})
	if refused != nil {
		return key, x
	}
	return key, p.Variable.MapIndex(key)
}

// giveEntry gives the value of a map's entry, of which x is a copy in a variable.
func giveEntry(c pycall.Conv, p *handles.Part, key, x reflect.Value, isInBulk bool, out *wire.Value) {
	at := handles.Location{Variable: x, Link: handles.AsLost}
	if mayHavePart(x) && key.Equal(key) { // an entry whose key is a NaN cannot be looked up again
		at = handles.Location{Variable: x, Link: handles.AsEntry, Parent: p, Key: key.Interface(), IsInBulk: isInBulk}
	}
	pycall.ViewInfoOf(p).Elem.GiveHeld(c, at, out)
}

// mayHavePart reports whether Python may get a value as a part, and not as a plain copy.
func mayHavePart(x reflect.Value) bool {
	if x.Kind() == reflect.Interface {
		return !x.IsNil() && reflection.MayBePart(x.Elem().Type())
	}
	return reflection.MayBePart(x.Type())
}

func giveKeyFrom(c pycall.Conv, p *handles.Part, key reflect.Value, out *wire.Value) {
	pycall.ViewInfoOf(p).Key.GiveFrom(c, key, out)
	pyvalue.MakeHashable(c, out)
}

func liveContains(c pycall.Conv) {
	_, x := findEntry(c, viewOf(c))
	c.Frame.Result = wire.BoolValue(x.IsValid())
}

func liveLookUp(c pycall.Conv) {
	p := viewOf(c)
	if key, x := findEntry(c, p); x.IsValid() {
		found := c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 1)
		giveEntry(c, p, key, reflection.VariableOf(x), false, &found[0])
	}
}

// liveKeys gives a list of the keys, which is sorted unless they are a set's.
func liveKeys(c pycall.Conv) {
	p := viewOf(c)
	keys := c.Frame.SetSequence(&c.Frame.Result, wire.KindList, p.Variable.Len())
	key := reflect.New(p.Variable.Type().Key()).Elem()
	for entry, rest := p.Variable.MapRange(), keys; entry.Next(); rest = rest[1:] {
		key.SetIterKey(entry)
		giveKeyFrom(c, p, key, &rest[0])
	}
	if !reflection.IsSet(p.Variable.Type()) {
		slices.SortFunc(keys, func(a, b wire.Value) int { return wire.CompareKeys(&a, &b) })
	}
}

// liveEntries gives a dict, sorted by key.
func liveEntries(c pycall.Conv) {
	p := viewOf(c)
	t := p.Variable.Type()
	items := c.Frame.SetSequence(&c.Frame.Result, wire.KindDict, p.Variable.Len())
	key, x := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	for entry, rest := p.Variable.MapRange(), items; entry.Next(); rest = rest[2:] {
		key.SetIterKey(entry)
		x.SetIterValue(entry)
		giveKeyFrom(c, p, key, &rest[0])
		giveEntry(c, p, key, x, true, &rest[1])
	}
	wire.SortByKey(items)
}

// liveStore takes a list of keys, and for a map a list of their values. If one is refused, nothing has changed.
func liveStore(c pycall.Conv) {
	p := viewOf(c)
	t := p.Variable.Type()
	keys, items := c.Arg(1).Items(), c.Arg(2).Items()
	entries := make([][2]reflect.Value, len(keys))
	for i := range keys {
		key := pyvalue.TakeKey(c.WithParam(&keyParam), &keys[i], t, pycall.ViewInfoOf(p).Contents)
		entries[i] = [2]reflect.Value{key, reflect.New(t.Elem()).Elem()}
		if !reflection.IsSet(t) {
			pycall.ViewInfoOf(p).Elem.TakeInto(c.WithParam(&itemParam), &items[i], entries[i][1])
		}
	}
	reflection.MakeIfNil(p.Variable)
	for i, entry := range entries {
		if reflection.IsSet(t) || !isEntry(c, &items[i], p.Variable, entry[0]) {
			handles.EvictEntry(p.Variable, entry[0])
		}
		p.Variable.SetMapIndex(entry[0], entry[1])
	}
}

// isEntry reports whether an argument is the object that reading an entry gives, as it is in `m[key] += more`.
func isEntry(c pycall.Conv, v *wire.Value, m, key reflect.Value) bool {
	if v.Kind != wire.KindObject {
		return false
	}
	p := c.Object(v).Part
	if p != nil && p.Link == handles.AsBoxed {
		p = p.Parent
	}
	if p == nil || p.Mirror == nil {
		return false
	}
	return p.Mirror.Original == handles.Original{Container: m.UnsafePointer(), Key: key.Interface()}
}

// removeEntry deletes an entry, and gives its value.
func removeEntry(c pycall.Conv, p *handles.Part, key, x reflect.Value, out *wire.Value) {
	if !reflection.IsSet(p.Variable.Type()) {
		giveEntry(c, p, key, reflection.VariableOf(x), false, out)
	}
	handles.EvictEntry(p.Variable, key)
	p.Variable.SetMapIndex(key, reflect.Value{})
}

func liveRemove(c pycall.Conv) {
	p := viewOf(c)
	if key, x := findEntry(c, p); x.IsValid() {
		removeEntry(c, p, key, x, &c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 1)[0])
	}
}

// liveRemoveAny deletes some entry, and gives its key and its value.
func liveRemoveAny(c pycall.Conv) {
	p := viewOf(c)
	entry := p.Variable.MapRange()
	if !entry.Next() {
		c.Fail(core.Errorf("KeyError", "it is empty"))
	}
	key := reflection.VariableOf(entry.Key())
	if !key.Equal(key) {
		c.Fail(core.Errorf(core.ValueError, "it has a NaN as a key, which only clear() can remove"))
	}
	pair := c.Frame.SetSequence(&c.Frame.Result, wire.KindTuple, 2)
	giveKeyFrom(c, p, key, &pair[0])
	removeEntry(c, p, key, entry.Value(), &pair[1])
}

func liveClear(c pycall.Conv) {
	m := viewOf(c).Variable
	for key := range m.Seq() {
		handles.EvictEntry(m, key)
	}
	m.Clear()
}
