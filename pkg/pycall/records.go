package pycall

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A block is a number, or nested arrays of them.
type block struct {
	elementType
	shape []int
}

func blockOf(t reflect.Type) block {
	shape, number := unnest(t)
	dtype, _ := dtypeOf(number)
	return block{elementType{dtype, uintptr(number.Align())}, shape}
}

// unnest returns the lengths of nested arrays, and what they finally hold.
func unnest(t reflect.Type) (shape []int, element reflect.Type) {
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		shape = append(shape, t.Len())
	}
	return shape, t
}

func (b block) size() int { return elements{dims: slices.Concat(b.shape, b.shape)}.size() }

func (b block) bytes() int { return b.size() * int(b.dtype.Bits) / 8 }

// packed describes row-major memory, with its dims in the arena.
func (c Conv) packed(first unsafe.Pointer, dt dlpack.DType, shape ...int) elements {
	b, step := elements{first, allocate[int](c.frame, 2*len(shape)), dt}, 1
	for axis, n := range slices.Backward(shape) {
		b.dims[axis], b.dims[len(shape)+axis], step = n, step, step*n
	}
	if step == 0 {
		b.first = nil
	}
	return b
}

// A field is one of a struct of numbers.
type field struct {
	block
	name   string
	offset int
}

// fieldsOf returns those of a struct, with the fields of a struct inside it in its place.
func fieldsOf(t reflect.Type, offset int) (all []field) {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f, at := t.Field(i), offset+int(t.Field(i).Offset); f.Type.Kind() == reflect.Struct {
			all = append(all, fieldsOf(f.Type, at)...)
		} else {
			all = append(all, field{block: blockOf(f.Type), offset: at})
		}
	}
	return all
}

// A layout describes the element of a slice that holds only numbers.
type layout struct {
	row    block // what it is in a tensor; no dtype if its fields differ in that
	fields []field
	size   int
	align  uintptr
}

func layoutOf(t reflect.Type, names []string) layout {
	l := layout{row: blockOf(t), size: int(t.Size()), align: uintptr(t.Align())}
	for i, f := range fieldsOf(t, 0) {
		f.name = names[i]
		if l.fields = append(l.fields, f); i == 0 {
			l.row = block{f.elementType, []int{0}}
		} else if f.dtype != l.row.dtype {
			l.row.dtype = dlpack.DType{}
		}
		l.row.shape[0] += f.size()
	}
	return l
}

// Records converts a slice of arrays of numbers, or of structs of them whose fields have the given names. It
// gives a list, unless it is a grid or a directive asks for an array.
func Records[S ~[]E, E any](elem *Codec[E], isGrid bool, names ...string) *Codec[S] {
	list, l := List[S](elem), layoutOf(reflect.TypeFor[E](), names)
	isArray := func(c Conv) bool { return isGrid || c.directed().Array }
	return &Codec[S]{
		contents: &contents{elem: elem, records: &l},
		isArray:  isArray,
		rank:     1 + len(l.row.shape),
		take: func(c Conv, v *value) S {
			if v.kind == kindStructs {
				return slices.Clip(slices.Clone(unsafe.Slice(core.At[E](uintptr(v.word)), v.count)))
			}
			if v.kind == kindTensor {
				first, n := c.takeRows(v, l)
				return unsafe.Slice((*E)(first), n)
			}
			if v.kind == kindPython && names != nil {
				if structured := c.ask(hookRecords, v, "", facts.Own).items(); structured != nil {
					return takeStructured[E](c, structured, l)
				}
			}
			if v.kind != kindNone && v.kind != kindPython && !v.isSequence() {
				c.failType("a list, or a tensor of shape "+l.shape(), v)
			}
			return list.take(c, v)
		},
		give: func(c Conv, s S, out *value) {
			if !isArray(c) {
				list.give(c, s, out)
				return
			}
			// The analysis takes such a slice for a list, and so does not tell whether a sequence or a caller refills it.
			if c.policy.reuse != nil && !c.policy.copyOut {
				copying := *c.policy
				copying.copyOut = true
				c = c.withPolicy(&copying)
			}
			c.giveRecords(unsafe.Pointer(unsafe.SliceData(s)), len(s), l, out)
		},
	}
}

