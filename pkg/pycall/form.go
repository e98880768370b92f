package pycall

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file chooses what Python gets for the arrays that a call gives. convert.c makes that.

// arrayForm returns the form that a directive names, or else that of the first argument that belongs to a framework.
func (c Conv) arrayForm() facts.Form {
	if c.frame.form == facts.NoForm {
		c.frame.form = c.chooseForm()
	}
	return c.frame.form
}

func (c Conv) chooseForm() facts.Form {
	returns := &c.fn.Returns
	if returns.Form != facts.NoForm {
		return returns.Form
	}
	for i := range c.fn.Params {
		p := &c.fn.Params[i]
		if p.Mode == facts.Plain || returns.Like != "" && returns.Like != p.Name {
			continue
		}
		switch v := c.arg(i).firstOfAFramework(); {
		case v == nil:
		case v.form() == facts.OtherForm:
			return facts.Form(c.ask(hookForm, v, "", facts.Plain).word)
		default:
			return v.form()
		}
	}
	return facts.DefaultForm
}

// firstOfAFramework returns the first array in v that belongs to one, or nil. An instance of a named slice does not: it is a
// Tensor only for the sake of its methods.
func (v *value) firstOfAFramework() *value {
	if v.kind == kindTensor && v.form() != facts.NoForm && v.class == 0 {
		return v
	}
	items := v.items()
	for i := range items {
		if found := items[i].firstOfAFramework(); found != nil {
			return found
		}
	}
	return nil
}

// form returns that of a value of kindTensor.
func (v *value) form() facts.Form { return facts.Form(v.count) }

func (v *value) setForm(form facts.Form) { v.count = uint64(form) }

// chooseFormOf sets the form of a tensor that is being given. byDefault serves if no framework came.
func (c Conv) chooseFormOf(out *value, byDefault facts.Form) {
	switch form := c.arrayForm(); form {
	case facts.DefaultForm:
		out.setForm(byDefault)
	case facts.ListForm:
		c.listResultsAtEnd()
		out.setForm(form)
	default:
		out.setForm(form)
	}
}

// directed returns what directives say of the value that is being given. They say nothing of what is written back.
func (c Conv) directed() facts.Returns {
	if c.param != nil {
		return facts.Returns{}
	}
	return c.fn.Returns
}

// listsResults is the state of a call that is going to run listResults.
type listsResults bool

// listResultsAtEnd queues listResults, once. It waits until the end, since shapes are settled on tensors.
func (c Conv) listResultsAtEnd() {
	if isQueued := stateOf[listsResults](c.Call); !*isQueued {
		*isQueued = true
		c.queue(formResultsPhase, func() { c.forResult().listResults() })
	}
}

// listResults applies listArrays to all that the call gives.
func (c Conv) listResults() {
	c.listArrays(&c.frame.result)
	for u := core.At[update](c.frame.updates); u != nil; u = core.At[update](u.next) {
		c.listArrays(&u.value)
	}
}

// listArrays turns the tensors in v whose form is a list into nested lists.
func (c Conv) listArrays(v *value) {
	v.each(kindTensor, func(v *value) bool {
		if v.form() == facts.ListForm {
			c.giveList(c.tensor(v, ""), v)
		}
		return true
	})
}

// giveList gives the elements of an array as nested lists of numbers.
func (c Conv) giveList(a array, out *value) {
	d := &a.record.Tensor
	c.wantHost(d.Device)
	if !isNumber(d.DType) {
		c.fail(fmt.Errorf("%w: Python has no number for %v; convert it in a framework first", dlpack.ErrDType, d.DType))
	}
	// Reserving the values first turns a huge broadcast into a MemoryError.
	leaves := a.record.Shape()
	if empty := slices.Index(leaves, 0); empty >= 0 {
		leaves = leaves[:empty]
	}
	_, err := dlpack.Zeros(dlpack.DType{Code: dlpack.Uint, Bits: 8, Lanes: uint16(unsafe.Sizeof(value{}))}, leaves...)
	c.must(err)

	b := a.elements()
	packed := c.clone(b)
	if !a.readOnly() {
		onCallableWrite(c, packed.packedBytes(), func(now, before []byte) { c.storeInGo(b, now, before) })
	}
	c.fillList(packed, packed.shape(), 0, !a.readOnly(), out)
}

// fillList gives the part of a row-major array that has the given shape and starts at an offset, in elements.
func (c Conv) fillList(b elements, shape []int, offset int, writable bool, out *value) {
	at := func(i int) unsafe.Pointer { return unsafe.Add(b.first, (offset+i)*b.itemSize()) }
	if len(shape) == 0 {
		*out = numberValue(b.dtype, at(0))
		return
	}
	items := c.container(out, kindList, shape[0])
	if c.fn.IsAccessor {
		out.kind = kindTuple // since a write would be lost
	}
	if out.flags&flagWatched != 0 {
		c.onEdit(out, func(c Conv, given, now []value) {
			if len(now) != len(given) || len(shape) > 1 || !writable {
				c.fail(core.Errorf(core.ValueError, "the callable changed more than the numbers of a writable array"))
			}
			for i := range now {
				c.takeNumber(&now[i], b.dtype, at(i))
			}
		})
	}
	step := b.strides()[len(b.shape())-len(shape)]
	for i := range items {
		c.fillList(b, shape[1:], offset+i*step, writable, &items[i])
	}
}
