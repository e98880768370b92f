package pyvalue

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A callable gets lists and dicts for Go's slices and maps. What it changes in them goes back to Go when it returns.
// Each function here is called before the items are given, so that its step runs after their write-backs.

// giveEditable gives a struct or an array, and passes it to store if the callable has changed it.
func giveEditable[T any](k *pycall.Codec[T], c pycall.Conv, x T, out *wire.Value, store func(T)) {
	given := []T{x}
	c.DeferWriteBack(func() {
		if !bytes.Equal(reflection.BitsOf(&given[0]), reflection.BitsOf(&x)) {
			store(given[0])
		}
	})
	k.Share(c, given, unsafe.Slice(out, 1))
}

// WatchList gives a slice the callable's edits to the list v. An item that has only moved is not converted again, so it
// keeps what Python cannot represent.
func WatchList(c pycall.Conv, v *wire.Value, slice reflect.Value, elem pycall.ItemCodec) {
	pycall.OnEdit(c, v, func(c pycall.Conv, given, now []wire.Value) {
		if len(now) != len(given) {
			FailResized(c, len(given), len(now))
		}
		places := make(map[uintptr]int, len(given))
		for i, item := range slices.Backward(given) {
			places[item.Source] = i
		}
		edited := reflect.MakeSlice(slice.Type(), len(now), len(now))
		for i := range now {
			if now[i].Source == given[i].Source {
				edited.Index(i).Set(slice.Index(i))
			} else if from, moved := places[now[i].Source]; moved {
				edited.Index(i).Set(slice.Index(from))
			} else {
				elem.TakeInto(c, &now[i], edited.Index(i))
			}
		}
		reflect.Copy(slice, edited)
	})
}

// WatchMap gives a map the callable's edits to the dict v. Entries that the callable has left alone are not written.
func WatchMap(c pycall.Conv, v *wire.Value, m reflect.Value, key, elem pycall.ItemCodec) {
	of := &pycall.Contents{Key: key, Elem: elem}
	pycall.OnEdit(c, v, func(c pycall.Conv, given, now []wire.Value) {
		if m.IsNil() {
			FailNilMap(c)
		}
		stale := make(map[uintptr]*wire.Value, len(given)/2) // the given values, by their keys
		for i := 0; i < len(given); i += 2 {
			stale[given[i].Source] = &given[i+1]
		}
		var edits [][2]reflect.Value
		for i := 0; i < len(now); i += 2 {
			if old := stale[now[i].Source]; old == nil || old.Source != now[i+1].Source {
				x := reflect.New(m.Type().Elem()).Elem()
				elem.TakeInto(c, &now[i+1], x)
				edits = append(edits, [2]reflect.Value{TakeKey(c, &now[i], m.Type(), of), x})
			}
			delete(stale, now[i].Source)
		}
		for i := 0; i < len(given); i += 2 {
			if stale[given[i].Source] != nil {
				m.SetMapIndex(TakeKey(c, &given[i], m.Type(), of), reflect.Value{})
			}
		}
		for _, edit := range edits {
			m.SetMapIndex(edit[0], edit[1])
		}
	})
}

// FailResized ends the call since a callable has changed the length of a slice that it was given.
func FailResized(c pycall.Conv, from, to int) {
	c.Fail(core.Errorf(core.ValueError,
		"the callable changed its length from %d to %d, which Go's slice cannot follow", from, to))
}

// FailNilMap ends the call since a callable has added to a nil map that it was given.
func FailNilMap(c pycall.Conv) {
	c.Fail(core.Errorf(core.ValueError, "the callable added to it, but Go's map is nil"))
}
