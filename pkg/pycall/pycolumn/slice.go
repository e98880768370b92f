package pycolumn

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Slice returns k for a slice whose items a column can hold. It then takes a column too, or a table if the items are
// structs. Those it also gives as a table, if a directive asks.
//
//go:noinline
func Slice[S ~[]E, E any](k *pycall.Codec[S]) *pycall.Codec[S] {
	goType := reflect.TypeFor[E]()
	wrapped := *k
	wrapped.FromPython = func(c pycall.Conv, v *wire.Value) S {
		if v.Kind != wire.KindPython && v.Kind != wire.KindDict {
			return k.FromPython(c, v)
		}
		s := S{}
		grow := func(n int) columnar.Slots {
			s = slices.Grow(s, n)[:len(s)+n]
			return slotsOf(s[len(s)-n:])
		}
		t := columnar.TypeOf(goType)
		if !takeRows(c, v, t, k.Contents.Records != nil, grow) {
			return k.FromPython(c, v)
		}
		refuseWrites(c, t, slotsOf(s), len(s))
		return slices.Clip(s)
	}
	wrapped.ToPython = func(c pycall.Conv, s S, out *wire.Value) {
		if c.Directed().Frame && columnar.TypeOf(goType).Pointee().Kind == columnar.Struct {
			giveFrame(c, columnar.TypeOf(goType), slotsOf(s), len(s), out)
		} else {
			k.ToPython(c, s, out)
		}
	}
	return &wrapped
}

func slotsOf[E any](s []E) columnar.Slots {
	return columnar.Slots{First: unsafe.Pointer(unsafe.SliceData(s)), Step: unsafe.Sizeof(*new(E))}
}

// takeRows reads an argument into the variables that grow adds, and reports whether it is a column or a table.
// hasRecords says that the structs hold only numbers. A structured array is then no table: Go uses it in place.
func takeRows(c pycall.Conv, v *wire.Value, t *columnar.Type, hasRecords bool, grow func(int) columnar.Slots) bool {
	wantsTable := t.Pointee().Kind == columnar.Struct
	var wanted wire.Value
	fields := c.Frame.SetFields(&wanted, 2)
	*fields.Add("wants_table") = wire.BoolValue(wantsTable)
	*fields.Add("has_records") = wire.BoolValue(hasRecords)
	opened := c.CallHookWith(wire.HookOpenRows, v, wanted, facts.Plain)
	if opened.Kind == wire.KindNone {
		return false
	}
	if wantsTable {
		c.Copied("its columns are separate")
	}
	if source := opened.Field("source"); source.Kind != wire.KindNone {
		r := newReader(c, t, source, false)
		defer r.Close()
		for n := r.available(); n > 0; n = r.available() {
			r.read(n, grow(n), nil)
		}
		return true
	}

	n := int(opened.Field("length").Word)
	rows := grow(n)
	if t.Kind != columnar.Pointer {
		takeColumns(c, opened, t, rows, n)
		return true
	}
	structs := t.Elem.New(n)
	takeColumns(c, opened, t.Elem, structs, n)
	for i := range n {
		*(*unsafe.Pointer)(rows.At(i)) = structs.At(i)
	}
	return true
}

// takeColumns fills in n structs from a table that has a source for each column.
func takeColumns(c pycall.Conv, table *wire.Value, t *columnar.Type, structs columnar.Slots, n int) {
	var names []string
	for _, name := range table.Field("names").Items() {
		names = append(names, string(name.Bytes()))
	}
	matches, err := t.MatchFields(names)
	c.Must(err)
	for _, match := range matches {
		takeField(c, &table.Field("sources").Items()[match.Column], match.Field, structs, n)
	}
}

func takeField(c pycall.Conv, source *wire.Value, field columnar.Field, structs columnar.Slots, n int) {
	r := newReader(c, field.Type, source, false)
	r.field = field.Name
	defer r.Close()
	for r.available() > 0 && r.row < n {
		r.read(min(r.available(), n-r.row), structs.Inside(field.Offset).From(r.row), nil)
	}
	if r.available() > 0 || r.row < n {
		r.must(errUneven)
	}
}

var errUneven = core.Errorf(core.ValueError, "the column's length is not the table's")

// mayWrite reports whether the function may change the values that it gets from a column. The analysis follows writes
// to the items of an argument, but not those through a pointer or to a slice inside one.
func mayWrite(c pycall.Conv, t *columnar.Type) bool {
	return c.Param.Written || t.IsMutable && t.Kind != columnar.Bytes
}

// refuseWrites ends the call with an error if the function changes n values, since nothing could take the changes.
func refuseWrites(c pycall.Conv, t *columnar.Type, values columnar.Slots, n int) {
	if !mayWrite(c, t) {
		return
	}
	before := t.Digest(values, n)
	c.DeferWriteBack(func() {
		if t.Digest(values, n) != before {
			c.Fail(errWritten)
		}
	})
}

// giveFrame gives a copy of n structs as a runtime.Frame.
func giveFrame(c pycall.Conv, t *columnar.Type, structs columnar.Slots, n int, out *wire.Value) {
	b := columnar.NewBuilder(t, columnar.Layout{IsLarge: true, Zone: "UTC"})
	defer b.Release()
	if done, err := b.Append(structs, n); err != nil {
		c.Fail(fmt.Errorf("at row %d: %w", done, err))
	}
	giveArray(c, b, out)
	out.Class = facts.FrameClass
}
