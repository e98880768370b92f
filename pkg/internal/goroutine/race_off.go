//go:build !race

package goroutine

func ignoreRaces(int8) {}
