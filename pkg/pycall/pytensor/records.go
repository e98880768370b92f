package pytensor

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// StructSlice converts a slice of arrays of numbers, or of structs of them whose fields have the given names. It
// gives a list, unless it is a grid or a directive asks for an array.
func StructSlice[S ~[]E, E any](elem *pycall.Codec[E], isGrid bool, names ...string) *pycall.Codec[S] {
	list, l := pyvalue.List[S](elem), strided.LayoutOf(reflect.TypeFor[E](), names)
	isArray := func(c pycall.Conv) bool { return isGrid || c.Directed().Array }
	return &pycall.Codec[S]{
		Contents: &pycall.Contents{Elem: elem, Records: &l},
		IsArray:  isArray,
		Rank:     1 + len(l.Row.Shape),
		FromPython: func(c pycall.Conv, v *wire.Value) S {
			if v.Kind == wire.KindStructs {
				return slices.Clip(slices.Clone(unsafe.Slice(core.At[E](uintptr(v.Word)), v.Count)))
			}
			if v.Kind == wire.KindTensor {
				first, n := takeRecordRows(c, v, l)
				return unsafe.Slice((*E)(first), n)
			}
			if v.Kind == wire.KindPython && names != nil {
				if structured := c.CallHook(wire.HookRecords, v, "", facts.Own); structured.Kind != wire.KindNone {
					return takeStructured[E](c, structured, l)
				}
			}
			if v.Kind != wire.KindNone && v.Kind != wire.KindPython && !v.IsSequence() {
				c.FailType("a list, or a tensor of shape "+l.Shape(), v)
			}
			return list.FromPython(c, v)
		},
		ToPython: func(c pycall.Conv, s S, out *wire.Value) {
			if !isArray(c) {
				list.ToPython(c, s, out)
				return
			}
			// The analysis takes such a slice for a list, and so does not tell whether a sequence or a caller refills
			// it.
			if c.Policy.Reuse != nil && !c.Policy.MustCopy {
				copying := *c.Policy
				copying.MustCopy = true
				c = c.WithPolicy(&copying)
			}
			arrays.GiveRecords(c, unsafe.Pointer(unsafe.SliceData(s)), len(s), l, out)
		},
	}
}

func takeRecordRows(c pycall.Conv, v *wire.Value, l strided.Layout) (first unsafe.Pointer, n int) {
	if l.Row.DType == (dlpack.DType{}) {
		c.Fail(core.Errorf(core.TypeError, "want a list, or a structured array with the fields %s, got %v",
			l.Describe(), v))
	}
	shape := arrays.HostArray(c, v, l.Row.ElementType).Ref.Shape()
	if !slices.Equal(shape, []int{0}) && (len(shape) == 0 || !slices.Equal(shape[1:], l.Row.Shape)) {
		c.Fail(fmt.Errorf("%w: want shape %s, got %s", dlpack.ErrShape, l.Shape(), message.Tuple(shape)))
	}
	first, _ = arrays.TakeSlice(c, v, l.Row.ElementType)
	return first, shape[0]
}

// offsetsIn returns where an array has each field of a layout, given its own fields.
func offsetsIn(c pycall.Conv, theirs []wire.Value, l strided.Layout) (offsets []int) {
	remedy := "convert it with astype"
	if c.Param.Written {
		remedy = "the function may write it in place, so create it with that dtype"
	}
	names := make([]string, len(theirs))
	for i := range theirs {
		names[i] = string(theirs[i].Field("name").Bytes())
	}
	for _, f := range l.Fields {
		index, err := columnar.IndexOfName(names, f.Name)
		c.Must(err)
		if index < 0 {
			c.Fail(core.Errorf(core.TypeError, "it has no field '%s'; want %s", f.Name, l.Describe()))
		}
		found := &theirs[index]
		if got := string(found.Field("type").Bytes()); got != f.TypeName() {
			c.Fail(core.Errorf(core.TypeError, "want %s for its field '%s', got %s; %s",
				f.TypeName(), f.Name, got, remedy))
		}
		offsets = append(offsets, int(found.Field("offset").Word))
	}
	return offsets
}

// takeStructured returns the records of a structured array, which _records.as_records has described.
func takeStructured[E any](c pycall.Conv, structured *wire.Value, l strided.Layout) []E {
	e := strided.ElementType{DType: dlpack.DTypeOf[byte](), Align: l.Align}
	a := arrays.HostArray(c, structured.Field("rows"), e)
	fields := structured.Field("fields").Items()
	offsets := offsetsIn(c, fields, l)
	b, why := a.Elements(), arrays.WhyCopy(c, a, e)
	n, size := b.Dims[0], b.Dims[1]
	if n == 0 {
		return []E{}
	}
	agrees := size == l.Size && len(fields) == len(offsets) && a.Extent.Contiguous
	for i, f := range l.Fields {
		column := strided.Elements{
			First: unsafe.Add(b.First, offsets[i]),
			Dims:  []int{n, f.NBytes(), b.Dims[2], 1},
			DType: f.DType,
		}
		agrees = agrees && offsets[i] == f.Offset && !(f.DType.Code == dlpack.Bool && column.HasOddBools())
	}
	if why == "" && agrees {
		return unsafe.Slice((*E)(arrays.Lend(c, a)), n)
	}
	if why == "" {
		why = "its layout is not Go's, which has no gaps between records, and the fields " +
			l.Describe() + " with align=True"
	}

	before := arrays.PackElements(c, b, why)
	records := make([]E, n)
	eachField := func(theirs []byte, visit func(f strided.Field, ours, theirs []byte)) {
		for ours := reflection.BytesOf(records); len(ours) > 0; ours, theirs = ours[l.Size:], theirs[size:] {
			for i, f := range l.Fields {
				visit(f, ours[f.Offset:][:f.NBytes()], theirs[offsets[i]:])
			}
		}
	}
	eachField(before.PackedBytes(), func(f strided.Field, ours, theirs []byte) {
		copy(ours, theirs)
		for i := 0; f.DType.Code == dlpack.Bool && i < len(ours); i++ {
			ours[i] = min(ours[i], 1)
		}
	})
	if c.Param.Written {
		arrays.NoteCopied(c, a, b, before)
		unchanged := slices.Clone(reflection.BytesOf(records))
		c.DeferWriteBack(func() {
			if now := slices.Clone(before.PackedBytes()); !slices.Equal(unchanged, reflection.BytesOf(records)) {
				eachField(now, func(_ strided.Field, ours, theirs []byte) { copy(theirs, ours) })
				arrays.StoreBack(c, a, b, now, before.PackedBytes())
			}
		})
	}
	return records
}
