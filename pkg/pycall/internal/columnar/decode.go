package columnar

import (
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Decoding is what the decoders of one column's chunks share.
type Decoding struct {
	Location func(zone string) *time.Location // returns nil for a zone that it does not know
	Copied   int                              // the bytes that they have put on Go's heap, beside the variables

	spare []byte // room for short strings
}

// A Decoder copies the rows of one Arrow array into Go's variables.
type Decoder struct {
	t      *Type
	isNull func(row int) bool // nil if none is
	values decodeFunc
}

// A decodeFunc converts n rows, of which none is null. If it fails, done counts the rows before the cause.
type decodeFunc func(from, n int, to Slots) (done int, err error)

// NewDecoder returns a decoder of an array into variables of type t. If the types do not fit, its error is or wraps a
// [Mismatch].
func (d *Decoding) NewDecoder(t *Type, a *wire.ArrowData) (*Decoder, error) {
	values, err := d.valuesOf(t, a)
	return &Decoder{t, nullsOf(a), values}, err
}

// Decode converts n rows. If it fails, done counts the rows before the cause.
//
// A null is nil to a pointer. For another type it sets the row's place in isSkipped. If there is no isSkipped, it is
// nil to a slice too, and otherwise an error.
func (d *Decoder) Decode(from, n int, to Slots, isSkipped []bool) (done int, err error) {
	for done < n {
		run := d.countValid(from+done, n-done)
		if run == 0 {
			if err := d.t.TakeNull(to.At(done), isSkipped, done); err != nil {
				return done, err
			}
			done++
			continue
		}
		converted, err := d.values(from+done, run, to.From(done))
		done += converted
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// countValid returns how many of n rows come before the first null.
func (d *Decoder) countValid(from, n int) int {
	for i := 0; d.isNull != nil && i < n; i++ {
		if d.isNull(from + i) {
			return i
		}
	}
	return n
}

// TakeNull does what [Decoder.Decode] does with a null, for the variable at p and the given place in isSkipped.
func (t *Type) TakeNull(p unsafe.Pointer, isSkipped []bool, place int) error {
	switch {
	case isSkipped != nil && t.Kind != Pointer:
		isSkipped[place] = true
	case t.IsNilable():
		t.SetNil(p)
	default:
		return NullError(t)
	}
	return nil
}

// nullsOf returns what tells an array's nulls, or nil if it has none.
func nullsOf(a *wire.ArrowData) func(row int) bool {
	if a.Format == nullFormat {
		return func(int) bool { return true }
	}
	var isNull func(row int) bool
	if a.NullCount != 0 && a.Buffer(0) != nil {
		isNull = func(row int) bool { return !bitAt(a.Buffer(0), a.Offset+row) }
	}
	if a.Dictionary == nil {
		return isNull
	}
	isNullEntry := nullsOf(a.Dictionary)
	if isNullEntry == nil {
		return isNull
	}
	index := indexesOf(a)
	return func(row int) bool { return isNull != nil && isNull(row) || isNullEntry(index(row)) }
}

func bitAt(bits unsafe.Pointer, i int) bool { return *(*byte)(unsafe.Add(bits, i>>3))>>(i&7)&1 != 0 }

// numberAt returns item i of a buffer of numbers.
func numberAt[T any](buffer unsafe.Pointer, i int) T {
	return *(*T)(unsafe.Add(buffer, uintptr(i)*unsafe.Sizeof(*new(T))))
}

// indexesOf returns what gives the place of each row in an array's dictionary. A place is never negative, so a signed
// one reads as unsigned.
func indexesOf(a *wire.ArrowData) func(row int) int {
	indexes := a.Buffer(1)
	switch DTypeOf(a.Format).Bits {
	case 8:
		return func(row int) int { return int(numberAt[uint8](indexes, a.Offset+row)) }
	case 16:
		return func(row int) int { return int(numberAt[uint16](indexes, a.Offset+row)) }
	case 32:
		return func(row int) int { return int(numberAt[uint32](indexes, a.Offset+row)) }
	}
	return func(row int) int { return numberAt[int](indexes, a.Offset+row) }
}

// eachRow makes a decodeFunc of what converts one row.
func eachRow(decode func(row int, to unsafe.Pointer) error) decodeFunc {
	return func(from, n int, to Slots) (int, error) {
		for i := range n {
			if err := decode(from+i, to.At(i)); err != nil {
				return i, err
			}
		}
		return n, nil
	}
}

func (d *Decoding) valuesOf(t *Type, a *wire.ArrowData) (values decodeFunc, err error) {
	switch {
	case a.Format == nullFormat:
		return nil, nil // it has no values, so it fits any type
	case t.Kind == Pointer:
		return d.pointers(t, a)
	case a.Dictionary != nil:
		return d.entries(t, a)
	case t.Kind == Number || t.Kind == Bool:
		values = numbers(t, a)
	case t.Kind == String || t.Kind == Bytes:
		values = d.texts(t, a)
	case t.Kind == Time:
		values, err = d.times(a)
	case t.Kind == Duration:
		values = durations(a)
	case t.Kind == List:
		values, err = d.lists(t, a)
	case a.Format == structFormat:
		values, err = d.structs(t, a)
	}
	if values == nil && err == nil {
		err = &Mismatch{t.String(), nameOf(a.Format)}
	}
	return values, err
}

func (d *Decoding) pointers(t *Type, a *wire.ArrowData) (decodeFunc, error) {
	pointees, err := d.valuesOf(t.Elem, a)
	return eachRow(func(row int, to unsafe.Pointer) error {
		_, err := pointees(row, 1, t.NewPointee(to))
		return err
	}), err
}

// entries decodes an array that has a dictionary.
func (d *Decoding) entries(t *Type, a *wire.ArrowData) (decodeFunc, error) {
	entries, err := d.valuesOf(t, a.Dictionary)
	index := indexesOf(a)
	return eachRow(func(row int, to unsafe.Pointer) error {
		_, err := entries(index(row), 1, Slots{First: to})
		return err
	}), err
}

// The functions for one kind return nil if the array is not of that kind.

func numbers(t *Type, a *wire.ArrowData) decodeFunc {
	if a.Format != numberFormats[t.DType] {
		return nil
	}
	values, size := a.Buffer(1), t.Go.Size()
	if t.Kind == Bool {
		return eachRow(func(row int, to unsafe.Pointer) error {
			*(*bool)(to) = bitAt(values, a.Offset+row)
			return nil
		})
	}
	return func(from, n int, to Slots) (int, error) {
		copyNumbers(to, Slots{values, size}.From(a.Offset+from), n, size)
		return n, nil
	}
}

// copyNumbers copies n values of some size that hold no pointers.
func copyNumbers(to, from Slots, n int, size uintptr) {
	if to.Step == size && from.Step == size {
		size *= uintptr(n)
		n = min(n, 1)
	}
	for i := range n {
		copy(unsafe.Slice((*byte)(to.At(i)), size), unsafe.Slice((*byte)(from.At(i)), size))
	}
}

// spansOf returns what gives the range of each row's items, for an array of texts or of lists.
func spansOf(a *wire.ArrowData) func(row int) (start, end int) {
	offsets := a.Buffer(1)
	if _, digits, isFixed := strings.Cut(a.Format, ":"); isFixed {
		width, _ := strconv.Atoi(digits)
		return func(row int) (int, int) { return (a.Offset + row) * width, (a.Offset + row + 1) * width }
	}
	if HasLargeOffsets(a.Format) {
		return func(row int) (int, int) {
			return numberAt[int](offsets, a.Offset+row), numberAt[int](offsets, a.Offset+row+1)
		}
	}
	return func(row int) (int, int) {
		return int(numberAt[int32](offsets, a.Offset+row)), int(numberAt[int32](offsets, a.Offset+row+1))
	}
}

func (d *Decoding) lists(t *Type, a *wire.ArrowData) (decodeFunc, error) {
	if nameOf(a.Format) != "list" {
		return nil, nil
	}
	items, err := d.NewDecoder(t.Elem, a.Children[0])
	span := spansOf(a)
	return eachRow(func(row int, to unsafe.Pointer) error {
		start, end := span(row)
		slots, err := t.NewItems(to, end-start)
		if err == nil {
			_, err = items.Decode(start, end-start, slots, nil)
		}
		return err
	}), err
}

func (d *Decoding) structs(t *Type, a *wire.ArrowData) (decodeFunc, error) {
	names := make([]string, len(a.Children))
	for i, child := range a.Children {
		names[i] = child.Name
	}
	matches, err := t.MatchFields(names)
	if err != nil {
		return nil, err
	}
	fields := make([]*Decoder, len(matches))
	for i, match := range matches {
		fields[i], err = d.NewDecoder(match.Type, a.Children[match.Column])
		if err != nil {
			return nil, InField(match.Name, err)
		}
	}
	return func(from, n int, to Slots) (int, error) {
		for i, match := range matches {
			// A struct's offset applies to its children too.
			if done, err := fields[i].Decode(a.Offset+from, n, to.Inside(match.Offset), nil); err != nil {
				return done, InField(match.Name, err)
			}
		}
		return n, nil
	}, nil
}
