package columnar

import (
	"math"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A Layout chooses among the Arrow types that can hold the same values.
type Layout struct {
	IsLarge bool   // offsets have 64 bits, and not 32
	Zone    string // of timestamps, or "" for none

	// IsLenient makes a null of each value that Arrow cannot hold, which is otherwise an error.
	IsLenient bool
}

// A Builder appends Go's values to one Arrow array. It must be released.
type Builder struct {
	Name      string // of the field that it builds
	Length    int
	NullCount int
	Children  []*Builder // one for a list's items, or one for each field

	t         *Type // never a pointer
	isPointer bool  // Go's values are pointers to t
	layout    Layout
	validity  buffer // empty until there is a null
	offsets   buffer
	values    buffer
}

// NewBuilder returns a builder of an empty array.
func NewBuilder(t *Type, layout Layout) *Builder {
	b := &Builder{t: t.Pointee(), isPointer: t.Kind == Pointer, layout: layout}
	if b.hasOffsets() {
		b.addOffset(0)
	}
	if b.t.Kind == List {
		b.addChild("item", b.t.Elem)
	}
	for _, field := range b.t.Fields {
		b.addChild(field.Name, field.Type)
	}
	return b
}

func (b *Builder) addChild(name string, t *Type) {
	child := NewBuilder(t, b.layout)
	child.Name = name
	b.Children = append(b.Children, child)
}

func (b *Builder) hasOffsets() bool {
	return b.t.Kind == String || b.t.Kind == Bytes || b.t.Kind == List
}

// Append adds n values. If it fails, done counts the values before the cause, and the array is of no further use.
func (b *Builder) Append(from Slots, n int) (done int, err error) {
	if !b.isPointer {
		return b.appendValues(from, n)
	}
	for i := range n {
		pointee := *(*unsafe.Pointer)(from.At(i))
		if pointee == nil {
			b.AppendNull()
		} else if _, err := b.appendValues(Slots{First: pointee}, 1); err != nil {
			return i, err
		}
	}
	return n, nil
}

func (b *Builder) appendValues(from Slots, n int) (done int, err error) {
	switch b.t.Kind {
	case Number, Duration:
		size := b.t.Go.Size()
		copyNumbers(Slots{unsafe.Pointer(unsafe.SliceData(b.values.extend(n * int(size)))), size}, from, n, size)
	case Bool:
		b.appendBools(from, n)
	case Struct:
		for k, field := range b.t.Fields {
			if done, err := b.Children[k].Append(from.Inside(field.Offset), n); err != nil {
				return done, InField(field.Name, err)
			}
		}
	case String:
		if !b.appendStrings(from, n) {
			return b.appendEach(from, n)
		}
	default:
		return b.appendEach(from, n)
	}
	b.addValid(n)
	return n, nil
}

func (b *Builder) appendBools(from Slots, n int) {
	b.values.addBits(b.Length, n, false)
	for i := range n {
		at := b.Length + i
		b.values.data[at>>3] |= *(*byte)(from.At(i)) << (at & 7)
	}
}

// appendStrings adds them all at once, and reports whether it could. If not, it adds none.
func (b *Builder) appendStrings(from Slots, n int) bool {
	start, size := len(b.values.data), 0
	for i := range n {
		size += len(*(*string)(from.At(i)))
	}
	if !b.fitsOffset(start + size) {
		return false
	}
	offsetsBefore := len(b.offsets.data)
	b.values.extend(size)
	var areValid bool
	if b.layout.IsLarge {
		areValid = joinStrings(from, b.values.data, start, extendAs[int64](&b.offsets, n))
	} else {
		areValid = joinStrings(from, b.values.data, start, extendAs[int32](&b.offsets, n))
	}
	if !areValid {
		b.values.data = b.values.data[:start]
		b.offsets.data = b.offsets.data[:offsetsBefore]
	}
	return areValid
}

// joinStrings copies strings into data from start on, and notes where each ends. It reports whether all are UTF-8.
// That is so if the whole is, and none starts in the middle of a character.
func joinStrings[Offset int32 | int64](from Slots, data []byte, start int, ends []Offset) bool {
	at := start
	for i := range ends {
		s := *(*string)(from.At(i))
		if s != "" && !utf8.RuneStart(s[0]) {
			return false
		}
		at += copy(data[at:], s)
		ends[i] = Offset(at)
	}
	return utf8.Valid(data[start:])
}

// appendEach adds values that may each be refused.
func (b *Builder) appendEach(from Slots, n int) (done int, err error) {
	for i := range n {
		switch p := from.At(i); b.t.Kind {
		case String:
			err = b.appendString(*(*string)(p))
		case Time:
			err = b.appendTime(*(*time.Time)(p))
		default:
			err = b.appendItems(b.t.items(p))
		}
		if err != nil {
			return i, err
		}
	}
	return n, nil
}

func (b *Builder) appendString(s string) error {
	if !utf8.ValidString(s) {
		return b.refuse(core.Errorf(core.ValueError, "the result %.40q is not UTF-8, as a column's strings must be", s))
	}
	copy(b.values.extend(len(s)), s)
	return b.endRow(len(b.values.data))
}

// appendItems adds a list, or bytes.
func (b *Builder) appendItems(items Slots, n int) error {
	if b.t.Kind == Bytes {
		copy(b.values.extend(n), unsafe.Slice((*byte)(items.First), n))
		return b.endRow(len(b.values.data))
	}
	if _, err := b.Children[0].Append(items, n); err != nil {
		return err
	}
	return b.endRow(b.Children[0].Length)
}

// endRow adds a row whose items end at some offset.
func (b *Builder) endRow(end int) error {
	if !b.fitsOffset(end) {
		return core.Errorf(core.RangeError,
			"the results have outgrown Arrow's 32-bit offsets; cast the first column to large_string or large_binary")
	}
	b.addOffset(end)
	b.addValid(1)
	return nil
}

// notATime is what NumPy has for a missing time or duration.
const notATime = math.MinInt64

var earliest, latest = time.Unix(0, notATime+1), time.Unix(0, math.MaxInt64)

func (b *Builder) appendTime(moment time.Time) error {
	switch {
	case moment.IsZero(): // which is how Go says that there is no time
		b.AppendNull()
	case moment.Before(earliest) || moment.After(latest):
		return b.refuse(core.Errorf(core.RangeError,
			"%v is out of range for a column of nanoseconds, which has the years 1678 to 2261", moment))
	default:
		extendAs[int64](&b.values, 1)[0] = moment.UnixNano()
		b.addValid(1)
	}
	return nil
}

// refuse returns the error for a value that Arrow cannot hold, unless a null may take its place.
func (b *Builder) refuse(err error) error {
	if !b.layout.IsLenient {
		return err
	}
	b.AppendNull()
	return nil
}

// AppendNull adds a null. Its value is NaN or NaT where there is one, so that NumPy can use the values in place.
func (b *Builder) AppendNull() {
	switch b.t.Kind {
	case Number:
		b.appendBlankNumber()
	case Bool:
		b.values.addBits(b.Length, 1, false)
	case Time, Duration:
		extendAs[int64](&b.values, 1)[0] = notATime
	case String, Bytes:
		b.addOffset(len(b.values.data))
	case List:
		b.addOffset(b.Children[0].Length)
	case Struct:
		for _, child := range b.Children {
			child.AppendNull()
		}
	}
	if b.NullCount == 0 {
		b.validity.addBits(0, b.Length, true)
	}
	b.validity.addBits(b.Length, 1, false)
	b.NullCount++
	b.Length++
}

func (b *Builder) appendBlankNumber() {
	switch b.t.DType {
	case dlpack.DTypeOf[float64]():
		extendAs[float64](&b.values, 1)[0] = math.NaN()
	case dlpack.DTypeOf[float32]():
		extendAs[float32](&b.values, 1)[0] = float32(math.NaN())
	case dlpack.DTypeOf[dlpack.Float16]():
		extendAs[dlpack.Float16](&b.values, 1)[0] = dlpack.NewFloat16(float32(math.NaN()))
	default:
		clear(b.values.extend(int(b.t.Go.Size())))
	}
}

// addValid counts n more rows that are not null.
func (b *Builder) addValid(n int) {
	if b.NullCount > 0 {
		b.validity.addBits(b.Length, n, true)
	}
	b.Length += n
}

func (b *Builder) fitsOffset(offset int) bool { return b.layout.IsLarge || offset <= math.MaxInt32 }

func (b *Builder) addOffset(offset int) {
	if b.layout.IsLarge {
		extendAs[int64](&b.offsets, 1)[0] = int64(offset)
	} else {
		extendAs[int32](&b.offsets, 1)[0] = int32(offset)
	}
}
