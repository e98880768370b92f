//go:build race

package races

// #include <stdio.h>
// #include <stdlib.h>
// #include <unistd.h>
//
// static int status;
//
// static void end(void) {
//     fflush(NULL);
//     _exit(status);
// }
//
// static void end_with(int wanted) {
//     status = wanted;
//     atexit(end);
// }
import "C"

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Range is some memory, from its lowest byte to just past its highest.
type Range struct{ Low, High uintptr }

// An entry is a watched range as the patched runtime reads it, which fixes the order of the fields.
type entry struct {
	Range
	shift   uintptr // from an address to its place in the stand-in
	standIn []byte
}

// watched is the address of an array of entries that ends with a zero one. The first that holds an address serves.
//
//go:linkname watched runtime.dlpackgoWatched
var watched uintptr

var (
	mu      sync.Mutex
	entries []entry // that array, which is never changed
)

// Watch shows some ranges to the detector until stop is called.
func Watch(ranges []Range) (stop func()) {
	if len(ranges) == 0 {
		return func() {}
	}
	const word = 8 // the detector's unit, in which an address must keep its place
	var added []entry
	for _, r := range ranges {
		start := r.Low &^ (word - 1)
		standIn := make([]byte, max(r.High-start, 4*word)) // Go packs smaller allocations with no alignment
		added = append(added, entry{r, uintptr(unsafe.Pointer(&standIn[0])) - start, standIn})
	}
	change(func(all []entry) []entry { return append(all, added...) })
	isAdded := func(e entry) bool {
		return slices.ContainsFunc(added, func(a entry) bool { return &a.standIn[0] == &e.standIn[0] })
	}
	return func() { change(func(all []entry) []entry { return slices.DeleteFunc(all, isAdded) }) }
}

func change(edit func([]entry) []entry) {
	mu.Lock()
	defer mu.Unlock()
	all := edit(slices.Clone(entries[:max(len(entries)-1, 0)]))
	// An access may be as long as its range. Of the entries that hold its start, the highest holds all of it.
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(b.High, a.High) })
	entries = append(all, entry{})
	atomic.StoreUintptr(&watched, uintptr(unsafe.Pointer(&entries[0])))
}

// Reported counts the races that the detector has printed.
func Reported() int { return runtime.RaceErrors() }

// FailAtExit has the process end as a Go program would if any race has been reported: with status 66, or with the one
// that GORACE names.
func FailAtExit() {
	status := 66
	if match := regexp.MustCompile(`\bexitcode=(\d+)`).FindStringSubmatch(os.Getenv("GORACE")); match != nil {
		status, _ = strconv.Atoi(match[1]) // which has only digits
	}
	if Reported() > 0 && status != 0 {
		C.end_with(C.int(status))
	}
}
