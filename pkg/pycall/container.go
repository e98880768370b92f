package pycall

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// List converts a slice of anything but numbers.
func List[S ~[]E, E any](elem *Codec[E]) *Codec[S] {
	return &Codec[S]{
		take: func(c *Call, v *value) S {
			items := v.items()
			if v.kind == kindNone || v.kind == kindVarargs && len(items) == 0 {
				return nil
			}
			if !v.isSequence() {
				c.failType("a list", v)
			}
			s := make(S, len(items))
			var before S
			if c.param.Written && v.kind != kindVarargs {
				// Queued ahead of the elements' own write-backs, so that it runs after them.
				c.afterwards(func() { storeList(c, v, elem, s, before) })
				defer func() { before = slices.Clone(s) }()
			}
			for i := range items {
				s[i] = elem.take(c, &items[i])
			}
			return s
		},
		give: func(c *Call, s S, out *value) {
			items := c.frame.sequence(out, kindList, len(s))
			for i, x := range s {
				elem.give(c, x, &items[i])
			}
		},
	}
}

// bitsOf returns the memory of *x. Equal bits are the same string, slice or pointer, whatever its type.
func bitsOf[E any](x *E) []byte { return bytesOf(unsafe.Slice(x, 1)) }

// storeList replaces the items that Go replaced. One that only moved keeps its Python object.
func storeList[S ~[]E, E any](c *Call, v *value, elem *Codec[E], now, before S) {
	if bytes.Equal(bytesOf(now), bytesOf(before)) {
		return
	}
	sources := make(map[string]uintptr, len(before))
	for i := range before {
		sources[string(bitsOf(&before[i]))] = v.items()[i].source
	}
	for i := range now {
		if bytes.Equal(bitsOf(&now[i]), bitsOf(&before[i])) {
			continue
		}
		c.setItem(v, i, func(out *value) {
			if source, moved := sources[string(bitsOf(&now[i]))]; moved {
				*out = value{kind: kindPython, source: source}
			} else {
				elem.give(c, now[i], out)
			}
		})
	}
}

// change queues an update of the container that v came from, once fill has completed it.
func (c *Call) change(v *value, fill func(*update)) {
	if v.kind == kindTuple || v.frozen != 0 {
		c.fail(core.Errorf(core.ValueError, "the function wrote to it, but a %v is read-only; pass a list or a dict", v))
	}
	u := &allocate[update](c.frame, 1)[0]
	fill(u)
	u.container, u.next, c.frame.updates = v.source, c.frame.updates, uintptr(unsafe.Pointer(u))
}

func (c *Call) setItem(v *value, i int, fill func(*value)) {
	c.change(v, func(u *update) {
		u.key, u.hasValue = intValue(i), 1
		fill(&u.value)
	})
}

// Map converts a map. A result's keys are in order, so that it is the same on every run.
func Map[M ~map[K]V, K comparable, V any](key *Codec[K], elem *Codec[V]) *Codec[M] {
	return &Codec[M]{
		take: func(c *Call, v *value) M {
			if v.kind == kindNone {
				return nil
			}
			if v.kind != kindDict {
				c.failType("a dict", v)
			}
			m, items := make(M, v.count), v.items()
			var before M
			sources := map[K]uintptr{}
			if c.param.Written {
				c.afterwards(func() { storeMap(c, v, key, elem, m, before, sources) })
				defer func() { before = maps.Clone(m) }()
			}
			for i := 0; i < len(items); i += 2 {
				k := key.take(c, &items[i])
				if _, taken := sources[k]; taken {
					c.fail(core.Errorf(core.ValueError, "two of its keys are the same Go key, %v", k))
				}
				m[k], sources[k] = elem.take(c, &items[i+1]), items[i].source
			}
			return m
		},
		give: func(c *Call, m M, out *value) {
			items := c.frame.sequence(out, kindDict, len(m))
			pairs := unsafe.Slice((*[2]value)(unsafe.Pointer(unsafe.SliceData(items))), len(items)/2)
			i := 0
			for k, x := range m {
				key.give(c, k, &pairs[i][0])
				elem.give(c, x, &pairs[i][1])
				i++
			}
			slices.SortFunc(pairs, func(a, b [2]value) int { return compareKeys(&a[0], &b[0]) })
		},
	}
}

func compareKeys(a, b *value) int {
	switch a.kind {
	case kindStr:
		return bytes.Compare(a.bytes(), b.bytes())
	case kindInt:
		return cmp.Compare(int64(a.word), int64(b.word))
	case kindFloat:
		return cmp.Compare(*(*float64)(unsafe.Pointer(&a.word)), *(*float64)(unsafe.Pointer(&b.word)))
	}
	return cmp.Compare(a.word, b.word)
}

func storeMap[M ~map[K]V, K comparable, V any](c *Call, v *value, key *Codec[K], elem *Codec[V], now, before M,
	sources map[K]uintptr) {
	for k := range before {
		if _, stays := now[k]; !stays && sources[k] != 0 {
			c.change(v, func(u *update) { u.key = value{kind: kindPython, source: sources[k]} })
		}
	}
	for k, x := range now {
		if old, had := before[k]; had && bytes.Equal(bitsOf(&x), bitsOf(&old)) {
			continue
		}
		c.change(v, func(u *update) {
			if u.key = (value{kind: kindPython, source: sources[k]}); sources[k] == 0 {
				key.give(c, k, &u.key)
			}
			elem.give(c, x, &u.value)
			u.hasValue = 1
		})
	}
}
