package core

// Pinned returns how many slots of the pin table are in use.
func Pinned() int {
	pins.mu.Lock()
	defer pins.mu.Unlock()
	return len(pins.slots) - len(pins.free)
}
