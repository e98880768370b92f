package pycall

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// List converts a slice of anything but numbers.
func List[S ~[]E, E any](elem *Codec[E]) *Codec[S] {
	form, rank := reflect.TypeFor[S](), 0
	if elem.rank > 0 {
		rank = elem.rank + 1
	}
	return &Codec[S]{
		contents: &contents{elem: elem},
		rank:     rank,
		take: func(c Conv, v *value) S {
			switch {
			case v.kind == kindNone || v.kind == kindVarargs && v.count == 0:
				return nil
			case v.kind == kindTensor && rank > 0:
				v = c.split(v, rank)
			case v.kind == kindPython:
				if column := c.ask(hookItems, v, "column", facts.Plain); column.isSequence() {
					column.source, v = v.source, column
				}
			}
			if !v.isSequence() {
				c.failType("a list", v)
			}
			return oncePerList(c, v, form, func() S { return takeList(c, v, elem) })
		},
		give: func(c Conv, s S, out *value) {
			items := c.container(out, kindList, len(s))
			if out.flags&flagWatched != 0 {
				c.watchList(out, reflect.ValueOf(s), elem)
			}
			if elem.share != nil && c.sharesElements(reflect.ValueOf(s)) {
				shareElements(c, s, elem, items)
				return
			}
			for i, x := range s {
				if out.flags&flagWatched != 0 && elem.share != nil {
					elem.giveEditable(c, x, &items[i], func(edited E) { s[i] = edited })
				} else {
					elem.give(c, x, &items[i])
				}
			}
		},
	}
}

// sharesElements reports whether the structs of a slice that is being given can be Go's own. Those of a result are.
func (c Conv) sharesElements(slice reflect.Value) bool {
	return c.policy.reuse == nil && c.canHold(slice)
}

// shareElements gives them. If an object may hold the slice, Python may go on to change that, so they are parts.
func shareElements[E any](c Conv, s []E, elem *Codec[E], out []value) {
	isHeld := c.ticket != nil && c.ticket.HasRelatedResults()
	for i := range s {
		if isHeld {
			elem.giveHeld(c, spot{variable: reflect.ValueOf(&s[i]).Elem(), tie: asField}, &out[i])
		} else {
			elem.share(c, &s[i], &out[i])
		}
	}
}

// container makes out a list or a dict of Go's, and returns its items to be filled in.
func (c Conv) container(out *value, kind uint32, count int) []value {
	items := c.frame.sequence(out, kind, count)
	if c.policy.writable {
		out.flags = flagWatched
		c.frame.result.flags = flagWatched
	}
	return items
}

func takeList[E any](c Conv, v *value, elem *Codec[E]) []E {
	items := v.items()
	s := make([]E, len(items))
	var before []E
	if c.param.Written {
		// Queued ahead of the elements' own write-backs, so that it runs after them.
		c.afterwards(func() { storeList(c, v, elem, s, before) })
		defer func() { before = slices.Clone(s) }()
	}
	for i := range items {
		s[i] = elem.take(c, &items[i])
	}
	return s
}

// bitsOf returns the memory of *x. Equal bits are the same string, slice or pointer, whatever its type.
func bitsOf[E any](x *E) []byte { return bytesOf(unsafe.Slice(x, 1)) }

// storeList gives the caller's list what Go changed. If the items only moved, so do their Python objects.
// Otherwise a struct or an array is updated in place, and any other item is replaced.
func storeList[E any](c Conv, v *value, elem *Codec[E], now, before []E) {
	var changed []int
	for i := range now {
		if !bytes.Equal(bitsOf(&now[i]), bitsOf(&before[i])) {
			changed = append(changed, i)
		}
	}
	if len(changed) == 0 {
		return
	}
	items := v.items()
	move := func(from, to int) {
		c.setItem(v, to, func(out *value) { *out = value{kind: kindPython, source: items[from].source} })
	}
	if from := permutation(changed, now, before); from != nil && v.kind == kindList {
		for i, to := range changed {
			move(from[i], to)
		}
		return
	}
	repeated, places := repeatedIn(items), make(map[string]int, len(before))
	for i := range before {
		places[string(bitsOf(&before[i]))] = i
	}
	for _, i := range changed {
		switch from, known := places[string(bitsOf(&now[i]))]; {
		case elem.store != nil && !repeated[items[i].source] && elem.store(c, now[i], &items[i]):
		case v.kind == kindVarargs:
		case elem.store == nil && known: // the same string or pointer may stand in several places
			move(from, i)
		default:
			c.setItem(v, i, func(out *value) { elem.give(c, now[i], out) })
		}
	}
}

// permutation returns where each changed item came from, or nil if they did not only change places.
func permutation[E any](changed []int, now, before []E) (from []int) {
	vacated := make(map[string][]int, len(changed))
	for _, i := range changed {
		bits := string(bitsOf(&before[i]))
		vacated[bits] = append(vacated[bits], i)
	}
	for _, i := range changed {
		bits := string(bitsOf(&now[i]))
		if len(vacated[bits]) == 0 {
			return nil
		}
		from, vacated[bits] = append(from, vacated[bits][0]), vacated[bits][1:]
	}
	return from
}

