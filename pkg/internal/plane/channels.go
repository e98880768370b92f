package plane

import (
	"sync"
	"unsafe"
)

// One kernel splits pixels of up to maxChannels elements into channels, and joins channels into pixels. A table tells
// it which byte goes where.
const maxChannels = 4

// laneBytes is the span within which every vector unit can move bytes freely.
const laneBytes = 16

// A side says where the lanes that a shuffle reads, or those that it writes, lie in memory.
type side struct {
	count int // lanes in a group
	pitch int // bytes from one lane of a group to the next
	step  int // bytes from one group to the next
}

// A table has, for each byte that a group writes, the place among the group's lanes from which it is read.
type table [maxChannels][laneBytes]byte

// A shuffle is the argument of the kernel.
type shuffle struct {
	dst, src side
	masks    *masks
}

// copyChannels copies a plane that has pixels on one side and a run for each channel on the other, and reports whether
// this is one. It may leave out channels of src, as in taking every other element.
func copyChannels(dst, src unsafe.Pointer, rows, cols Loop, size int) bool {
	switch {
	case rows.N*size < 2*vectorBytes && cols.N*size < 2*vectorBytes:
		return false
	case cols.Dst == size && cols.Src > size && cols.Src <= maxChannels*size && cols.Src%size == 0 &&
		cols.N*size >= 2*vectorBytes:
		if abs(rows.Src) == size && rows.N*size <= cols.Src {
			split(dst, src, rows, cols, size)
			break
		}
		for i := range rows.N {
			split(unsafe.Add(dst, i*rows.Dst), unsafe.Add(src, i*rows.Src), Loop{1, 0, size}, cols, size)
		}
	case cols.N > 1 && cols.N <= maxChannels && cols.Dst == size && rows.Dst == cols.N*size && rows.Src == size:
		s := shuffle{
			dst:   side{cols.N, laneBytes, cols.N * laneBytes},
			src:   side{cols.N, cols.Src, laneBytes},
			masks: joining(cols.N, size),
		}
		s.run(dst, src, cols, rows, rows.N, size)
	default:
		return false
	}
	return true
}

// split copies some neighbouring channels of each pixel into runs of their own.
func split(dst, src unsafe.Pointer, channels, pixels Loop, size int) {
	if channels.Src < 0 {
		last := channels.N - 1
		dst = unsafe.Add(dst, last*channels.Dst)
		src = unsafe.Add(src, last*channels.Src)
		channels = Loop{channels.N, -channels.Dst, size}
	}
	depth, whole := pixels.Src/size, pixels.N
	if channels.N < depth {
		whole-- // the rest of the last pixel may not exist
	}
	s := shuffle{
		dst:   side{channels.N, channels.Dst, laneBytes},
		src:   side{depth, laneBytes, depth * laneBytes},
		masks: splitting(depth, size),
	}
	s.run(dst, src, channels, pixels, whole, size)
}

// run copies the pixels. The kernel takes as many full vectors as the first whole of them fill, and plain loops take
// the rest.
func (s *shuffle) run(dst, src unsafe.Pointer, channels, pixels Loop, whole, size int) {
	// The runtime cannot interrupt assembly, so each call of the kernel is kept short.
	const longest = 4096
	perVector, done := vectorBytes/size, 0
	for whole-done >= perVector {
		vectors := min((whole-done)/perVector, longest)
		shuffleVectors(unsafe.Add(dst, done*pixels.Dst), unsafe.Add(src, done*pixels.Src), s, vectors)
		done += vectors * perVector
	}
	if done < pixels.N {
		rest := Loop{pixels.N - done, pixels.Dst, pixels.Src}
		copyElements(unsafe.Add(dst, done*pixels.Dst), unsafe.Add(src, done*pixels.Src), channels, rest, size)
	}
}

func splitting(channels, size int) *masks { return &allMasks()[channels][size][0] }
func joining(channels, size int) *masks   { return &allMasks()[channels][size][1] }

var allMasks = sync.OnceValue(func() *[maxChannels + 1][9]*[2]masks {
	all := new([maxChannels + 1][9]*[2]masks)
	for channels := 2; channels <= maxChannels; channels++ {
		for size := 1; size <= 8; size *= 2 {
			var apart, together table
			for channel := range channels {
				for at := range laneBytes {
					inPixels := (at/size*channels+channel)*size + at%size
					apart[channel][at] = byte(inPixels)
					together[inPixels/laneBytes][inPixels%laneBytes] = byte(channel*laneBytes + at)
				}
			}
			all[channels][size] = &[2]masks{masksOf(apart), masksOf(together)}
		}
	}
	return all
})
