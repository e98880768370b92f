package pycall

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Set converts a map that is only its keys.
func Set[M ~map[K]struct{}, K comparable](key *Codec[K]) *Codec[M] {
	key = forKeys(key)
	return &Codec[M]{
		contents: &contents{key: key},
		ToPython: func(c Conv, m M, out *value) { giveSet(c, m, key, out) },
		FromPython: func(c Conv, v *value) M {
			keys := v
			if v.kind == kindNone {
				return nil
			} else if v.kind == kindPython || v.kind == kindTensor {
				keys = c.callHook(hookItems, v, "set", facts.Plain)
			}
			if !keys.isSequence() {
				c.failType("a set", v)
			}
			return takeSet(c, v, keys, key, false)
		},
	}
}

func giveSet[K comparable](c Conv, m map[K]struct{}, key *Codec[K], out *value) {
	items := c.frame.sequence(out, kindList, len(m))
	for i, k := range slices.Collect(maps.Keys(m)) {
		key.giveKey(c, k, &items[i])
	}
	out.class = facts.SetClass
}

// takeSet converts the keys of the collection v. If those are distinct to Python, they must be to Go.
func takeSet[K comparable](c Conv, v, keys *value, key *Codec[K], areDistinct bool) map[K]struct{} {
	m := make(map[K]struct{}, keys.count)
	for i := range keys.items() {
		k := key.FromPython(c, &keys.items()[i])
		m[k] = struct{}{}
		if areDistinct && len(m) <= i {
			c.failSameKey(k)
		}
	}
	if c.param.Written {
		before := maps.Clone(m)
		c.deferWriteBack(func() {
			if !hasSameKeys(m, before) {
				replaceContents(c, v, func(out *value) { giveSet(c, m, key, out) })
			}
		})
	}
	return m
}

// hasSameKeys is maps.Equal, but for a key such as NaN, which no map can find again.
func hasSameKeys[K comparable](a, b map[K]struct{}) bool {
	for k := range a {
		if _, found := b[k]; !found && isFindable(k) {
			return false
		}
	}
	return len(a) == len(b)
}

func isFindable[K comparable](key K) bool {
	same := key
	return key == same
}

// forKeys returns the codec for the keys of a map.
func forKeys[K comparable](k *Codec[K]) *Codec[K] { return cmp.Or(k.forKeys, k) }

// giveKey gives a key of a dict or a set, which must have a hash. So an array is a tuple there.
func (k *Codec[T]) giveKey(c Conv, x T, out *value) {
	k.ToPython(c, x, out)
	c.makeHashable(out)
}

func (c Conv) makeHashable(key *value) {
	if key.kind == kindObject && key.reference().itemMode != 0 {
		p := handle(key.reference().owner.Ref).object().part
		items := c.frame.sequence(key, kindList, p.variable.Len())
		for i := range items {
			viewInfoOf(p).elem.GiveFrom(c, p.variable.Index(i), &items[i])
		}
	}
	if key.kind == kindTensor {
		b := c.checkTensor(key, "").elements()
		c.fillList(b, b.shape(), 0, false, key)
	}
	if key.kind != kindList {
		return
	}
	key.kind, key.flags, key.class = kindTuple, 0, 0
	for i := range key.items() {
		c.makeHashable(&key.items()[i])
	}
}
