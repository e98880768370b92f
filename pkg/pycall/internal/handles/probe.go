package handles

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/unexposed"
)

// A hideout has all that a probe hides from the collector. A probe is one call of [ReachedWithout].
type hideout struct {
	targets any // the slice of them
	slots   []hiddenSlot
}

// A hiddenSlot is what a slot had.
type hiddenSlot struct {
	slot   *slot
	value  any
	object *Object
}

// probing is the hideout, until the probe hides that too. The table's lock guards it.
var probing *hideout

// ReachedWithout reports for each of some targets whether Go can reach it in any other way than through that list,
// or through the values of some handles.
func ReachedWithout[T any](targets *[]*T, hidden []Handle) []bool {
	table.Lock() // so that nothing finds a slot empty
	defer table.Unlock()
	addresses, hideoutAddress := prepareHiding(targets, hidden)
	hide := func() {
		for _, h := range probing.slots {
			h.slot.value = nil
			h.slot.object.Store(nil)
		}
		*targets, probing = nil, nil
	}
	restore := func() {
		back := core.At[hideout](hideoutAddress)
		for _, h := range back.slots {
			h.slot.value = h.value
			h.slot.object.Store(h.object)
		}
		*targets = back.targets.([]*T)
	}
	return unexposed.Reached(addresses, []uintptr{hideoutAddress}, hide, restore)
}

// prepareHiding fills a hideout, and returns the addresses of the targets and its own. No pointer to either may be
// left in its caller's frame.
//
//go:noinline
func prepareHiding[T any](targets *[]*T, hidden []Handle) (addresses []uintptr, hideoutAddress uintptr) {
	probing = &hideout{targets: *targets}
	for _, target := range *targets {
		addresses = append(addresses, uintptr(unsafe.Pointer(target)))
	}
	for _, h := range hidden {
		// A part is filed in other places too, so hiding its slot would not hide it.
		at := h.slot()
		if o := at.object.Load(); at.pending == 0 && (o == nil || o.Part == nil) {
			probing.slots = append(probing.slots, hiddenSlot{at, at.value, o})
		}
	}
	return addresses, uintptr(unsafe.Pointer(probing))
}
