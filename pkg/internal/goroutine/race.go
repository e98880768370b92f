//go:build race

package goroutine

import "runtime"

// ignoreRaces changes how often the race detector has been told to overlook this goroutine's synchronisation. Package
// sync tells it so around its waits, and a panic out of one would leave it that way.
func ignoreRaces(delta int8) {
	for range delta {
		runtime.RaceDisable()
	}
	for range -delta {
		runtime.RaceEnable()
	}
}
