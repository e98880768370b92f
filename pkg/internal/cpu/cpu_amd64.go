//go:build !purego

package cpu

// Each reports that the processor has the instructions, and that the system saves their registers.
var HasAVX2, HasF16C = features()

func features() (hasAVX2, hasF16C bool)
