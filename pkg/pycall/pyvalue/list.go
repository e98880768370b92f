package pyvalue

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// List converts a slice of anything but numbers.
//
//go:noinline
func List[S ~[]E, E any](elem *pycall.Codec[E]) *pycall.Codec[S] {
	goType := reflect.TypeFor[S]()
	rank := 0
	if elem.Rank > 0 {
		rank = elem.Rank + 1
	}
	return &pycall.Codec[S]{
		Contents: &pycall.Contents{Elem: elem},
		Rank:     rank,
		FromPython: func(c pycall.Conv, v *wire.Value) S {
			switch {
			case v.Kind == wire.KindNone || v.Kind == wire.KindVarargs && v.Count == 0:
				return nil
			case v.Kind == wire.KindTensor && rank > 0:
				v = arrays.SplitTensor(c, v, rank)
			case v.Kind == wire.KindPython:
				if column := c.CallHook(wire.HookItems, v, "column", facts.Plain); column.IsSequence() {
					column.Source = v.Source
					v = column
				}
			}
			if !v.IsSequence() {
				c.FailType("a list", v)
			}
			return arrays.OncePerList(c, v, goType, func() S { return TakeList(c, v, elem) })
		},
		ToPython: func(c pycall.Conv, s S, out *wire.Value) {
			items := pycall.NewContainer(c, out, wire.KindList, len(s))
			if out.Flags&wire.FlagWatched != 0 {
				WatchList(c, out, reflect.ValueOf(s), elem)
			}
			if elem.IsString {
				c.Frame.SetTexts(items, asStrings(s))
				return
			}
			if elem.Share != nil && sharesElements(c, reflect.ValueOf(s)) {
				shareElements(c, s, elem, items)
				return
			}
			for i, x := range s {
				if out.Flags&wire.FlagWatched != 0 && elem.Share != nil {
					giveEditable(elem, c, x, &items[i], func(edited E) { s[i] = edited })
				} else {
					elem.ToPython(c, x, &items[i])
				}
			}
		},
	}
}

// FixedList converts an array type A whose elements are of type E, and are not numbers.
func FixedList[A, E any](elem *pycall.Codec[E]) *pycall.Codec[A] {
	list := List[[]E](elem)
	n := reflect.TypeFor[A]().Len()
	return &pycall.Codec[A]{
		Contents: list.Contents,
		FromPython: func(c pycall.Conv, v *wire.Value) (x A) {
			s := list.FromPython(c, v)
			arrays.WantLength(c, n, len(s))
			copy(unsafe.Slice((*E)(unsafe.Pointer(&x)), n), s)
			return x
		},
		ToPython: func(c pycall.Conv, x A, out *wire.Value) {
			list.ToPython(c, unsafe.Slice((*E)(unsafe.Pointer(&x)), n), out)
		},
	}
}

// sharesElements reports whether Python can have the structs of a slice themselves rather than copies, as it can those
// of a result.
func sharesElements(c pycall.Conv, slice reflect.Value) bool {
	return c.Policy.Reuse == nil && pycall.CanHold(c, slice)
}

// shareElements gives the structs of a slice themselves. If a Go object may hold the slice, Python may go on to move
// them through that object, so they are given as parts.
func shareElements[E any](c pycall.Conv, s []E, elem *pycall.Codec[E], out []wire.Value) {
	if c.Request == nil || !c.Request.HasRelatedResults() {
		elem.Share(c, s, out)
		return
	}
	for i := range s {
		elem.GiveHeld(c, handles.Location{Variable: reflect.ValueOf(&s[i]).Elem(), Link: handles.AsField}, &out[i])
	}
}

// TakeList converts the items of a sequence to a new slice. If the function may write that, it queues the write-back.
func TakeList[E any](c pycall.Conv, v *wire.Value, elem *pycall.Codec[E]) []E {
	items := v.Items()
	s := make([]E, len(items))
	var before []E
	if c.Param.Written {
		// Queued ahead of the elements' own write-backs, so that it runs after them.
		c.DeferWriteBack(func() { storeList(c, v, elem, s, before) })
		defer func() { before = slices.Clone(s) }()
	}
	if elem.IsString {
		takeStrings(c, items, asStrings(s))
		return s
	}
	for i := range items {
		s[i] = elem.FromPython(c, &items[i])
	}
	return s
}

// storeList gives the caller's list what Go changed. If the items only moved, so do their Python objects.
// Otherwise a struct or an array is updated in place, and any other item is replaced.
func storeList[E any](c pycall.Conv, v *wire.Value, elem *pycall.Codec[E], now, before []E) {
	var changed []int
	for i := range now {
		if !bytes.Equal(reflection.BitsOf(&now[i]), reflection.BitsOf(&before[i])) {
			changed = append(changed, i)
		}
	}
	if len(changed) == 0 {
		return
	}
	items := v.Items()
	move := func(from, to int) {
		pycall.SetItem(c, v, to, func(out *wire.Value) {
			*out = wire.Value{Kind: wire.KindPython, Source: items[from].Source}
		})
	}
	if from := permutation(changed, now, before); from != nil && v.Kind == wire.KindList {
		for i, to := range changed {
			move(from[i], to)
		}
		return
	}
	repeated := repeatedIn(items)
	places := make(map[string]int, len(before))
	for i := range before {
		places[string(reflection.BitsOf(&before[i]))] = i
	}
	for _, i := range changed {
		switch from, known := places[string(reflection.BitsOf(&now[i]))]; {
		case elem.Store != nil && !repeated[items[i].Source] && elem.Store(c, now[i], &items[i]):
			// The Python object has been updated in place.
		case v.Kind == wire.KindVarargs:
			// The caller has no list to update.
		case elem.Store == nil && known: // the same string or pointer may stand in several places
			move(from, i)
		default:
			pycall.SetItem(c, v, i, func(out *wire.Value) { elem.ToPython(c, now[i], out) })
		}
	}
}

// permutation returns where each changed item came from, or nil if they did not only change places.
func permutation[E any](changed []int, now, before []E) (from []int) {
	vacated := make(map[string][]int, len(changed))
	for _, i := range changed {
		bits := string(reflection.BitsOf(&before[i]))
		vacated[bits] = append(vacated[bits], i)
	}
	for _, i := range changed {
		bits := string(reflection.BitsOf(&now[i]))
		if len(vacated[bits]) == 0 {
			return nil
		}
		from = append(from, vacated[bits][0])
		vacated[bits] = vacated[bits][1:]
	}
	return from
}

// repeatedIn says of each Python object whether it stands more than once among the items. Such an object cannot be
// updated in place, since Go may have given each place another value.
func repeatedIn(items []wire.Value) map[uintptr]bool {
	repeated := make(map[uintptr]bool, len(items))
	for i := range items {
		_, seen := repeated[items[i].Source]
		repeated[items[i].Source] = seen
	}
	return repeated
}
