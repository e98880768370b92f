package dlpack

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/message"
	"github.com/dlpackgo/dlpackgo/pkg/internal/plane"
)

// Copy copies the elements of src to dst. Both must be in host memory, have the same shape and
// dtype, and not overlap each other; any strides and alignment will do. flags says whether
// sub-byte elements are padded, in both.
//
// Along a zero stride of dst the last element wins. Where dst overlaps itself in another way, one
// of the competing elements does.
func Copy(dst, src *Descriptor, flags Flags) error {
	extent, err := dst.Check(flags)
	if err != nil {
		return err
	}
	if _, err := src.Check(flags); err != nil {
		return err
	}
	switch {
	case !dst.Device.IsHost() || !src.Device.IsHost():
		return errorf(ErrDevice, "cannot copy from %v to %v on the host", src.Device, dst.Device)
	case dst.DType != src.DType:
		return errorf(ErrDType, "cannot copy %v into %v", src.DType, dst.DType)
	case !slices.Equal(dst.shape(), src.shape()):
		return errorf(ErrShape, "cannot copy shape %s into shape %s",
			message.Tuple(src.shape()), message.Tuple(dst.shape()))
	case extent.Size == 0:
		return nil
	}
	rank := int(dst.NDim)
	var dstDims, srcDims [2 * MaxRank]int
	dst.readDims(dstDims[:2*rank])
	src.readDims(srcDims[:2*rank])
	copyElements(operand{dst.first(), dstDims[rank:]}, operand{src.first(), srcDims[rank:]},
		dst.shape(), dst.DType.width(flags))
	return nil
}

// An operand is one side of a copy.
type operand struct {
	first   unsafe.Pointer
	strides []int
}

type loop = plane.Loop

// bytesPerWorker is the least work that repays starting a goroutine.
const bytesPerWorker = 1 << 20

// copyElements copies a validated, non-empty shape of elements that are width bits apart.
func copyElements(dst, src operand, shape []int, width int) {
	if width%8 != 0 {
		copyPacked(dst, src, shape, width)
		return
	}
	size := width / 8
	to, from := dst.first, src.first
	loops := make([]loop, 0, 8)
	for axis, n := range shape {
		l := loop{N: n, Dst: dst.strides[axis] * size, Src: src.strides[axis] * size}
		if n == 1 {
			continue
		}
		if l.Dst <= 0 { // start from the far end, so that writes always move forwards
			to, from = unsafe.Add(to, (n-1)*l.Dst), unsafe.Add(from, (n-1)*l.Src)
			l.Dst, l.Src = -l.Dst, -l.Src
		}
		if l.Dst != 0 {
			loops = append(loops, l)
		}
	}
	loops = merge(loops)
	bytes := size
	for _, l := range loops {
		bytes *= l.N
	}
	if len(loops) > 0 && bytes >= 2*bytesPerWorker && writesOnce(loops, size) {
		copyInParallel(to, from, loops, size, min(bytes/bytesPerWorker, runtime.GOMAXPROCS(0)))
	} else {
		copyLoops(to, from, loops, size)
	}
}

// merge orders loops from the longest destination stride to the shortest, and joins neighbours that
// act as one on both sides.
func merge(loops []loop) []loop {
	slices.SortFunc(loops, func(a, b loop) int { return b.Dst - a.Dst })
	merged := loops[:0]
	for _, l := range loops {
		if last := len(merged) - 1; last >= 0 && merged[last].Dst == l.N*l.Dst && merged[last].Src == l.N*l.Src {
			merged[last] = loop{N: merged[last].N * l.N, Dst: l.Dst, Src: l.Src}
		} else {
			merged = append(merged, l)
		}
	}
	return merged
}

// writesOnce reports whether merged loops are certain to write no byte twice.
func writesOnce(loops []loop, size int) bool {
	span := size
	for _, l := range slices.Backward(loops) {
		if l.Dst < span {
			return false
		}
		span += (l.N - 1) * l.Dst
	}
	return true
}

// copyInParallel splits one loop into pieces: the outermost that is long enough to share evenly, or else the longest.
// Each worker takes the next piece when it is free, so one that starts late, or shares its core with the collector,
// does not delay the rest.
func copyInParallel(dst, src unsafe.Pointer, loops []loop, size, workers int) {
	const piecesPerWorker = 8
	cut := 0
	for i, l := range loops {
		if l.N > loops[cut].N && loops[cut].N < piecesPerWorker*workers {
			cut = i
		}
	}
	whole, shared := loops[cut], slices.Clone(loops)
	share := (whole.N-1)/workers + 1
	length := min(share, max((share-1)/piecesPerWorker+1, plane.LongRun/max(abs(whole.Src), size)))
	pieces := (whole.N-1)/length + 1
	var taken atomic.Int64
	var unfinished sync.WaitGroup
	work := func() {
		part := make([]loop, len(shared))
		for piece := int(taken.Add(1)); piece <= pieces; piece = int(taken.Add(1)) {
			start := (piece - 1) * length
			copy(part, shared)
			part[cut].N = min(length, whole.N-start)
			copyLoops(unsafe.Add(dst, start*whole.Dst), unsafe.Add(src, start*whole.Src), part, size)
			unfinished.Done()
		}
	}
	unfinished.Add(pieces)
	for range workers - 1 {
		go work()
	}
	work()
	unfinished.Wait()
}

// copyLoops runs merged loops, which it may reorder, on the calling goroutine.
func copyLoops(dst, src unsafe.Pointer, loops []loop, size int) {
	// An innermost loop without gaps on either side is one larger element.
	if last := len(loops) - 1; last >= 0 && loops[last].Dst == size && loops[last].Src == size {
		size, loops = size*loops[last].N, loops[:last]
	}
	switch last := len(loops) - 1; last {
	case -1:
		copy(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size))
	case 0:
		plane.Copy(dst, src, loop{N: 1}, loops[0], size)
	default:
		// The plane is the loop that writes closest together and the one that reads closest together.
		nearest := last - 1
		for i, l := range loops[:last] {
			if l.Src != 0 && abs(l.Src) < abs(loops[nearest].Src) {
				nearest = i
			}
		}
		loops[nearest], loops[last-1] = loops[last-1], loops[nearest]
		copyPlanes(dst, src, loops, size)
	}
}

func copyPlanes(dst, src unsafe.Pointer, loops []loop, size int) {
	if len(loops) == 2 {
		plane.Copy(dst, src, loops[0], loops[1], size)
		return
	}
	for i := range loops[0].N {
		copyPlanes(unsafe.Add(dst, i*loops[0].Dst), unsafe.Add(src, i*loops[0].Src), loops[1:], size)
	}
}
