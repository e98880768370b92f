package pycall

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Set converts a map that is only its keys.
func Set[M ~map[K]struct{}, K comparable](key *Codec[K]) *Codec[M] {
	give := func(c *Call, m M, out *value) {
		items := c.frame.sequence(out, kindList, len(m))
		for i, k := range slices.Collect(maps.Keys(m)) {
			key.giveKey(c, k, &items[i])
		}
		out.class = facts.SetClass
	}
	return &Codec[M]{give: give, take: func(c *Call, v *value) M {
		keys := v
		if v.kind == kindNone {
			return nil
		} else if v.kind == kindPython || v.kind == kindTensor {
			keys = c.ask(hookItems, v, "set", facts.Plain)
		}
		if !keys.isSequence() {
			c.failType("a set", v)
		}
		m := make(M, keys.count)
		for i := range keys.items() {
			m[key.take(c, &keys.items()[i])] = struct{}{}
		}
		if c.param.Written {
			before := maps.Clone(m)
			c.afterwards(func() {
				if !maps.Equal(m, before) {
					c.replace(v, func(out *value) { give(c, m, out) })
				}
			})
		}
		return m
	}}
}

// giveKey gives a key of a dict or a set. An array is a tuple there, since a tensor is equal only to itself.
func (k *Codec[T]) giveKey(c *Call, x T, out *value) {
	switch k.give(c, x, out); out.kind {
	case kindList:
		out.kind, out.flags, out.class = kindTuple, 0, 0
	case kindTensor:
		b := elementsOf(out.record(), 1)
		for i, items := 0, c.frame.sequence(out, kindTuple, b.size()); i < len(items); i++ {
			items[i] = numberValue(b.dtype, unsafe.Add(b.first, i*b.itemSize()))
		}
	}
}
