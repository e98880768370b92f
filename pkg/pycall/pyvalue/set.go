package pyvalue

import (
	"maps"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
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

// TakeSet converts keys, which has the items of the collection v. If areDistinct, they are distinct to Python, and the
// call ends unless they are to Go as well.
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

// hasSameKeys is maps.Equal, except that it passes over keys that are not findable.
func hasSameKeys[K comparable](a, b map[K]struct{}) bool {
	for k := range a {
		if _, found := b[k]; !found && isFindable(k) {
			return false
		}
	}
	return len(a) == len(b)
}
