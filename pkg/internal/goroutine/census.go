package goroutine

import (
	"bytes"
	"runtime"
	"sync"
	"time"
)

// A panic can skip the wait for goroutines that use a call's arguments. Nothing marks a goroutine for good
// but its number and its parent's, so the call turns the question round: any goroutine may be one of its
// own, unless it is known to be older than the call or to descend from somebody else.

// A Set has goroutines by number. It is never changed once it is shared.
type Set map[string]bool

var census struct {
	sync.Mutex
	seen   Set
	fewest int       // goroutines since it was taken
	next   time.Time // before which it is not worth taking another
}

// Elders returns goroutines that exist already. One that it misses can cost a wait, but not safety, so it looks
// again only when there seem to be new ones, and spends at most a hundredth of the time on that.
func Elders() Set {
	count := runtime.NumGoroutine()
	census.Lock()
	defer census.Unlock()
	if count <= census.fewest {
		census.fewest = count
	} else if start := time.Now(); start.After(census.next) {
		seen := Set{}
		_, parents := goroutines()
		for id := range parents {
			seen[id] = true
		}
		census.seen, census.fewest, census.next = seen, count, start.Add(100*time.Since(start))
	}
	return census.seen
}

// Detach starts a goroutine that is nobody's straggler.
//
//go:noinline
func Detach(run func()) { go run() }

// The parent of a goroutine that serves a call or was detached, and of one that a timer started.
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
			if !bytes.HasPrefix(creator, []byte(codeOf(Detach).Name())) {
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
func hasStragglers(elders Set) bool {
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

// AwaitStragglers waits for such goroutines, and reports whether they ended in time.
func AwaitStragglers(elders Set, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; hasStragglers(elders); pause *= 2 {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(min(pause, limit/10))
	}
	return true
}
