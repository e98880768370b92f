//go:build !race

package pycall

// raceState is empty, and its methods cost nothing, without the race detector.
type raceState struct{}

func (*raceState) begin(*Call) {}

func (*raceState) end(failure error) error { return failure }
