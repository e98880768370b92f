package arrays

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An Array is a tensor argument that has passed its checks.
type Array struct {
	Ref    *core.TensorRef
	Extent dlpack.Extent
	value  *wire.Value
}

// ReadOnly reports whether Go must not write the array's memory.
func (a Array) ReadOnly() bool { return a.Ref.Flags&strided.Unwritable != 0 }

// Elements describes the array's own memory.
func (a Array) Elements() strided.Elements { return strided.ElementsOf(a.Ref, a.Extent.Size) }

func (a Array) loan(written bool) strided.Loan {
	first := a.Ref.First()
	return strided.Loan{
		Low:     first + uintptr(a.Extent.Low),
		High:    first + uintptr(a.Extent.High),
		Ref:     a.Ref,
		Written: written,
	}
}

// CheckTensor checks that v is a well-formed tensor. want says what the parameter takes, for the message.
func CheckTensor(c pycall.Conv, v *wire.Value, want string) Array {
	if v.Kind == wire.KindNone {
		c.FailType(want, v)
	}
	if pycall.LivePart(c, v) != nil {
		pycall.ReplaceViewWithCopy(c, v)
	}
	if v.Kind != wire.KindTensor {
		remedy := "numpy.asarray(%s)"
		if v.String() == "str" && strings.Contains(want, "uint8") {
			remedy = "%s.encode()"
		}
		c.Fail(core.Errorf(core.NoProtocol, "want %s, got %v; pass "+remedy, want, v, c.Param.Name))
	}
	r := v.TensorRef()
	extent, err := r.Tensor.Check(r.Flags)
	if err != nil {
		c.Fail(err)
	}
	return Array{r, extent, v}
}

// HostArray checks that v is a tensor of e that Go can read.
func HostArray(c pycall.Conv, v *wire.Value, e strided.ElementType) Array {
	if v.Kind != wire.KindTensor {
		CheckTensor(c, v, "a tensor of "+e.DType.String())
	}
	a := CheckTensor(c, v, "")
	if d := &a.Ref.Tensor; d.DType != e.DType || !d.Device.IsHost() {
		failArray(c, v, e)
	}
	return a
}

// failArray ends the call since a tensor has the wrong dtype or device, and says how its framework converts it.
func failArray(c pycall.Conv, v *wire.Value, e strided.ElementType) {
	d := &v.TensorRef().Tensor
	name, got := c.Param.Name, v.String()
	if d.DType == e.DType {
		c.Fail(fmt.Errorf("%w: want host memory, got %s on %v; pass runtime.from_dlpack(%s, device='cpu')",
			dlpack.ErrDevice, got, d.Device, name))
	}
	convert, reinterpret := "numpy.asarray(%s, dtype='%v')", "numpy.asarray(%s).tobytes()"
	if strings.HasPrefix(got, "torch.") {
		convert, reinterpret = "%s.to(torch.%v)", "%s.view(torch.uint8)"
	} else if strings.HasPrefix(got, "numpy.") || strings.HasPrefix(got, "jax") {
		convert, reinterpret = "%s.astype('%v')", "%s.view('uint8')"
	}
	remedy := "pass " + fmt.Sprintf(convert, name, e.DType)
	switch {
	case c.Param.Written:
		// If the caller converted it in the call, the writes would go to a temporary copy.
		remedy = fmt.Sprintf("the function may write '%s' in place, so create that array as %v", name, e.DType)
	case holdsAll(e.DType, d.DType):
	case e.DType == dlpack.DTypeOf[byte]():
		remedy = "for its raw bytes pass " + fmt.Sprintf(reinterpret, name) +
			", and convert it only if its values are 0 to 255"
	default:
		remedy += " if its values fit"
	}
	c.Fail(core.Errorf(core.TypeError, "want %v, got %s; %s", e.DType, got, remedy))
}

// holdsAll reports whether converting from one dtype to another at worst rounds the values.
func holdsAll(to, from dlpack.DType) bool {
	switch to.Code {
	case dlpack.Int, dlpack.Uint, dlpack.Bool:
		return from.Code == dlpack.Bool || to.Bits > from.Bits && (from.Code == to.Code || from.Code == dlpack.Uint)
	case dlpack.Complex:
		return true
	}
	return from.Code != dlpack.Complex
}

// WantHost ends the call unless Go can read the memory of a tensor that is to become Python's own values.
func WantHost(c pycall.Conv, device dlpack.Device) {
	if !device.IsHost() {
		c.Fail(core.Errorf(core.Refusal,
			"the tensor is on %v; from_dlpack(x, device='cpu') copies it to the host", device))
	}
}

// WhyCopy says why Go cannot use an array in place whatever its strides, or "" if it can.
func WhyCopy(c pycall.Conv, a Array, e strided.ElementType) string {
	switch p := c.Param; {
	case a.Extent.Size == 0:
		// There is nothing to keep but the dims, which TakeElements copies.
	case p.Copy:
		return "the function asks for one"
	case p.Kept:
		return "the function keeps it"
	case p.Written && a.ReadOnly():
		return "it is read-only and the function may write it"
	case a.Ref.First()&(e.Align-1) != 0:
		return "it is misaligned"
	case e.DType.Code == dlpack.Bool && a.Elements().HasOddBools():
		return "it has bools other than 0 and 1"
	}
	return ""
}

// InPlace lends the commonest argument, a packed tensor that needs no copy, in one step. It returns nil for any other,
// which [HostArray] and [WhyCopy] then look at more closely.
func InPlace(c pycall.Conv, v *wire.Value, e strided.ElementType, writes bool) (first unsafe.Pointer, size int) {
	p := c.Param
	if v.Kind != wire.KindTensor || p.Kept || p.Copy || p.Order == 'F' || e.DType.Code == dlpack.Bool {
		return nil, 0
	}
	r := v.TensorRef()
	extent, err := r.Tensor.Check(r.Flags)
	address := r.First()
	if err != nil || !extent.Contiguous || extent.Size == 0 || r.Tensor.DType != e.DType ||
		r.Tensor.Device.Type != dlpack.CPU || address&(e.Align-1) != 0 || writes && r.Flags&strided.Unwritable != 0 {
		return nil, 0
	}
	c.Loans.Add(strided.Loan{Low: address, High: address + uintptr(extent.High), Ref: r, Written: writes})
	return unsafe.Pointer(core.At[byte](address)), extent.Size
}

// Lend returns an array's own memory, and notes it, so that a result inside it can keep it alive.
func Lend(c pycall.Conv, a Array) unsafe.Pointer {
	if a.Extent.Size == 0 {
		return nil
	}
	c.Loans.Add(a.loan(c.Param != nil && c.Param.Written))
	return unsafe.Pointer(core.At[byte](a.Ref.First()))
}