// repeatedIn returns the Python objects that stand more than once among the items, and so cannot take the
// value of each place.
func repeatedIn(items []value) map[uintptr]bool {
	repeated := make(map[uintptr]bool, len(items))
	for i := range items {
		_, repeated[items[i].source] = repeated[items[i].source]
	}
	return repeated
}

// change queues an update of the container that v came from, once fill has completed it.
func (c Conv) change(v *value, fill func(*update)) {
	if v.kind == kindTuple || v.flags&flagFrozen != 0 {
		c.fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v is read-only; pass a list or a dict", v))
	}
	u := &allocate[update](c.frame, 1)[0]
	fill(u)
	u.container, u.next, c.frame.updates = v.source, c.frame.updates, uintptr(unsafe.Pointer(u))
}

func (c Conv) setItem(v *value, i int, fill func(*value)) {
	c.change(v, func(u *update) {
		u.key, u.action = intValue(i), updateSet
		fill(&u.value)
	})
}

// Map converts a map.
func Map[M ~map[K]V, K comparable, V any](key *Codec[K], elem *Codec[V]) *Codec[M] {
	form, key := reflect.TypeFor[M](), forKeys(key)
	return &Codec[M]{
		contents: &contents{key: key, elem: elem},
		take: func(c Conv, v *value) M {
			if v.kind == kindNone {
				return nil
			}
			if v.kind != kindDict {
				c.failType("a dict", v)
			}
			return oncePerList(c, v, form, func() M { return takeMap(c, v, key, elem) })
		},
		give: func(c Conv, m M, out *value) {
			items := c.container(out, kindDict, len(m))
			if out.flags&flagWatched != 0 {
				c.watchMap(out, reflect.ValueOf(m), key, elem)
			}
			rest := items
			for k, x := range m {
				key.giveKey(c, k, &rest[0])
				if out.flags&flagWatched != 0 && elem.share != nil {
					elem.giveEditable(c, x, &rest[1], func(edited V) { m[k] = edited })
				} else {
					elem.give(c, x, &rest[1])
				}
				rest = rest[2:]
			}
			sortByKey(items)
		},
	}
}

func takeMap[K comparable, V any](c Conv, v *value, key *Codec[K], elem *Codec[V]) map[K]V {
	m, items := make(map[K]V, v.count), v.items()
	var before []pair[K, V] // in the order of the items
	if c.param.Written {
		before = make([]pair[K, V], 0, v.count)
		c.afterwards(func() {
			if len(before) == int(v.count) {
				storeMap(c, v, key, elem, m, before)
			}
		})
	}
	for i := range int(v.count) {
		k, x := key.take(c, &items[2*i]), elem.take(c, &items[2*i+1])
		m[k] = x
		if len(m) <= i {
			c.failSameKey(k)
		}
		if before != nil {
			before = append(before, pair[K, V]{k, x})
		}
	}
	return m
}

func (c Conv) failSameKey(key any) {
	c.fail(core.Errorf(core.ValueError, "two of its keys are the same Go key, %v", key))
}

// sortByKey orders the items of a dict, so that it is the same on every run.
func sortByKey(items []value) {
	pairs := unsafe.Slice((*[2]value)(unsafe.Pointer(unsafe.SliceData(items))), len(items)/2)
	slices.SortFunc(pairs, func(a, b [2]value) int { return compareKeys(&a[0], &b[0]) })
}

func compareKeys(a, b *value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == kindStr || a.kind == kindBytes:
		return bytes.Compare(a.bytes(), b.bytes())
	case a.kind == kindTuple: // an array, or the parts of a time, which start with its instant
		return slices.CompareFunc(a.items(), b.items(), func(x, y value) int { return compareKeys(&x, &y) })
	case a.kind == kindInt:
		return cmp.Compare(int64(a.word), int64(b.word))
	case a.kind == kindFloat:
		return cmp.Compare(*(*float64)(unsafe.Pointer(&a.word)), *(*float64)(unsafe.Pointer(&b.word)))
	}
	return cmp.Compare(a.word, b.word)
}

// storeMap gives the caller's dict what Go changed.
func storeMap[K comparable, V any](c Conv, v *value, key *Codec[K], elem *Codec[V], now map[K]V, before []pair[K, V]) {
	var repeated map[uintptr]bool
	items, kept := v.items(), 0
	for i, old := range before {
		itsKey, item := value{kind: kindPython, source: items[2*i].source}, &items[2*i+1]
		x, stays := now[old.key]
		if !stays && isFindable(old.key) {
			c.change(v, func(u *update) { u.key = itsKey })
			continue
		}
		kept++
		if !stays || bytes.Equal(bitsOf(&x), bitsOf(&old.value)) {
			continue
		}
		if elem.store != nil && repeated == nil {
			repeated = repeatedIn(items)
		}
		if elem.store == nil || repeated[item.source] || !elem.store(c, x, item) {
			c.change(v, func(u *update) {
				u.key, u.action = itsKey, updateSet
				elem.give(c, x, &u.value)
			})
		}
	}
	if kept == len(now) {
		return
	}
	known := make(map[K]bool, len(before))
	for _, old := range before {
		known[old.key] = true
	}
	for k, x := range now {
		if !known[k] {
			c.change(v, func(u *update) {
				u.action = updateSet
				key.giveKey(c, k, &u.key)
				elem.give(c, x, &u.value)
			})
		}
	}
}
