//go:build !(amd64 || arm64) || purego

package plane

import "unsafe"

const (
	hasVectors  = false
	vectorBytes = laneBytes
)

type masks = table

func masksOf(t table) masks { return t }

func prefetch(unsafe.Pointer, int, int) {}

func transposeStrip(_, _ unsafe.Pointer, _, _, _, _ int)    { panic("no vector kernels") }
func shuffleVectors(_, _ unsafe.Pointer, _ *shuffle, _ int) { panic("no vector kernels") }
