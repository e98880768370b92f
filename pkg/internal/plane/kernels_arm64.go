//go:build !purego

package plane

// Every arm64 has NEON, which looks bytes up in four registers at once.
const (
	hasVectors  = true
	vectorBytes = laneBytes
)

type masks = table

func masksOf(t table) masks { return t }