func (l layout) shape() string {
	return "(n, " + strings.TrimRight(message.Tuple(l.row.shape)[1:], ",)") + ")"
}

func (c Conv) takeRows(v *value, l layout) (first unsafe.Pointer, n int) {
	if l.row.dtype == (dlpack.DType{}) {
		c.fail(core.Errorf(core.TypeError, "want a list, or a structured array with the fields %s, got %v", l.describe(), v))
	}
	shape := c.hostArray(v, l.row.elementType).record.Shape()
	if !slices.Equal(shape, []int{0}) && (len(shape) == 0 || !slices.Equal(shape[1:], l.row.shape)) {
		c.fail(fmt.Errorf("%w: want shape %s, got %s", dlpack.ErrShape, l.shape(), message.Tuple(shape)))
	}
	first, _ = c.takeSlice(v, l.row.elementType)
	return first, shape[0]
}

func (l layout) describe() string {
	var all []string
	for _, f := range l.fields {
		all = append(all, f.name+": "+f.typeName())
	}
	return "{" + strings.Join(all, ", ") + "}"
}

func (b block) typeName() string {
	if len(b.shape) == 0 {
		return b.dtype.String()
	}
	return b.dtype.String() + message.Tuple(b.shape)
}

var separators = strings.NewReplacer("_", "", ".", "")

// offsetsIn returns where an array has each field, given the name, type and offset of each of its own.
func (c Conv) offsetsIn(theirs []value, l layout) (offsets []int) {
	loose := func(name string) string { return strings.ToLower(separators.Replace(name)) }
	remedy := "convert it with astype"
	if c.param.Written {
		remedy = "the function may write it in place, so create it with that dtype"
	}
	for _, f := range l.fields {
		var found []value
		for _, same := range []func(string) string{strings.Clone, loose} {
			for i := 0; i < len(theirs) && (found == nil || string(found[0].bytes()) != f.name); i++ {
				if its := theirs[i].items(); same(string(its[0].bytes())) == same(f.name) {
					if found != nil {
						c.fail(core.Errorf(core.TypeError, "its fields '%s' and '%s' could both be '%s'; rename one", found[0].bytes(), its[0].bytes(), f.name))
					}
					found = its
				}
			}
		}
		if found == nil {
			c.fail(core.Errorf(core.TypeError, "it has no field '%s'; want %s", f.name, l.describe()))
		} else if got := string(found[1].bytes()); got != f.typeName() {
			c.fail(core.Errorf(core.TypeError, "want %s for its field '%s', got %s; %s", f.typeName(), f.name, got, remedy))
		}
		offsets = append(offsets, int(found[2].word))
	}
	return offsets
}

// takeStructured reads what _records.as_records gives: the bytes of each record, the fields, and whether that is a copy.
func takeStructured[E any](c Conv, parts []value, l layout) []E {
	e := elementType{dlpack.DTypeOf[byte](), l.align}
	a, offsets := c.hostArray(&parts[0], e), c.offsetsIn(parts[1].items(), l)
	b, why := a.elements(), c.whyCopy(a, e)
	n, size := b.dims[0], b.dims[1]
	if n == 0 {
		return []E{}
	} else if parts[2].word != 0 {
		c.copied("its columns are separate")
	}
	agrees := size == l.size && len(parts[1].items()) == len(offsets) && a.extent.Contiguous
	for i, f := range l.fields {
		column := elements{unsafe.Add(b.first, offsets[i]), []int{n, f.bytes(), b.dims[2], 1}, f.dtype}
		agrees = agrees && offsets[i] == f.offset && !(f.dtype.Code == dlpack.Bool && column.hasOddBools())
	}
	if why == "" && agrees {
		return unsafe.Slice((*E)(c.lend(a)), n)
	} else if why == "" {
		why = "its layout is not Go's, which has no gaps between records, and the fields " + l.describe() + " with align=True"
	}

	before, records := c.packElements(b, why), make([]E, n)
	eachField := func(theirs []byte, visit func(f field, ours, theirs []byte)) {
		for ours := bytesOf(records); len(ours) > 0; ours, theirs = ours[l.size:], theirs[size:] {
			for i, f := range l.fields {
				visit(f, ours[f.offset:][:f.bytes()], theirs[offsets[i]:])
			}
		}
	}
	eachField(before.packedBytes(), func(f field, ours, theirs []byte) {
		copy(ours, theirs)
		for i := 0; f.dtype.Code == dlpack.Bool && i < len(ours); i++ {
			ours[i] = min(ours[i], 1)
		}
	})
	if c.param.Written {
		c.noteCopied(a, b, before)
		unchanged := slices.Clone(bytesOf(records))
		c.afterwards(func() {
			if now := slices.Clone(before.packedBytes()); !slices.Equal(unchanged, bytesOf(records)) {
				eachField(now, func(_ field, ours, theirs []byte) { copy(theirs, ours) })
				c.storeBack(a, b, now, before.packedBytes())
			}
		})
	}
	return records
}

