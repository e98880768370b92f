//go:build (amd64 || arm64) && !purego

package plane

import "unsafe"

// transposeStrip reads one lane from each of blocks*vectorBytes/size places, srcPitch apart. It writes their first
// elements as one run, their second as a run dstPitch further on, and so on. blocks is positive.
//
//go:noescape
func transposeStrip(dst, src unsafe.Pointer, dstPitch, srcPitch, blocks, size int)

// shuffleVectors runs vectors*vectorBytes/laneBytes groups of a shuffle. vectors is positive.
//
//go:noescape
func shuffleVectors(dst, src unsafe.Pointer, s *shuffle, vectors int)

// prefetch asks for the bytes that start offset after p to be cached. They need not exist.
//
//go:noescape
func prefetch(p unsafe.Pointer, offset, bytes int)
