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
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// These serve the view of a slice or an array. Each is one call, so another thread sees all of a change or none.

// elements returns those of a slice or an array, as a slice.
func elements(p *handles.Part) reflect.Value {
	if p.Variable.Kind() == reflect.Array {
		return p.Variable.Slice(0, p.Variable.Len())
	}
	return p.Variable
}

// giveElementsAt gives the elements with the indexes start, start+step and so on.
func giveElementsAt(c pycall.Conv, p *handles.Part, start, step int, out []wire.Value) {
	at, all := handles.Location{Link: handles.AsElement, Parent: p, IsInBulk: len(out) > 1}, elements(p)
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

func intArg(c pycall.Conv, i int) int { return int(pyvalue.Int64s.FromPython(c, c.Arg(i))) }

// indexArg returns the place of the element that the second argument names, counting from the end if that is negative.
func indexArg(c pycall.Conv, p *handles.Part) int {
	i, n := intArg(c, 1), p.Variable.Len()
	if i < -n || i >= n {
		c.Fail(core.Errorf("IndexError", "index %d is out of range for %d items", i, n))
	}
	return (i + n) % n
}

// sliceArgs returns the elements that a slice of Python's selects. Its start, stop and step are the next arguments.
func sliceArgs(c pycall.Conv, p *handles.Part) (start, step, count int) {
	n := p.Variable.Len()
	step = intArg(c, 3)
	lowest, highest := 0, n
	if step < 0 {
		lowest, highest = -1, n-1
	}
	bound := func(i int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, lowest), highest)
	}
	start = bound(intArg(c, 1))
	if distance := bound(intArg(c, 2)) - start; distance != 0 && distance > 0 == (step > 0) {
		count = 1 + (abs(distance)-1)/abs(step)
	}
	return start, step, count
}

func abs(n int) int { return max(n, -n) }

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

// takeElementsFor converts a list of new elements. Nothing has changed yet if one is refused.
func takeElementsFor(c pycall.Conv, p *handles.Part, list *wire.Value) reflect.Value {
	items := list.Items()
	taken := reflect.MakeSlice(elements(p).Type(), len(items), len(items))
	for i := range items {
		pycall.ViewInfoOf(p).Elem.TakeInto(c.WithParam(&itemParam), &items[i], taken.Index(i))
	}
	return taken
}

// assignElement overwrites an element with what a value has been converted to.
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

func wantResizable(c pycall.Conv, p *handles.Part) {
	if p.Variable.Kind() == reflect.Array {
		c.Fail(core.Errorf(core.ValueError, "it is a Go array, which always has %d items", p.Variable.Len()))
	}
}

// splice replaces the elements [Start, stop) by others.
func splice(c pycall.Conv, p *handles.Part, start, stop int, added reflect.Value) {
	old := elements(p).Slice(0, p.Variable.Len())
	n, end := old.Len(), start+added.Len()
	if end != stop {
		wantResizable(c, p)
	}
	pyobject.Evict(c, reflection.SpanOf(old.Slice(start, stop)))
	if end == stop {
		reflect.Copy(old.Slice(start, stop), added)
		return
	}

	length, isShared := end+n-stop, n == old.Cap()
	if added.Len() == 0 && (start == 0 || stop == n) {
		trim(c, p, start, stop, isShared)
		return
	}
	var now reflect.Value
	if isShared || length > old.Cap() {
		now = reflect.MakeSlice(old.Type(), length, length+length/2+1)
		reflect.Copy(now, old.Slice(0, start))
		pyobject.Carry(c, p, reflection.SpanOf(old.Slice(0, start)), now.Index)
	} else {
		now = old.Slice(0, length)
	}
	tail := now.Slice(end, length)
	pyobject.Carry(c, p, reflection.SpanOf(old.Slice(stop, n)), tail.Index)
	reflect.Copy(tail, old.Slice(stop, n))
	reflect.Copy(now.Slice(start, end), added)
	if !isShared && length < n {
		clearRemoved(old.Slice(length, n))
	}
	p.Variable.Set(now)
}

// clearRemoved clears elements that a slice no longer has, so that what they point to is garbage. Go may point to a struct itself.
func clearRemoved(elements reflect.Value) {
	if kind := elements.Type().Elem().Kind(); kind != reflect.Struct && kind != reflect.Array {
		elements.Clear()
	}
}

// trim removes the elements at one end of a slice, which moves none of the others.
func trim(c pycall.Conv, p *handles.Part, start, stop int, isShared bool) {
	slice := p.Variable
	n := slice.Len()
	if stop-start == n {
		slice.Set(reflect.MakeSlice(slice.Type(), 0, 0))
		return
	}
	if !isShared {
		clearRemoved(slice.Slice(start, stop))
	}
	if stop == n {
		slice.SetLen(start)
	} else {
		slice.Set(slice.Slice(stop, n))
	}
	if isShared {
		reflection.MarkShared(slice)
	}
}

// liveSelect takes the length that the caller has seen, and a list of distinct indexes. It keeps those elements, in that order.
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
	elements := arrays.PackedElements(c, all.First, b.DType, slices.Insert(b.Shape, 0, all.Count)...)
	if p.Variable.Kind() == reflect.Array && (handles.Location{Link: handles.AsField, Parent: p}.IsCopy() || !p.IsCurrent()) {
		arrays.ShareCopy(c, elements, 0, &c.Frame.Result)
	} else {
		arrays.GiveElements(c, elements, 0, &c.Frame.Result)
	}
}
