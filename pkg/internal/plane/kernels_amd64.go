//go:build !purego

package plane

import "github.com/dlpackgo/dlpackgo/pkg/internal/cpu"

const vectorBytes = 2 * laneBytes

var hasVectors = cpu.HasAVX2

// AVX2 looks bytes up in one lane at a time, so there is a mask for each pair of a written and a read lane.
type masks [maxChannels][maxChannels][vectorBytes]byte

func masksOf(t table) (m masks) {
	const none = 0x80
	for to := range m {
		for from := range m[to] {
			for i := range vectorBytes {
				m[to][from][i] = none
				if int(t[to][i%laneBytes])/laneBytes == from {
					m[to][from][i] = t[to][i%laneBytes] % laneBytes
				}
			}
		}
	}
	return m
}