// giveRecords gives a tensor, or for mixed fields what _records.RecordArray is made of.
func (c Conv) giveRecords(first unsafe.Pointer, n int, l layout, out *value) {
	if l.row.dtype != (dlpack.DType{}) {
		c.giveElements(c.packed(first, l.row.dtype, slices.Concat([]int{n}, l.row.shape)...), 0, out)
		return
	}
	parts := c.frame.sequence(out, kindTuple, 1+len(l.fields))
	out.class = facts.RecordsClass
	c.giveElements(c.packed(first, dlpack.DTypeOf[byte](), n, l.size), 0, &parts[0])
	if form := parts[0].form(); form == facts.ListForm || form == facts.TensorForm {
		parts[0].setForm(facts.TensorForm)
	} else {
		parts[0].setForm(facts.NumPyForm) // no other framework has structured arrays
	}
	for i, f := range l.fields {
		its := c.frame.sequence(&parts[1+i], kindTuple, 3+len(f.shape))
		c.frame.text(&its[0], f.name)
		c.frame.text(&its[1], f.dtype.String())
		for k, number := range slices.Concat([]int{f.offset}, f.shape) {
			its[2+k] = intValue(number)
		}
	}
}

// maxParts bounds a list that is made from one tensor, which may be empty or broadcast however long it is.
const maxParts = 1 << 24

// split returns a tensor as a tuple of the parts along its first axis.
func (c Conv) split(v *value, rank int) *value {
	a := c.tensor(v, "")
	b := a.elements()
	if len(b.shape()) != rank || b.dims[0] > maxParts {
		c.fail(fmt.Errorf("%w: want %d dimensions, the first at most %d, got shape %s", dlpack.ErrShape, rank, maxParts, message.Tuple(b.shape())))
	}
	dims, parts := allocate[int](c.frame, 2*rank-2), new(value)
	copy(dims, slices.Concat(b.shape()[1:], b.strides()[1:]))
	records, overlaps := allocate[core.Record](c.frame, b.dims[0]), c.param.Written && b.overlapsItself()
	for i := range c.frame.sequence(parts, kindTuple, len(records)) {
		r := &records[i]
		r.Tensor, r.Flags, r.Legacy = a.record.Tensor, a.record.Flags, a.record.Legacy
		r.Owner.Kind, r.Owner.Ref = core.OwnerAlias, uintptr(unsafe.Pointer(wholeOf(a.record)))
		if r.SetDims(dims); b.first != nil {
			r.Tensor.Data, r.Tensor.ByteOffset = uintptr(unsafe.Add(b.first, i*b.strides()[0]*b.itemSize())), 0
		}
		if overlaps {
			r.Flags |= dlpack.ReadOnly
		}
		parts.items()[i] = value{kind: kindTensor, word: uint64(uintptr(unsafe.Pointer(r))), source: v.source}
	}
	parts.source = v.source
	return parts
}

// wholeOf returns the argument that a record is, or is a part of.
func wholeOf(r *core.Record) *core.Record {
	if r.Owner.Kind == core.OwnerAlias {
		return core.At[core.Record](r.Owner.Ref)
	}
	return r
}
