package pycall

import (
	"bytes"
	"runtime"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A panic can skip the wait for goroutines that use a call's arguments. Nothing marks a goroutine for good
// but its number and its parent's, so the call turns the question round: any goroutine may be one of its
// own, unless it is known to be older than the call or to descend from somebody else.

// straggleTime bounds the wait for goroutines that a panic has left behind.
const straggleTime = time.Second

// A goroutineSet has goroutines by number. It is never changed once it is shared.
type goroutineSet map[string]bool

var census struct {
	sync.Mutex
	seen   goroutineSet
	fewest int       // goroutines since it was taken
	next   time.Time // before which it is not worth taking another
}

// elders returns goroutines that exist already. One that it misses can cost a wait, but not safety, so it looks
// again only when there seem to be new ones, and spends at most a hundredth of the time on that.
func elders() goroutineSet {
	count := runtime.NumGoroutine()
	census.Lock()
	defer census.Unlock()
	if count <= census.fewest {
		census.fewest = count
	} else if start := time.Now(); start.After(census.next) {
		seen := goroutineSet{}
		_, parents := goroutines()
		for id := range parents {
			seen[id] = true
		}
		census.seen, census.fewest, census.next = seen, count, start.Add(100*time.Since(start))
	}
	return census.seen
}

// Returned follows a function that starts goroutines: it was not cut short, so it has waited for them.
func (c *Call) Returned() { c.rare.elders = nil }

// The parent of a goroutine that serves a call or an iterator, and of one that a timer started.
const (
	noParent      = "none"
	unknownParent = "unknown"
)

// goroutines returns the number of the calling goroutine, and the parent of each by number.
func goroutines() (self string, parents map[string]string) {
	dump := make([]byte, 2048*runtime.NumGoroutine())
	size := runtime.Stack(dump, true)
	for ; size == len(dump); size = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	parents = map[string]string{}
	var id string
	for line := range bytes.Lines(dump[:size]) {
		if header, ok := bytes.CutPrefix(line, []byte("goroutine ")); ok {
			number, _, _ := bytes.Cut(header, []byte(" "))
			id = string(number)
			if parents[id] = noParent; self == "" {
				self = id
			}
		} else if creator, ok := bytes.CutPrefix(line, []byte("created by ")); ok && parents[id] == noParent {
			// A sequence runs only after its call has returned, and has copies of the arguments.
			if !bytes.HasPrefix(creator, []byte(packagePath+".(*iterator).")) {
				parents[id] = unknownParent
				if _, parent, ok := bytes.Cut(creator, []byte(" in goroutine ")); ok {
					parents[id] = string(bytes.TrimSpace(parent))
				}
			}
		}
	}
	return self, parents
}

// hasStragglers reports whether a goroutine may have been started by the call on this goroutine.
func hasStragglers(elders goroutineSet) bool {
	self, parents := goroutines()
	for id, parent := range parents {
		// A parent that is still running is looked at in its own turn.
		_, running := parents[parent]
		if !elders[id] && parent != noParent && (parent == self || !running && !elders[parent]) {
			return true
		}
	}
	return false
}

// stragglersEnd waits for such goroutines, and reports whether they ended in time.
func stragglersEnd(elders goroutineSet) bool {
	deadline := time.Now().Add(straggleTime)
	for pause := time.Millisecond; hasStragglers(elders); pause *= 2 {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(min(pause, straggleTime/10))
	}
	return true
}

// abandonArguments leaks what the call has borrowed, since a goroutine may still use it.
func (c *Call) abandonArguments() {
	for owner := core.At[core.Owner](c.frame.owners); owner != nil; owner = core.At[core.Owner](owner.Next) {
		owner.Kind, owner.Keep = core.OwnerNone, 0
	}
	c.rare.closers, c.rare.abandoned = nil, true
}
