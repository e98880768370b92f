package pyvalue

import (
	"cmp"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file converts the keys of maps and sets, which Go must be able to compare and Python to hash.

// TakeKey converts a key for a map of type t.
func TakeKey(c pycall.Conv, v *wire.Value, t reflect.Type, of *pycall.Contents) reflect.Value {
	key := reflect.New(t.Key()).Elem()
	of.Key.TakeInto(c, v, key)
	if !key.Comparable() {
		c.FailType("a key that Go can compare", v)
	}
	return key
}

func failSameKey(c pycall.Conv, key any) {
	c.Fail(core.Errorf(core.ValueError, "two of its keys are the same Go key, %v", key))
}

// forKeys returns the codec that serves in place of k for the keys of a map.
func forKeys[K comparable](k *pycall.Codec[K]) *pycall.Codec[K] { return cmp.Or(k.ForKeys, k) }

// giveKey gives a key of a dict or a set.
func giveKey[T any](k *pycall.Codec[T], c pycall.Conv, x T, out *wire.Value) {
	k.ToPython(c, x, out)
	MakeHashable(c, out)
}

// MakeHashable turns the arrays and lists in a key that has been given into tuples.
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
	key.Kind = wire.KindTuple
	key.Flags = 0
	key.Class = 0
	for i := range key.Items() {
		MakeHashable(c, &key.Items()[i])
	}
}

// isFindable reports whether a map can find a key again, as it cannot a NaN.
func isFindable[K comparable](key K) bool {
	same := key
	return key == same
}
