package pyview

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// This file has the operations on a slice or an array. splice.go has the changes of length.

// elements returns the elements of a slice or an array, as a slice.
func elements(p *handles.Part) reflect.Value {
	if p.Variable.Kind() == reflect.Array {
		return p.Variable.Slice(0, p.Variable.Len())
	}
	return p.Variable
}

// giveElementsAt gives the elements with the indexes start, start+step and so on.
func giveElementsAt(c pycall.Conv, p *handles.Part, start, step int, out []wire.Value) {
	all := elements(p)
	at := handles.Location{Link: handles.AsElement, Parent: p, IsInBulk: len(out) > 1}
	if p.Variable.Kind() == reflect.Array {
		at.Link = handles.AsField
	} else if !pycall.CanHold(c, all) {
		at = handles.Location{Link: handles.AsLost}
	}
	for i := range out {
		at.Variable = all.Index(start + i*step)
		pycall.ViewInfoOf(p).Elem.GiveHeld(c, at, &out[i])
	}
}

func liveLength(c pycall.Conv) { c.Frame.Result = wire.IntValue(viewOf(c).Variable.Len()) }

func liveItem(c pycall.Conv) {
	p := viewOf(c)
	giveElementsAt(c, p, indexArg(c, p), 1, unsafe.Slice(&c.Frame.Result, 1))
}

func liveSlice(c pycall.Conv) {
	p := viewOf(c)
	start, step, count := sliceArgs(c, p)
	giveElementsAt(c, p, start, step, c.Frame.SetSequence(&c.Frame.Result, wire.KindList, count))
}

// takeElementsFor converts a list of new elements. If one is refused, nothing has changed.
func takeElementsFor(c pycall.Conv, p *handles.Part, list *wire.Value) reflect.Value {
	items := list.Items()
	taken := reflect.MakeSlice(elements(p).Type(), len(items), len(items))
	for i := range items {
		pycall.ViewInfoOf(p).Elem.TakeInto(c.WithParam(&itemParam), &items[i], taken.Index(i))
	}
	return taken
}

// assignElement overwrites an element with taken, which v has been converted to, unless v is that element itself.
func assignElement(c pycall.Conv, element reflect.Value, v *wire.Value, taken reflect.Value) {
	if !pyobject.IsItself(c, v, element) {
		pyobject.Evict(c, reflection.SpanAt(element))
		element.Set(taken)
	}
}

// liveSetItem takes an index, and a list of the one new element.
func liveSetItem(c pycall.Conv) {
	p := viewOf(c)
	taken := takeElementsFor(c, p, c.Arg(2))
	assignElement(c, elements(p).Index(indexArg(c, p)), &c.Arg(2).Items()[0], taken.Index(0))
}

// liveSetSlice takes the bounds of a slice, and a list of what is to stand in its place.
func liveSetSlice(c pycall.Conv) {
	p := viewOf(c)
	taken := takeElementsFor(c, p, c.Arg(4))
	start, step, count := sliceArgs(c, p)
	if step == 1 {
		splice(c, p, start, start+count, taken)
		return
	}
	if taken.Len() != count {
		c.Fail(core.Errorf(core.ValueError, "cannot assign %d items to an extended slice of %d", taken.Len(), count))
	}
	for i := range count {
		assignElement(c, elements(p).Index(start+i*step), &c.Arg(4).Items()[i], taken.Index(i))
	}
}

// livePop removes the element at an index, and gives it.
func livePop(c pycall.Conv) {
	p := viewOf(c)
	i := indexArg(c, p)
	wantResizable(c, p)
	element := p.Variable.Index(i)
	popped, hasParts := pyobject.Evict(c, reflection.SpanAt(element))[0]
	if !hasParts {
		popped = reflection.VariableOf(element)
	}
	pycall.ViewInfoOf(p).Elem.GiveHeld(c, handles.Location{Variable: popped}, &c.Frame.Result)
	splice(c, p, i, i+1, p.Variable.Slice(0, 0))
}

// liveSelect takes the length that the caller has seen, and a list of distinct indexes. It keeps those elements, in
// that order.
func liveSelect(c pycall.Conv) {
	p := viewOf(c)
	all, indexes := elements(p).Slice(0, p.Variable.Len()), c.Arg(2).Items()
	if all.Len() != intArg(c, 1) {
		c.Fail(core.Errorf(core.ValueError, "its length changed while it was being rearranged"))
	}
	selected := reflect.MakeSlice(all.Type(), len(indexes), len(indexes))
	places := slices.Repeat([]int{-1}, all.Len())
	for to := range indexes {
		from := int(indexes[to].Word)
		selected.Index(to).Set(all.Index(from))
		places[from] = to
	}
	if selected.Len() == all.Len() {
		pyobject.Carry(c, p, reflection.SpanOf(all), func(from int) reflect.Value { return all.Index(places[from]) })
		reflect.Copy(all, selected)
		return
	}
	wantResizable(c, p)
	for from, to := range places {
		if to < 0 {
			pyobject.Evict(c, reflection.SpanAt(all.Index(from)))
		}
	}
	pyobject.Carry(c, p, reflection.SpanOf(all), func(from int) reflect.Value { return selected.Index(places[from]) })
	p.Variable.Set(selected)
}

// liveArray gives a Tensor over a container of numbers, or what a RecordArray is made of.
func liveArray(c pycall.Conv) {
	p := viewOf(c)
	c.Frame.Form = facts.TensorForm
	all := reflection.SpanOf(elements(p))
	if pycall.ViewInfoOf(p).Records != nil {
		arrays.GiveRecords(c, all.First, all.Count, *pycall.ViewInfoOf(p).Records, &c.Frame.Result)
		return
	}
	b := strided.BlockOf(all.Type)
	numbers := arrays.PackedElements(c, all.First, b.DType, slices.Insert(b.Shape, 0, all.Count)...)
	inside := handles.Location{Link: handles.AsField, Parent: p}
	if p.Variable.Kind() == reflect.Array && (inside.IsCopy() || !p.IsCurrent()) {
		arrays.ShareCopy(c, numbers, 0, &c.Frame.Result)
	} else {
		arrays.GiveElements(c, numbers, 0, &c.Frame.Result)
	}
}
