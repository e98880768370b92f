package pypickle

import (
	"reflect"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A matrixAccess is how to read and set a struct that lies over some numbers.
type matrixAccess struct {
	get func(reflect.Value) dlpack.MutView[float64]
	set func(reflect.Value, dlpack.MutView[float64]) error
}

var matrices = map[reflect.Type]matrixAccess{}

// PickleAsTensor makes a pickle hold the elements of an M. They can then stay shared, which they could not if its
// MarshalBinary saved them.
func PickleAsTensor[M any](unwrap func(*M) dlpack.MutView[float64], wrap func(dlpack.MutView[float64]) (*M, error)) {
	matrices[reflect.TypeFor[M]()] = matrixAccess{
		get: func(v reflect.Value) dlpack.MutView[float64] { return unwrap(v.Addr().Interface().(*M)) },
		set: func(v reflect.Value, elements dlpack.MutView[float64]) error {
			m, err := wrap(elements)
			if err == nil {
				v.Set(reflect.ValueOf(m).Elem())
			}
			return err
		},
	}
}

func isMatrix(t reflect.Type) bool { return matrices[t].get != nil }

// savedTensor returns the tensor in a variable that is a tensor, a view or a matrix.
func savedTensor(c pycall.Conv, v reflect.Value) *dlpack.Tensor {
	if isMatrix(v.Type()) {
		v = reflect.ValueOf(matrices[v.Type()].get(v))
	}
	return arrays.TensorIn(c, v)
}

func (s *saver) saveTensor(t *dlpack.Tensor, out *wire.Value) {
	parts := s.Frame.SetSequence(out, wire.KindTuple, 8)
	dt := t.DType()
	flags := t.Flags() & (dlpack.ReadOnly | dlpack.SubBytePadded)
	parts[0] = wire.IntValue(int(dt.Code))
	parts[1] = wire.IntValue(int(dt.Bits))
	parts[2] = wire.IntValue(int(dt.Lanes))
	parts[3] = wire.IntValue(int(flags))
	s.saveInts(t.Shape(), &parts[4])
	w, hasSpan := strided.WindowOf(t)
	isInNode := hasSpan && s.nodeAround(w.Span) != nil
	if isInNode {
		s.refer(w.Span, &parts[5]).isSliced = true
	} else {
		s.Frame.SetBytes(&parts[5], arrays.PackedBits(t))
	}
	if !isInNode || t.IsContiguous() {
		out.Count = 6
		return
	}
	s.saveInts(w.Strides, &parts[6])
	parts[7] = wire.IntValue(w.Start)
}

func (s *saver) saveInts(ints []int, out *wire.Value) {
	items := s.Frame.SetSequence(out, wire.KindTuple, len(ints))
	for i, n := range ints {
		items[i] = wire.IntValue(n)
	}
}

func restoreInts(from *wire.Value) []int {
	ints := make([]int, len(from.Items()))
	for i, n := range from.Items() {
		ints[i] = int(n.Word)
	}
	return ints
}

func (r *restorer) restoreTensor(v reflect.Value, parts []wire.Value) {
	r.expect(len(parts) == 6 || len(parts) == 8, v.Type())
	dt := dlpack.DType{Code: dlpack.TypeCode(parts[0].Word), Bits: uint8(parts[1].Word), Lanes: uint16(parts[2].Word)}
	layout := dlpack.Layout{DType: dt, Shape: restoreInts(&parts[4]), Flags: dlpack.Flags(parts[3].Word)}
	var data []byte
	if parts[5].Kind == wire.KindBytes {
		data = dlpack.Make[byte](int(parts[5].Count)).Data()
		copy(data, parts[5].Bytes())
	} else {
		r.expect(reflection.ElementTypes[dt] != nil, v.Type())
		data = reflection.SpanOf(r.resolve(&parts[5], reflection.ElementTypes[dt])).Bytes()
	}
	if len(parts) == 8 {
		layout.Strides, layout.ByteOffset = restoreInts(&parts[6]), parts[7].Word*uint64(dt.Bits/8)
	}
	t, err := dlpack.WrapBytes(data, layout)
	r.expect(err == nil && (layout.Strides != nil || t.NBytes() == len(data)), v.Type())
	if v.Type() == reflection.TensorPointer {
		v.Set(reflect.ValueOf(t))
		return
	}
	r.expect(arrays.TensorIn(r.Conv, v).DType() == dt, v.Type())
	strided.SetView(v, unsafe.Pointer(unsafe.SliceData(data[layout.ByteOffset:])), append(t.Shape(), t.Strides()...))
}

func (r *restorer) restoreMatrix(v reflect.Value, parts []wire.Value) {
	var elements dlpack.MutView[float64]
	r.restoreTensor(reflect.ValueOf(&elements).Elem(), parts)
	r.expect(matrices[v.Type()].set(v, elements) == nil, v.Type())
}
