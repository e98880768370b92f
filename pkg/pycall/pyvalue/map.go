package pyvalue

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A Pair is a key with its value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Map converts a map.
//
//go:noinline
func Map[M ~map[K]V, K comparable, V any](key *pycall.Codec[K], elem *pycall.Codec[V]) *pycall.Codec[M] {
	goType := reflect.TypeFor[M]()
	key = forKeys(key)
	return &pycall.Codec[M]{
		Contents: &pycall.Contents{Key: key, Elem: elem},
		FromPython: func(c pycall.Conv, v *wire.Value) M {
			if v.Kind == wire.KindNone {
				return nil
			}
			if v.Kind != wire.KindDict {
				c.FailType("a dict", v)
			}
			return arrays.OncePerList(c, v, goType, func() M { return TakeMap(c, v, key, elem) })
		},
		ToPython: func(c pycall.Conv, m M, out *wire.Value) {
			items := pycall.NewContainer(c, out, wire.KindDict, len(m))
			if out.Flags&wire.FlagWatched != 0 {
				WatchMap(c, out, reflect.ValueOf(m), key, elem)
			}
			rest := items
			for k, x := range m {
				giveKey(key, c, k, &rest[0])
				if out.Flags&wire.FlagWatched != 0 && elem.Share != nil {
					giveEditable(elem, c, x, &rest[1], func(edited V) { m[k] = edited })
				} else {
					elem.ToPython(c, x, &rest[1])
				}
				rest = rest[2:]
			}
			wire.SortByKey(items)
		},
	}
}

// TakeMap converts the entries of a dict to a new map. If the function may write that, it queues the write-back.
func TakeMap[K comparable, V any](c pycall.Conv, v *wire.Value, key *pycall.Codec[K], elem *pycall.Codec[V]) map[K]V {
	m, items := make(map[K]V, v.Count), v.Items()
	var before []Pair[K, V] // in the order of the items
	if c.Param.Written {
		before = make([]Pair[K, V], 0, v.Count)
		c.DeferWriteBack(func() {
			if len(before) == int(v.Count) { // or else an entry was refused, and the function never ran
				storeMap(c, v, key, elem, m, before)
			}
		})
	}
	for i := range int(v.Count) {
		k := key.FromPython(c, &items[2*i])
		x := elem.FromPython(c, &items[2*i+1])
		m[k] = x
		if len(m) <= i {
			failSameKey(c, k)
		}
		if before != nil {
			before = append(before, Pair[K, V]{k, x})
		}
	}
	return m
}

// storeMap gives the caller's dict what Go changed.
func storeMap[K comparable, V any](
	c pycall.Conv, v *wire.Value, key *pycall.Codec[K], elem *pycall.Codec[V], now map[K]V, before []Pair[K, V],
) {
	var repeated map[uintptr]bool
	items, kept := v.Items(), 0
	for i, old := range before {
		itsKey, item := wire.Value{Kind: wire.KindPython, Source: items[2*i].Source}, &items[2*i+1]
		x, stays := now[old.Key]
		if !stays && isFindable(old.Key) {
			pycall.QueueUpdate(c, v, func(u *wire.Update) { u.Key = itsKey }) // without an action, it deletes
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
			pycall.QueueUpdate(c, v, func(u *wire.Update) {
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
			pycall.QueueUpdate(c, v, func(u *wire.Update) {
				u.Action = wire.UpdateSet
				giveKey(key, c, k, &u.Key)
				elem.ToPython(c, x, &u.Value)
			})
		}
	}
}

// TakeEntries converts the items of a dict to a new map of type t. Nothing is written back.
func TakeEntries(c pycall.Conv, items []wire.Value, t reflect.Type, of *pycall.Contents) reflect.Value {
	m := reflect.MakeMapWithSize(t, len(items)/2)
	for entry := range slices.Chunk(items, 2) {
		x := reflect.New(t.Elem()).Elem()
		of.Elem.TakeInto(c, &entry[1], x)
		m.SetMapIndex(TakeKey(c, &entry[0], t, of), x)
	}
	return m
}
