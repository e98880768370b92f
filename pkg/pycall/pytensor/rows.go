package pytensor

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Rows converts a slice of slices of numbers or bools.
func Rows[M ~[]S, S ~[]T, T dlpack.Element](row *pycall.Codec[S]) *pycall.Codec[M] {
	e := strided.ElementTypeOf[T]()
	list := pyvalue.List[M](row)
	isArray := func(c pycall.Conv) bool { return c.Directed().Array || c.Directed().Shaped }
	return &pycall.Codec[M]{
		Contents: list.Contents, IsArray: isArray, Rank: 2,
		FromPython: func(c pycall.Conv, v *wire.Value) M {
			if v.Kind != wire.KindTensor {
				if v.Kind != wire.KindNone && !v.IsSequence() {
					arrays.CheckTensor(c, v, fmt.Sprintf("a 2-D tensor of %v, nested lists or None", e.DType))
				}
				return list.FromPython(c, v)
			}
			return takeRows[M](c, v, e)
		},
		ToPython: func(c pycall.Conv, rows M, out *wire.Value) {
			if isArray(c) {
				giveStacked(c, rows, out)
			} else {
				list.ToPython(c, rows, out)
			}
		},
	}
}

// takeRows cuts a 2-D tensor into rows, which lie over its own memory if they can.
func takeRows[M ~[]S, S ~[]T, T dlpack.Element](c pycall.Conv, v *wire.Value, e strided.ElementType) M {
	a := arrays.HostArray(c, v, e)
	b := a.Elements()
	if len(b.Shape()) != 2 {
		c.Fail(fmt.Errorf("%w: want 2 dimensions, got shape %s", dlpack.ErrShape, message.Tuple(b.Shape())))
	}
	height, width := b.Dims[0], b.Dims[1]
	why := arrays.WhyCopy(c, a, e)
	if why == "" && b.First != nil && (width > 1 && b.Dims[3] != 1 || c.Param.Written && b.OverlapsItself()) {
		why = "a row has no gaps, and is apart from the others"
	}
	if why == "" {
		arrays.Lend(c, a)
	} else {
		b = arrays.Pack(c, a, why, c.Param.Written, false)
	}

	// An empty or broadcast array may have more rows than there is memory for their headers.
	if height > 1<<24 {
		_, err := dlpack.Zeros(dlpack.DTypeOf[uint8](), height, int(unsafe.Sizeof(S{})))
		c.Must(err)
	}
	rows := make(M, height)
	for i := range rows {
		rows[i] = S{}
		if width > 0 {
			rows[i] = unsafe.Slice((*T)(unsafe.Add(b.First, i*b.Dims[2]*b.ItemSize())), width)
		}
	}
	if c.Param.Written {
		before := slices.Clone(rows)
		arrays.TrackReassignment(c, a, func() []byte { return reassignedRows(c, rows, before) })
	}
	return rows
}

// reassignedRows returns the elements if the function swapped or replaced rows, as sorting does, and otherwise nil.
func reassignedRows[M ~[]S, S ~[]T, T dlpack.Element](c pycall.Conv, now, before M) []byte {
	if bytes.Equal(reflection.BytesOf(now), reflection.BytesOf(before)) {
		return nil
	}
	for i, row := range now {
		if len(row) != len(before[i]) {
			c.Fail(core.Errorf(core.ValueError, "the function changed the length of row %d from %d to %d",
				i, len(before[i]), len(row)))
		}
	}
	return reflection.BytesOf(slices.Concat(now...))
}

// giveStacked gives a copy of the rows as one array.
func giveStacked[M ~[]S, S ~[]T, T dlpack.Element](c pycall.Conv, rows M, out *wire.Value) {
	width := 0
	if len(rows) > 0 {
		width = len(rows[0])
	}
	if at := slices.IndexFunc(rows, func(row S) bool { return len(row) != width }); at >= 0 {
		c.Fail(core.Errorf(core.ValueError,
			"the result is ragged, and so no array: row 0 has %d elements, and row %d has %d",
			width, at, len(rows[at])))
	}
	if len(rows)*width > 0 {
		c.Copied("the rows of a slice of slices are separate")
	}
	m := dlpack.Make[T](len(rows), width)
	for i, row := range rows {
		copy(m.Data()[i*width:], row)
	}
	arrays.ShareCopy(c, arrays.ViewElements(c, m.View()), 0, out)
}
