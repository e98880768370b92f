package pycall

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

type Pair[K, V any] struct {
	Key   K
	Value V
}

// Map converts a map.
func Map[M ~map[K]V, K comparable, V any](key *Codec[K], elem *Codec[V]) *Codec[M] {
	form, key := reflect.TypeFor[M](), forKeys(key)
	return &Codec[M]{
		Contents: &Contents{Key: key, Elem: elem},
		FromPython: func(c Conv, v *wire.Value) M {
			if v.Kind == wire.KindNone {
				return nil
			}
			if v.Kind != wire.KindDict {
				c.FailType("a dict", v)
			}
			return oncePerList(c, v, form, func() M { return TakeMap(c, v, key, elem) })
		},
		ToPython: func(c Conv, m M, out *wire.Value) {
			items := NewContainer(c, out, wire.KindDict, len(m))
			if out.Flags&wire.FlagWatched != 0 {
				c.WatchMap(out, reflect.ValueOf(m), key, elem)
			}
			rest := items
			for k, x := range m {
				key.giveKey(c, k, &rest[0])
				if out.Flags&wire.FlagWatched != 0 && elem.Share != nil {
					elem.giveEditable(c, x, &rest[1], func(edited V) { m[k] = edited })
				} else {
					elem.ToPython(c, x, &rest[1])
				}
				rest = rest[2:]
			}
			wire.SortByKey(items)
		},
	}
}

func TakeMap[K comparable, V any](c Conv, v *wire.Value, key *Codec[K], elem *Codec[V]) map[K]V {
	m, items := make(map[K]V, v.Count), v.Items()
	var before []Pair[K, V] // in the order of the items
	if c.Param.Written {
		before = make([]Pair[K, V], 0, v.Count)
		c.DeferWriteBack(func() {
			if len(before) == int(v.Count) {
				storeMap(c, v, key, elem, m, before)
			}
		})
	}
	for i := range int(v.Count) {
		k, x := key.FromPython(c, &items[2*i]), elem.FromPython(c, &items[2*i+1])
		m[k] = x
		if len(m) <= i {
			c.failSameKey(k)
		}
		if before != nil {
			before = append(before, Pair[K, V]{k, x})
		}
	}
	return m
}

func (c Conv) failSameKey(key any) {
	c.Fail(core.Errorf(core.ValueError, "two of its keys are the same Go key, %v", key))
}

// storeMap gives the caller's dict what Go changed.
func storeMap[K comparable, V any](c Conv, v *wire.Value, key *Codec[K], elem *Codec[V], now map[K]V, before []Pair[K, V]) {
	var repeated map[uintptr]bool
	items, kept := v.Items(), 0
	for i, old := range before {
		itsKey, item := wire.Value{Kind: wire.KindPython, Source: items[2*i].Source}, &items[2*i+1]
		x, stays := now[old.Key]
		if !stays && isFindable(old.Key) {
			queueUpdate(c, v, func(u *wire.Update) { u.Key = itsKey })
			continue
		}
		kept++
		if !stays || bytes.Equal(reflection.BitsOf(&x), reflection.BitsOf(&old.Value)) {
			continue
		}
		if elem.Store != nil && repeated == nil {
			repeated = repeatedIn(items)
		}
		if elem.Store == nil || repeated[item.Source] || !elem.Store(c, x, item) {
			queueUpdate(c, v, func(u *wire.Update) {
				u.Key, u.Action = itsKey, wire.UpdateSet
				elem.ToPython(c, x, &u.Value)
			})
		}
	}
	if kept == len(now) {
		return
	}
	known := make(map[K]bool, len(before))
	for _, old := range before {
		known[old.Key] = true
	}
	for k, x := range now {
		if !known[k] {
			queueUpdate(c, v, func(u *wire.Update) {
				u.Action = wire.UpdateSet
				key.giveKey(c, k, &u.Key)
				elem.ToPython(c, x, &u.Value)
			})
		}
	}
}

// TakeKey converts a key for a map of some type.
func (c Conv) TakeKey(v *wire.Value, t reflect.Type, of *Contents) reflect.Value {
	key := reflect.New(t.Key()).Elem()
	of.Key.TakeInto(c, v, key)
	if !key.Comparable() {
		c.FailType("a key that Go can compare", v)
	}
	return key
}

// TakeEntries converts the items of a dict to a new map.
func (c Conv) TakeEntries(items []wire.Value, t reflect.Type, of *Contents) reflect.Value {
	m := reflect.MakeMapWithSize(t, len(items)/2)
	for entry := range slices.Chunk(items, 2) {
		x := reflect.New(t.Elem()).Elem()
		of.Elem.TakeInto(c, &entry[1], x)
		m.SetMapIndex(c.TakeKey(&entry[0], t, of), x)
	}
	return m
}
