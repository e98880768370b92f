package pyvalue

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Set converts a map that is only its keys.
func Set[M ~map[K]struct{}, K comparable](key *pycall.Codec[K]) *pycall.Codec[M] {
	key = forKeys(key)
	return &pycall.Codec[M]{
		Contents: &pycall.Contents{Key: key},
		ToPython: func(c pycall.Conv, m M, out *wire.Value) { giveSet(c, m, key, out) },
		FromPython: func(c pycall.Conv, v *wire.Value) M {
			keys := v
			if v.Kind == wire.KindNone {
				return nil
			} else if v.Kind == wire.KindPython || v.Kind == wire.KindTensor {
				keys = c.CallHook(wire.HookItems, v, "set", facts.Plain)
			}
			if !keys.IsSequence() {
				c.FailType("a set", v)
			}
			return TakeSet(c, v, keys, key, false)
		},
	}
}

func giveSet[K comparable](c pycall.Conv, m map[K]struct{}, key *pycall.Codec[K], out *wire.Value) {
	items := c.Frame.SetSequence(out, wire.KindList, len(m))
	for i, k := range slices.Collect(maps.Keys(m)) {
		giveKey(key, c, k, &items[i])
	}
	out.Class = facts.SetClass
}

// TakeSet converts the keys of the collection v. If those are distinct to Python, they must be to Go.
func TakeSet[K comparable](c pycall.Conv, v, keys *wire.Value, key *pycall.Codec[K], areDistinct bool) map[K]struct{} {
	m := make(map[K]struct{}, keys.Count)
	for i := range keys.Items() {
		k := key.FromPython(c, &keys.Items()[i])
		m[k] = struct{}{}
		if areDistinct && len(m) <= i {
			failSameKey(c, k)
		}
	}
	if c.Param.Written {
		before := maps.Clone(m)
		c.DeferWriteBack(func() {
			if !hasSameKeys(m, before) {
				pycall.ReplaceContents(c, v, func(out *wire.Value) { giveSet(c, m, key, out) })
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

// ForKeys returns the codec for the keys of a map.
func forKeys[K comparable](k *pycall.Codec[K]) *pycall.Codec[K] { return cmp.Or(k.ForKeys, k) }

// giveKey gives a key of a dict or a set, which must have a hash. So an array is a tuple there.
func giveKey[T any](k *pycall.Codec[T], c pycall.Conv, x T, out *wire.Value) {
	k.ToPython(c, x, out)
	MakeHashable(c, out)
}

func MakeHashable(c pycall.Conv, key *wire.Value) {
	if key.Kind == wire.KindObject && key.Reference().ItemMode != 0 {
		p := handles.Handle(key.Reference().Owner.Ref).Object().Part
		items := c.Frame.SetSequence(key, wire.KindList, p.Variable.Len())
		for i := range items {
			pycall.ViewInfoOf(p).Elem.GiveFrom(c, p.Variable.Index(i), &items[i])
		}
	}
	if key.Kind == wire.KindTensor {
		b := arrays.CheckTensor(c, key, "").Elements()
		arrays.FillList(c, b, b.Shape(), 0, false, key)
	}
	if key.Kind != wire.KindList {
		return
	}
	key.Kind, key.Flags, key.Class = wire.KindTuple, 0, 0
	for i := range key.Items() {
		MakeHashable(c, &key.Items()[i])
	}
}
