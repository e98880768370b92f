package columnar

import (
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A Kind is a group of Go types that have one layout in a column.
type Kind int

// The kinds.
const (
	Number Kind = iota
	Bool
	String
	Bytes // a slice or an array of them
	Time
	Duration
	Pointer
	List // a slice or an array of anything else
	Struct
)

// A Type is a Go type that a column can hold.
type Type struct {
	Kind   Kind
	Go     reflect.Type
	DType  dlpack.DType // of a number or a bool
	Elem   *Type        // of a pointer, a list or bytes
	Fields []Field

	// IsMutable reports that a value refers to memory which Go may change, through a pointer or a slice.
	IsMutable bool
}

// A Field is one of a struct.
type Field struct {
	*Type
	Name   string // in Python
	Offset uintptr
}

// FieldNames has the Python names of the fields of a struct: by the path.Name of its type if a directive has chosen
// any, and otherwise by their Go names with spaces between. It is filled in during package initialisation.
var FieldNames map[string][]string

var types sync.Map

// TypeOf describes a Go type that the build has found fit for a column.
func TypeOf(goType reflect.Type) *Type {
	known, ok := types.Load(goType)
	if !ok {
		known, _ = types.LoadOrStore(goType, describe(goType))
	}
	return known.(*Type)
}

func describe(goType reflect.Type) *Type {
	t := &Type{Go: goType}
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[time.Time]():
		t.Kind = Time
	case goType == reflect.TypeFor[time.Duration]():
		t.Kind = Duration
	case kind == reflect.String:
		t.Kind = String
	case kind == reflect.Struct:
		t.Kind = Struct
		t.describeFields()
	case kind == reflect.Pointer:
		t.Kind = Pointer
		t.Elem = TypeOf(goType.Elem())
		t.IsMutable = true
	case kind == reflect.Slice || kind == reflect.Array:
		t.Kind = List
		if goType.Elem() == reflect.TypeFor[byte]() {
			t.Kind = Bytes
		}
		t.Elem = TypeOf(goType.Elem())
		t.IsMutable = kind == reflect.Slice || t.Elem.IsMutable
	default:
		if kind == reflect.Bool {
			t.Kind = Bool
		}
		t.DType, _ = reflection.DTypeOf(goType)
	}
	return t
}

func (t *Type) describeFields() {
	var goNames []string
	for field := range t.Go.Fields() {
		goNames = append(goNames, field.Name)
	}
	typeName, _, _ := strings.Cut(t.Go.Name(), "[")
	names, areChosen := FieldNames[t.Go.PkgPath()+"."+typeName]
	if !areChosen {
		names = FieldNames[strings.Join(goNames, " ")]
	}
	for i, name := range names {
		field := Field{TypeOf(t.Go.Field(i).Type), name, t.Go.Field(i).Offset}
		t.Fields = append(t.Fields, field)
		t.IsMutable = t.IsMutable || field.IsMutable
	}
}

// Pointee returns what a pointer points to, and any other type as it is.
func (t *Type) Pointee() *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

// IsNilable reports whether it is a pointer or a slice.
func (t *Type) IsNilable() bool { return t.Kind == Pointer || t.Go.Kind() == reflect.Slice }

// String returns the word for its values that Python's libraries use.
func (t *Type) String() string {
	switch t.Kind {
	case Number, Bool:
		return t.DType.String()
	case Pointer:
		return t.Elem.String()
	case List:
		return "list of " + t.Elem.String()
	}
	return kindNames[t.Kind]
}

var kindNames = [...]string{String: "str", Bytes: "bytes", Time: "datetime", Duration: "timedelta", Struct: "struct"}

// Slots are variables of one type that lie at equal distances.
type Slots struct {
	First unsafe.Pointer
	Step  uintptr
}

// At returns the address of variable i.
func (s Slots) At(i int) unsafe.Pointer { return unsafe.Add(s.First, uintptr(i)*s.Step) }

// From returns the variables from i on.
func (s Slots) From(i int) Slots { return Slots{s.At(i), s.Step} }

// Inside returns the field at some offset in each variable.
func (s Slots) Inside(offset uintptr) Slots { return Slots{unsafe.Add(s.First, offset), s.Step} }

// New returns n new variables.
func (t *Type) New(n int) Slots {
	return Slots{reflect.MakeSlice(reflect.SliceOf(t.Go), n, n).UnsafePointer(), t.Go.Size()}
}

// NewPointee makes the pointer at p point to a new variable, and returns that.
func (t *Type) NewPointee(p unsafe.Pointer) Slots {
	pointee := reflect.New(t.Elem.Go).UnsafePointer()
	*(*unsafe.Pointer)(p) = pointee
	return Slots{First: pointee}
}

// NewItems gives the slice at p room for n items, and returns them. An array must have that length.
func (t *Type) NewItems(p unsafe.Pointer, n int) (Slots, error) {
	if t.Go.Kind() == reflect.Slice {
		reflect.NewAt(t.Go, p).Elem().Set(reflect.MakeSlice(t.Go, n, n))
	}
	items, length := t.items(p)
	if length != n {
		return Slots{}, wrongLength(length, n)
	}
	return items, nil
}

// items returns those of the slice or the array at p.
func (t *Type) items(p unsafe.Pointer) (_ Slots, n int) {
	if t.Go.Kind() == reflect.Array {
		return Slots{p, t.Elem.Go.Size()}, t.Go.Len()
	}
	header := *(*[]byte)(p) // all slices have one layout
	return Slots{unsafe.Pointer(unsafe.SliceData(header)), t.Elem.Go.Size()}, len(header)
}

// SetNil makes the pointer or the slice at p nil.
func (t *Type) SetNil(p unsafe.Pointer) {
	if t.Kind == Pointer {
		*(*unsafe.Pointer)(p) = nil
	} else {
		*(*[]byte)(p) = nil
	}
}
